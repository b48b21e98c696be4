"""The run folders of each release still report, replay and resume."""

import json
from pathlib import Path

import pytest

from physim.runs.records.folder import read_record
from physim.runs.suites import SUITES
from tests.stored.conversation import CALLS, CUT_AT, EVAL, scripted_model
from tests.stored.release import assert_keeps, physim_command, since

pytestmark = pytest.mark.usefixtures("results")


def report_of(folder):
    return json.loads(physim_command(f"report {folder} --json"))


def assert_reports(folder, released):
    present = report_of(folder)
    assert_keeps(*({row["agent"]: row for row in rows} for rows in (present, released)))
    physim_command(f"report {folder} --html report.html")
    page = Path("report.html").read_text("utf-8")
    assert all(row["agent"] in page for row in released)


def assert_replays(folder):
    (transcript,) = Path(folder).rglob("*.jsonl")
    assert json.loads(physim_command(f"replay {transcript}"))["matches"]


def assert_resumes(folder, options):
    records = {path: path.read_bytes() for path in Path(folder).rglob("*.json*")}
    physim_command(f"eval --agent agents.py:still --out {folder} --workers 1 {options}")
    assert {path: path.read_bytes() for path in records} == records
    rows = report_of(folder)
    assert [row["episodes"] for row in rows if row["agent"] == "agents.py:still"] == [2]


@since("0.1")
def test_a_folder_reports_as_it_did_and_its_transcripts_replay(results):
    assert_reports("runs", results["report"])
    assert_replays("runs")


@since("0.1")
def test_a_folder_resumes_and_keeps_its_records():
    assert_resumes("runs", "--worlds D0 --seeds 1-2")


@since("0.2")
def test_a_part_of_a_suite_reports_as_it_did_and_replays(results, monkeypatch):
    assert_reports("core", results["core_report"])
    (record,) = Path("core").glob("*/G1/0.json")
    mechanisms = json.loads(record.read_text())["mechanisms"]
    assert mechanisms
    assert_keeps(read_record(record).model_dump(mode="json")["mechanisms"], mechanisms)
    monkeypatch.setenv("PHYSIM_SALT", SUITES["core-1"].salt)
    assert_replays("core")


@since("0.2")
@pytest.mark.slow
def test_a_part_of_a_suite_resumes():
    assert_resumes("core", "--suite core-1 --worlds G1 --seeds 0-1")


@since("0.2")
@pytest.mark.slow
def test_conversations_that_were_cut_off_carry_on_and_no_reply_is_asked_for_twice():
    with scripted_model() as model:
        physim_command(f"{EVAL} --seeds 1-2 --base-url {model.url}")
    turns = [sum(m["role"] == "assistant" for m in each["messages"]) for each in model.requests]
    assert [turn for turn in turns if turn] == 2 * list(range(CUT_AT, len(CALLS)))
    (row,) = report_of("cut-off")
    assert (row["episodes"], row["ticks_used"], row["infrastructure_failures"]) == (2, 50, 0)
