"""Contracts whose programs have questions of their own all reach a model, in pages if need be."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from physim.agents.llm.world import TIME_IS_SHORT, WorldDialogue
from physim.interface.client import Client
from physim.interface.compact import for_model, page_count
from physim.interface.contracts import Contract, Contracts, Preparation
from physim.interface.limits import MAX_REPLY_BYTES
from physim.interface.program import ramp


def made_up(programs, count, dials=10):
    rng = np.random.default_rng(0)
    contracts = []
    for ids in np.array_split(np.arange(count), programs):
        program = [ramp(150, *rng.uniform(-1, 1, (2, dials)).round(2)) for _ in range(5)]
        for id in map(int, ids):
            asked = {"stat": "count", "threshold": -0.125} if id % 3 else {"stat": "sd"}
            contracts.append(Contract(id=id, program=program, channel=id % 13, window=200, **asked))
    shape = {"channel": 1, "stat": "mean", "window": 16, "ticks": 300, "hold": 32}
    goals = [Preparation(id=count + n, band=[-0.125, 0.375], **shape) for n in range(8)]
    return Contracts(contracts, goals)


def contracts_in(texts):
    columns = ("id", "channel", "stat", "window", "threshold")
    return [
        Contract(program=entry["program"], **dict(zip(columns, row, strict=False)))
        for text in texts
        for entry in json.loads(text)["contracts"]["programs"]
        for row in entry["questions"]
    ]


@pytest.fixture
def lab_with(begin, monkeypatch):
    def lab(contracts):
        episode = begin()
        episode.truth_cache.stop_background()
        listed = SimpleNamespace(contracts=contracts)
        monkeypatch.setattr(episode.truth_cache, "contract_set", lambda: listed)
        return Client(episode.handle)

    return lab


@pytest.mark.parametrize(
    ("programs", "count", "dials", "pages"), [(4, 12, 10, 1), (32, 200, 10, 3), (32, 200, 30, 6)]
)
def test_every_contract_reaches_a_model_uncut(lab_with, programs, count, dials, pages):
    lab = lab_with(contracts := made_up(programs, count, dials))
    first = for_model(lab.call({"op": "ready", "confirm": True}))
    assert page_count(first) == pages
    assert (f"page 1 of {pages}" in first) == (pages > 1)
    texts = [for_model(lab.call({"op": "status", "page": n + 1})) for n in range(pages)]
    assert all(len(text.encode()) < MAX_REPLY_BYTES for text in [first, *texts])
    assert contracts_in(texts) == contracts_in([first, *texts[1:]]) == contracts.predictions
    assert len(json.loads(first)["preparation_contracts"]) == 8
    refusal = lab.call({"op": "status", "page": pages + 1})["error"]["message"]
    assert f"last page of the contracts is {pages}" in refusal
    assert lab.ready() == contracts


def test_a_model_that_is_hurried_gets_every_page_at_once(lab_with):
    contracts = made_up(32, 200)
    said, *texts = WorldDialogue(lab_with(contracts), max_turns=2).end_turn().split("\n\n")
    assert (said, contracts_in(texts)) == (TIME_IS_SHORT, contracts.predictions)
