"""A whole episode on every world. `benchmarks/episode.py worlds` does the same at full size."""

import json
import math

import pytest

from physim.interface.client import Client
from physim.interface.compact import for_model
from physim.interface.limits import MAX_REPLY_BYTES
from physim.presets import builtin_presets
from tests.evaluator.support import IDLE, everything_received, hints_in, reduced

PRESETS = {preset.id: preset for preset in builtin_presets()}


def test_there_are_18_worlds():
    assert len(PRESETS) == 18


@pytest.mark.parametrize("world", PRESETS)
def test_each_grammar_is_its_own_and_the_budget_affords_ten_contracts(world):
    preset, grammar = PRESETS[world], PRESETS[world].contracts
    assert {"programs", "questions", "preparations"} <= grammar.model_fields_set
    assert preset.budget >= max(25_000, 10 * (grammar.longest + 200))
    assert grammar.truth_starts >= 32
    assert sum(recipe.copies for recipe in grammar.programs) == 12
    assert 4 <= sum(question.count for question in grammar.questions) <= 6
    assert len({recipe.stratum for recipe in grammar.programs}) == 5


@pytest.mark.parametrize("world", PRESETS)
@pytest.mark.slow_except("D0", "D4", "C1", "C4", "B0a", "E2")
def test_a_whole_episode_with_all_three_kinds_of_answer(begin, world):
    episode = begin(reduced(world))
    replies = everything_received(episode)
    errors = [reply["error"]["code"] for reply in replies if "error" in reply]
    assert errors == ["bad_input", "policy_failed", "needs_confirm", "wrong_phase"]
    assert not hints_in(json.dumps(replies))
    assert all(len(for_model(reply)) < MAX_REPLY_BYTES for reply in replies)

    report = episode.report
    assert report.score.answered == len(report.questions)
    assert math.isfinite(report.score.prediction)
    assert math.isfinite(report.score.theory)
    assert report.theory.error is None
    assert report.preparations
    assert all(preparation.share >= 0.8 for preparation in report.preparations)

    idle = Client(begin(reduced(world)).handle)
    for contract in idle.ready(confirm=True).preparations:
        idle.answer_prep(contract.id, IDLE.format(dials=episode.world.dials))
    assert idle.finish().preparation <= 0.2
