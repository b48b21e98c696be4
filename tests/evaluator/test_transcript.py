import errno
import json
import resource
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from physim.cli.main import app
from physim.errors import PhysimError
from physim.evaluator.replays.rescoring import replay_transcript
from physim.evaluator.transcript import read_transcript
from physim.interface.client import Client
from physim.interface.program import hold
from tests.evaluator.support import PERSISTENCE, SALT, everything_received, reduced

SMALL = reduced("D0")
PUSH = hold(50, [1] * 6)
UNREPEATABLE = "import os\ndef policy(t, y, mem): return [byte / 255 for byte in os.urandom(6)]"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "episode.jsonl"


@pytest.fixture
def short(begin, path):
    """The transcript of a finished episode, as a list of entries."""
    with begin(transcript=path) as episode:
        lab = Client(episode.handle)
        lab.run(PUSH)
        lab.ready(confirm=True)
        lab.answer({"id": 0, "mean": 0})
        lab.finish()
    return [json.loads(line) for line in path.read_text().splitlines()]


def rewrite(path, entries):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def replay_command(*arguments):
    return CliRunner().invoke(app, ["replay", *map(str, arguments)], env={"PHYSIM_SALT": SALT})


def test_a_whole_episode_of_a_preset_file_is_scored_again_by_the_command(begin, path):
    preset = path.with_name("mine.toml")
    smaller = "[contracts]\nheld_out = 1\npilot_starts = 3\n"
    preset.write_text(SMALL.source.replace('"D0"', '"mine"').replace("[contracts]\n", smaller))
    episode = begin(preset, transcript=path)
    everything_received(episode)
    assert "Give its --preset file" in str(replay_command(path).exception)
    result = replay_command(path, "--preset", preset)
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["matches"], printed["practice"]) == (0, True, False)
    assert printed["score"] == episode.report.summary() == read_transcript(path)[1][-2].result
    assert printed["ticks_used"] == episode.ticks_used == 265


def test_a_theory_that_draws_random_numbers_scores_the_same_again(begin, path):
    lab = Client(begin(transcript=path).handle)
    lab.ready(confirm=True)
    lab.submit_theory(PERSISTENCE.replace("state, state", "state, state + np.random.normal()"))
    lab.finish()
    assert replay_transcript(path, SALT, SMALL).matches


def test_the_file_only_grows_and_holds_each_step_before_its_reply(begin, path):
    episode, before = begin(transcript=path), b""
    for message in ({"op": "run", "program": PUSH}, {"op": "?"}, {"op": "reset"}):
        reply = episode.handle(message)
        assert path.read_bytes().startswith(before)
        before = path.read_bytes()
        assert json.loads(before.splitlines()[-1])["reply"] == reply


def test_a_world_without_a_salt_is_recorded_as_practice(begin):
    assert begin(salt="").transcript.header.practice
    assert not begin().transcript.header.practice


def test_resuming_restores_the_state_the_budget_and_retries(begin, path):
    retried = {"op": "run", "program": PUSH, "observe": {"series": True}, "request_id": 1}
    with begin(transcript=path) as first:
        lab = Client(first.handle)
        lab.reset()
        reply = lab.call(retried)
        lab.run_policy(UNREPEATABLE, 40)
        recorded = path.read_bytes()
        expected = lab.call({"op": "run", "program": PUSH})
    path.write_bytes(recorded + b'{"request": {"op": "ru')
    with begin(transcript=path, resume=True) as second:
        assert second.handle(retried) == reply
        assert second.handle({"op": "run", "program": PUSH}) == expected
        second.handle({"op": "ready", "confirm": True})
    assert begin(transcript=path, resume=True).phase == "answering"


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_disk_without_flock_still_holds_a_transcript_for_one_episode(
    begin, path, monkeypatch, code
):
    def flock(*_):
        raise OSError(code, "this disk has no such locks")

    begin().truth_cache.truth()  # The cache is on another disk.
    monkeypatch.setattr("fcntl.flock", flock)
    with begin(transcript=path) as episode:
        episode.handle({"op": "run", "program": PUSH})
        with pytest.raises(PhysimError, match="in use by another episode"):
            begin(transcript=path, resume=True)
    with begin(transcript=path, resume=True) as resumed:
        assert resumed.ticks_used == episode.ticks_used > 0
    assert list(path.parent.iterdir()) == [path]


