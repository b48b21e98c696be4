"""Each kind of file that release 0.1 wrote still opens, replays, resumes and reports."""

import json
from pathlib import Path

import numpy as np
import pytest

import physim
from physim.evaluator import Episode
from physim.interface.client import Client
from site_builder.results import read_summary
from tests.compat.release import RESULTS, SALT, assert_keeps, physim_command
from tests.live.conftest import arrive  # noqa: F401
from tests.live.harness import Widget

pytestmark = pytest.mark.usefixtures("files")
STILL = "eval --agent agents.py:still --worlds D0 --out runs --workers 1 --seeds"


def test_a_program_gives_the_simulation_that_it_gave():
    physim_command("simulate D0 --seed 1 --program program.json --out again.npz")
    with np.load("simulated.npz") as released, np.load("again.npz") as again:
        assert_keeps(*({key: run[key].tolist() for key in run} for run in (again, released)))


def test_a_state_runs_on():
    program = json.loads(Path("program.json").read_text())
    run = physim.load_world("D0", 1, "").run(physim.State.load("state.npz"), program)
    assert run.gauges[-1] == pytest.approx(np.load("after-state.npy"), abs=1e-6)


def test_a_transcript_with_a_policy_a_preparation_and_a_theory_scores_as_it_did():
    assert_keeps(json.loads(physim_command("replay finished.jsonl")), RESULTS["replay"])


def test_a_transcript_of_a_preset_with_its_own_family_scores_as_it_did():
    assert json.loads(physim_command("replay embers.jsonl --preset embers.toml"))["matches"]


def test_a_salted_transcript_resumes_and_then_replays(monkeypatch):
    before = Path("salted.jsonl").read_bytes()
    first = RESULTS["messages"][1]
    with Episode("D0", 1, SALT, transcript="salted.jsonl", resume=True, threads=1) as episode:
        lab = Client(episode.handle)
        left = lab.status().budget_left
        assert "series" in lab.call(first["message"]), "a request_id is still answered"
        assert lab.status().budget_left == left
        reply = lab.call({"op": "run", "program": first["message"]["program"]})
        assert_keeps(reply, RESULTS["after_resuming"])
    assert Path("salted.jsonl").read_bytes().startswith(before)
    monkeypatch.setenv("PHYSIM_SALT", SALT)
    replayed = json.loads(physim_command("replay salted.jsonl"))
    assert replayed["ticks_used"] == 25_000 - reply["budget_left"]


def test_a_run_folder_reports_as_it_did():
    def by_agent(rows):
        return {row["agent"]: row for row in rows}

    rows = json.loads(physim_command("report runs --json"))
    assert_keeps(by_agent(rows), by_agent(RESULTS["report"]))
    physim_command("report runs --html report.html")
    page = Path("report.html").read_text("utf-8")
    assert all(row["agent"] in page for row in RESULTS["report"])


def test_a_run_folder_holds_transcripts_that_replay():
    (transcript,) = Path("runs").rglob("*.jsonl")
    assert json.loads(physim_command(f"replay {transcript}"))["matches"]


def test_a_run_folder_resumes_and_keeps_its_records():
    records = {path: path.read_bytes() for path in Path("runs").rglob("*.json*")}
    physim_command(f"{STILL} 1-2")
    assert {path: path.read_bytes() for path in records} == records
    rows = json.loads(physim_command("report runs --json"))
    assert [row["episodes"] for row in rows if row["agent"] == "agents.py:still"] == [2]


def test_a_life_pattern_runs_on():
    advanced = physim_command("life advance acorn.rle --generations 50 --json")
    assert_keeps(json.loads(advanced), RESULTS["acorn"])


def test_a_ladder_summary_opens():
    summary = read_summary((physim.load_preset("D0"),), Path("ladder.json"))
    assert_keeps(summary["worlds"], json.loads(Path("ladder.json").read_text())["worlds"])


@pytest.mark.slow
def test_a_share_link_replays_without_a_warning(arrive):  # noqa: F811
    link = RESULTS["link"]
    live = Widget(arrive("worlds/d0/" + link["fragment"]), scroll=False)
    live.wait_for_caption("That was the shared run")
    live.pause()
    gauge = live.gauge.evaluate("(select) => select.selectedIndex")
    assert live.ticks == link["ticks"] and "changed" not in live.caption.text_content()
    assert live.last_reading == pytest.approx(link["last_readings"][gauge], abs=0.006)
