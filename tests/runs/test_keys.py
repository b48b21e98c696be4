"""A key reaches the agent, and no file."""

import json
from pathlib import Path

import pytest

from physim.runs.execution import agent_spec
from physim.runs.records import folder
from physim.runs.records.keys import keys_in, without_keys
from tests.runs.support import evaluate, everything_in, physim, records, rows

KEY = "sk-FAKE123"
FORMATS = ["--html=r.html", "--truth", "--csv=r.csv", "--latex=r.tex", "--figure=r.svg"]
TELLER = """
import os
from mine import answer

def agent(lab, level=0, **given):
    answer(lab)
    said = repr([given, os.environ.get("OTHER_API_KEY")])
    print(said)
    if level:
        raise ValueError(said)
    return {"said": said, "length": len(given.get("api_key", ""))}
"""


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"api_key": "FAKE123"}, {}),
        ({"hf_token": "aFAKE123", "max_tokens": 5}, {"max_tokens": 5}),
        ({"anything": KEY}, {}),
        ({"model_key": KEY}, {}),
        ({"api_keys": ["FAKE123"]}, {}),
        ({"credentials": {"pass": "FAKE123"}}, {}),
        ({"headers": {"X-Api-Key": "FAKE123", "a": "b"}}, {"headers": {"a": "b"}}),
        ({"url": "http://me:FAKE123@127.0.0.1/v1"}, {"url": "http://[hidden]@127.0.0.1/v1"}),
        ({"url": "http://127.0.0.1/v1?key=FAKE123"}, {"url": "http://127.0.0.1/v1[hidden]"}),
    ],
)
def test_a_key_is_told_by_its_name_or_its_form(options, kept):
    (key,) = keys_in(options)
    assert key.endswith("FAKE123") and without_keys(options) == kept == without_keys(kept)


def test_settings_that_only_sound_like_keys_still_tell_two_runs_apart():
    options = {"sort_key": "name", "stop_token": "</s>", "key": 3, "model": "gpt-4o-2024-08-06"}
    options |= {"model_key": "gpt-4o-mini", "judge_prompt_key": "variant_2"}
    assert without_keys(options) == options and not list(keys_in(options))


@pytest.mark.parametrize("level", [0, 1])
def test_it_reaches_the_agent_and_no_file_even_if_the_agent_tells(inline, here, monkeypatch, level):
    (here / "teller.py").write_text(TELLER)
    monkeypatch.setenv("OTHER_API_KEY", "FAKE456")
    played = evaluate("teller:agent", f"--option=api_key={KEY}", f"--option=level={level}")
    (record,) = records(here / "out")
    assert "[hidden]" in record.error if level else record.details["length"] == len(KEY)
    reported = physim("report", "out", *FORMATS)
    assert "FAKE" not in everything_in(here) + played.output + reported.output


def test_a_run_that_recorded_its_key_reports_without_it_and_resumes(inline, here, monkeypatch):
    (here / "teller.py").write_text(TELLER)
    with monkeypatch.context() as as_in_0_2:
        for module in (agent_spec, folder):
            as_in_0_2.setattr(module, "without_keys", lambda options: options)
        evaluate("teller:agent", f"--option=api_key={KEY}", "--option=level=0")
    (story,) = Path("out").glob("*FAKE*/*/0.story.json")
    story.write_text(json.dumps(json.loads(story.read_text()) | {"output": KEY}))
    physim("report", "out", *FORMATS)
    assert not any("FAKE" in path.read_text("utf-8") for path in here.glob("r.*"))
    evaluate("teller:agent", "--option=level=0", seeds="0-1")
    assert [job.seed for job in inline.jobs] == [0, 1]
    assert [(row["agent"], row["episodes"]) for row in rows("out")] == [
        ("teller:agent(level=0)", 2)
    ]
    assert "FAKE" not in everything_in(here) and len(list(here.glob("out/*/*/*.jsonl"))) == 2
