"""A salt is neither lost nor leaked, and a world says whose it is."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import physim as package
from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.host.salt import find_salt, keep_salt, salt_fingerprint
from physim.presets import drawing, parse_preset
from physim.runs.evaluation import plan_run
from physim.runs.suites import SUITES
from tests.runs.support import SALT, evaluate, everything_in, made_up, physim, records, saved

CORE = SUITES["core-1"]
README = Path(__file__).parents[2] / "README.md"
AGENT = """
def agent(lab, api_key=""):
    print("my key is", api_key)
    lab.run({"t": 50, "u": [0] * lab.status().dials})
    contracts = lab.ready(confirm=True)
    lab.answer([{"id": c.id, "mean": 0} for c in contracts.predictions])
"""


@pytest.fixture(autouse=True)
def data(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PHYSIM_DATA", str(folder := tmp_path_factory.mktemp("data")))
    return folder


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euc", script],
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.mark.slow
def test_the_readmes_run_carries_on_in_a_new_shell_and_gives_nothing_away(tmp_path, data):
    (tmp_path / "my_agent.py").write_text(AGENT)
    salting, playing, reporting = (
        re.search(f"^{start}[^#\n]*", README.read_text("utf-8"), re.M)[0]
        for start in ("export PHYSIM_SALT", "physim eval --suite core-2", "physim report")
    )
    # A new salt's mosaics may be slow to draw.
    playing = playing.replace("core-2", "core-1") + " --worlds G1 --workers 1 --seeds"
    said = shell(f"{salting}\n{playing} 0 --option api_key=sk-FAKE123", tmp_path)
    (first,) = tmp_path.rglob("0.jsonl")
    others = "--markdown r.md --latex r.tex --figure r.svg"
    replaying = f"physim replay {shlex.quote(str(first))}"
    said += shell(f"{playing} 0-1\n{reporting} {others}\n{replaying}", tmp_path)
    assert "Resuming: 1 of 2" in said and '"matches": true' in said
    (kept,) = (data / "salts").iterdir()
    salt, played = json.loads(kept.read_text())["salt"], records(tmp_path / "runs")
    assert [record.salt_fingerprint for record in played] == [salt_fingerprint(salt)] * 2
    assert not re.search(f"{salt}|FAKE123", everything_in(tmp_path) + said)

    story = json.loads(first.with_suffix(".story.json").read_text())
    truth = [", ".join(map(str, mark["truth"])) for mark in story["questions"][0]["marks"]]
    truth += [f": {finding['kind']}." for finding in played[0].findings]
    reports = "".join(path.read_text("utf-8") for path in tmp_path.glob("[er]*.*"))
    assert "Seed 1" in reports and not any(each in reports for each in truth)
    assert "holds the truth" in shell(f"{reporting} --truth", tmp_path)
    assert all(each in (tmp_path / "report.html").read_text("utf-8") for each in truth)


def test_only_a_private_salts_episodes_are_left_out_of_the_page(inline, here, monkeypatch):
    evaluate("mine:plain", out="private")
    monkeypatch.setenv("PHYSIM_SALT", "")
    evaluate("mine:plain", out="practice")
    for words, is_shown in (
        (["private"], False),
        (["private", "--truth"], True),
        (["practice"], True),
    ):
        physim("report", *words, "--html", "page.html")
        assert ("Answers against the truth" in Path("page.html").read_text("utf-8")) == is_shown


def test_a_new_salt_is_kept_for_its_owner_alone(data):
    salt = physim("salt").stdout.strip()
    (file,) = (data / "salts").iterdir()
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert physim("salt", salt_fingerprint(salt)).stdout.strip() == salt


def test_a_damaged_or_absent_salt_is_never_taken_for_the_right_one(data):
    keep_salt(odd := "pepper \udcff é\n")
    name = salt_fingerprint(odd)
    assert find_salt(name, "run") == odd
    for text in ("", "[]", '{"salt": "another"}', '{"salt": 3}'):
        (data / "salts" / f"{name}.json").write_text(text)
        with pytest.raises(PhysimError, match=f"run: .*{name}.*not kept"):
            find_salt(name, "run")
    keep_salt(odd)
    assert find_salt(name, "run") == odd


def test_a_folder_lends_its_salt_to_a_new_agent_unless_it_has_several(inline, here, monkeypatch):
    evaluate("guess")
    monkeypatch.delenv("PHYSIM_SALT")
    evaluate("resting")
    assert {record.salt_fingerprint for record in records(here / "out")} == {salt_fingerprint(SALT)}
    saved(here / "out", made_up(salt_fingerprint=None))
    assert plan_run(["guess"], here / "out", worlds="D0").salt == SALT
    with pytest.raises(PhysimError, match="several salts"):
        evaluate("pooled")


def test_every_way_to_a_world_takes_the_salt_from_one_place(here):
    def worlds(**salt):
        with Episode("small.toml", 1, threads=1, **salt) as episode:
            return {episode.world.secret, package.load_world("small.toml", 1, **salt).secret}

    assert len(worlds() | worlds(salt=SALT)) == len(worlds(salt="")) == 1
    assert worlds() != worlds(salt="")


def test_an_episode_resumes_under_the_salt_that_it_began_with(here, monkeypatch):
    Episode("small.toml", transcript="t.jsonl", threads=1).close()
    monkeypatch.delenv("PHYSIM_SALT")
    with Episode("small.toml", transcript="t.jsonl", resume=True, threads=1) as episode:
        assert episode.transcript.header.salt_fingerprint == salt_fingerprint(SALT)


def test_commands_reach_a_suites_world_and_say_whose_it_is(tmp_path, data, monkeypatch):
    monkeypatch.chdir(tmp_path)
    choice, world = ["G1", "--seed=9", "--suite=core-1"], package.load_world("G1", 9, CORE.salt)
    facts = json.loads(physim("reveal", *choice, "--json").stdout)
    assert (facts["parameters"], facts["whose"]) == (world.parameters, "the world of core-1")
    Path("p.json").write_text(json.dumps([package.hold(5, [0] * world.dials)]))
    assert "of core-1" in physim("simulate", *choice, "--program=p.json", "--out=r.npz").stdout
    assert np.array_equal(np.load("r.npz")["first"], world.start(0).fields)
    assert "of core-1" in physim("play", *choice, "--jsonl").stderr
    (transcript,) = (data / "transcripts").iterdir()
    assert CORE.fingerprint in transcript.read_text()
    assert "(the practice world)" in physim("reveal", "D0").stdout.splitlines()[0]
    monkeypatch.setenv("PHYSIM_SALT", SALT)
    assert "private copy of quick-1" in physim("reveal", "D0", "--suite=quick-1").stdout
    for command in ("reveal", "play", "serve"):
        with pytest.raises(PhysimError, match="those of G1 in core-1 are 0-9"):
            physim(command, "G1", "--seed=10", "--suite=core-1")
        with pytest.raises(PhysimError, match="and not 'D0'"):
            physim(command, "D0", "--suite=core-1")


def test_a_record_names_its_draw_and_a_suite_refuses_another(inline, here, monkeypatch):
    def play(out, *words):
        physim("eval", "--agent=one-replay", "--worlds=G1", "--seeds=9", "--out", out, *words)
        return records(here / out)[0]

    monkeypatch.delenv("PHYSIM_SALT")
    shipped = next(r for r in CORE.baselines() if (r.agent, r.world, r.seed) == ("guess", "G1", 9))
    assert play("same", "--suite=core-1").draw_digest == shipped.draw_digest is not None
    source = package.draw_preset("G1", 9, CORE.salt).source.replace("settle = 250", "settle = 251")
    monkeypatch.setattr(drawing, "generated_preset", lambda *_: parse_preset(source))
    refused = play("other", "--suite=core-1")
    assert not refused.is_scored and "another world than that of core-1" in refused.error
    assert play("own").draw_digest not in (None, shipped.draw_digest)


def test_a_suite_refuses_an_edited_preset(tmp_path, monkeypatch):
    edited = package.load_preset("D0").model_copy(update={"budget": 99_000})
    monkeypatch.setattr("physim.environments.worlds.environment.load_preset", lambda _: edited)
    with pytest.raises(PhysimError, match="preset of D0 is not that of quick-1"):
        plan_run(["guess"], tmp_path, suite="quick-1", worlds="D0")