def test_a_transcript_is_never_overwritten_or_shared(begin, path):
    with begin(transcript=path), pytest.raises(PhysimError, match="in use by another episode"):
        begin(transcript=path, resume=True)
    before = path.read_bytes()
    with pytest.raises(PhysimError, match="exists already"):
        begin(transcript=path)
    with pytest.raises(PhysimError, match="its seed is 1, not 2"):
        begin(seed=2, transcript=path, resume=True)
    assert path.read_bytes() == before


def test_an_unfinished_episode_is_scored_as_it_stands(short, path):
    rewrite(path, short[:-1])
    replayed = replay_transcript(path, SALT, SMALL)
    assert replayed.matches is None
    assert replayed.report.score.prediction == short[-1]["reply"]["score"]["prediction"]


def test_an_edited_score_is_found_out(begin, path):
    lab = Client(begin("D0", transcript=path).handle)
    lab.ready(confirm=True)
    earned = lab.finish().prediction
    assert replay_command(path).exit_code == 0
    path.write_text(path.read_text().replace(repr(earned), "0.9"))
    result = replay_command(path)
    assert (result.exit_code, json.loads(result.stdout)["matches"]) == (1, False)


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (
            lambda entries: entries[0].update(version=3),
            "version 3, and this physim reads versions up to 2",
        ),
        (lambda entries: entries[0].update(scoring_version=0), "scoring_version is 0, not 1"),
        (lambda entries: entries[0].update(salt_fingerprint="0"), "another salt"),
        (lambda entries: entries[0].pop("seed"), "line 1: seed: Field required"),
        (lambda entries: entries.pop(0), "not a physim transcript"),
        (lambda entries: entries.clear(), "is empty"),
        (lambda entries: entries.insert(2, []), "line 3"),
        (lambda entries: entries.pop(2), "entry 2: answer: cannot be used"),
        (lambda entries: entries[1]["reply"]["tail_mean"].update({"0": 9}), "entry 1: tail_mean"),
    ],
)
def test_a_damaged_transcript_is_refused_by_place(short, path, edit, complaint):
    edit(short)
    rewrite(path, short)
    with pytest.raises(PhysimError, match=complaint):
        replay_transcript(path, SALT, SMALL)


def test_a_transcript_of_version_1_is_one_without_the_newer_tools(begin, short, path):
    short[0]["version"] = 1
    del short[0]["tools_off"], short[0]["budget_scale"]
    rewrite(path, short[:2])
    status = Client(begin(transcript=path, resume=True).handle).status()
    assert (status.experiments, status.tools_off) == (1, ["analyse", "readings", "test_theory"])


@pytest.mark.parametrize("length", [1, 15, 100])
def test_a_transcript_cut_in_its_header_says_so(begin, short, path, length):
    path.write_bytes(path.read_bytes()[:length])
    for opening in (read_transcript, lambda _: begin(transcript=path, resume=True)):
        with pytest.raises(PhysimError, match=r"header is cut short.*holds no calls"):
            opening(path)


@pytest.mark.parametrize(
    ("mode", "line"), [(["--jsonl"], json.dumps({"op": "run", "program": PUSH})), ([], "wait 50")]
)
def test_a_full_disk_ends_play_in_one_line_and_loses_no_acknowledged_call(begin, path, mode, line):
    def limit_files():
        size = 2_500 if mode else 30_000  # The terminal asks for series, which take more room.
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    command = [sys.executable, "-B", "-m", "physim", "play", "D0", f"--transcript={path}", *mode]
    played = subprocess.run(
        command, input=f"{line}\n" * 9, capture_output=True, text=True, preexec_fn=limit_files
    )
    assert played.returncode == 2 and "Traceback" not in played.stderr
    assert "cannot be written: File too large. Make room, and resume" in played.stderr
    acknowledged = played.stdout.count("ticks_run" if mode else "Experiment ")
    assert 0 < acknowledged < 9 and path.read_bytes().endswith(b"\n")
    assert begin("D0", 0, "", transcript=path, resume=True).ticks_used == 50 * acknowledged


def test_a_transcript_saved_on_windows_still_replays(short, path):
    path.write_bytes(path.read_text().replace("\n", "\r\n").strip().encode("utf-16"))
    assert replay_transcript(path, SALT, SMALL).matches
