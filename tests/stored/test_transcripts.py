"""The transcripts of each release still replay and resume."""

import gzip
import json
from pathlib import Path

import pytest

from physim.evaluator import Episode
from physim.interface.client import Client
from tests.stored.release import SALT, assert_keeps, assert_same_arrays, physim_command, since

pytestmark = pytest.mark.usefixtures("results")


@since("0.1")
def test_one_with_a_policy_a_preparation_and_a_theory_scores_as_it_did(results):
    assert_keeps(json.loads(physim_command("replay finished.jsonl")), results["replay"])


@since("0.1")
def test_one_of_a_preset_with_its_own_family_scores_as_it_did():
    assert json.loads(physim_command("replay embers.jsonl --preset embers.toml"))["matches"]


@since("0.1")
def test_a_salted_one_resumes_and_then_replays(results, monkeypatch):
    before = Path("salted.jsonl").read_bytes()
    program = json.loads(Path("program.json").read_text())
    first = {"op": "run", "program": program, "observe": {"series": True, "stride": 4}}
    with Episode("D0", 1, SALT, transcript="salted.jsonl", resume=True, threads=1) as episode:
        lab = Client(episode.handle)
        left = lab.status().budget_left
        assert "series" in lab.call(first | {"request_id": "a"}), "its id is still answered"
        assert lab.status().budget_left == left
        reply = lab.call({"op": "run", "program": program})
        assert_keeps(reply, results["after_resuming"])
    assert Path("salted.jsonl").read_bytes().startswith(before)
    monkeypatch.setenv("PHYSIM_SALT", SALT)
    replayed = json.loads(physim_command("replay salted.jsonl"))
    assert replayed["ticks_used"] == 25_000 - reply["budget_left"]


@since("0.2")
def test_one_plays_back_to_the_arrays_that_it_gave():
    physim_command("replay finished.jsonl --out again.npz")
    assert_same_arrays("again.npz", "playback.npz")


@since("0.2")
def test_one_exports_the_data_that_it_did():
    with Episode("D0", 1, "", transcript="finished.jsonl", resume=True, threads=1) as episode:
        exported = json.dumps(episode.export_data())
    released = gzip.decompress(Path("data.json.gz").read_bytes())
    assert_keeps(json.loads(exported), json.loads(released))
