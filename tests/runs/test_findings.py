"""Who finds the mechanisms of `core-1`. With PHYSIM_TEST_ALL_DRAWS=1, all 50 worlds are played."""

import os
from statistics import fmean

import pytest

import physim
from physim.evaluator.scores import references
from physim.evaluator.scores.finding import RULE, Evidence
from physim.evaluator.truth import TruthCache
from physim.presets import draw_world
from physim.runs.suites import SUITES

CORE = SUITES["core-1"]
PART = {} if os.environ.get("PHYSIM_TEST_ALL_DRAWS") else {"worlds": ["G1", "G2"], "seeds": [8]}
WANTED = {"guess": (0, 0.03), "resting": (0, 0.03), "pooled": (0, 0.03), "nudged": (0.95, 1)}
UNMOVED = Evidence(True, 1.0, 0.0)


def verdicts(records):
    return {(r.agent, r.world, r.seed, f["name"]): f["found"] for r in records for f in r.findings}


@pytest.mark.parametrize(
    ("evidence", "found"),
    [
        ([Evidence(True, 0.9, 2.0)], True),
        ([Evidence(True, -1.73, 9.0)], False),  # Far better than the control, but poor.
        ([Evidence(True, 0.55, 0.6)], False),  # Fair, but hardly better than the control.
        ([Evidence(True, 1.0, 2.0), Evidence(False, 0.6, 2.0)], False),
        ([Evidence(True, 0.0, 1.0), *[UNMOVED] * 20], False),
        ([Evidence(True, 0.9, 1.0), Evidence(False, -9.0, 0.0)], True),
        ([UNMOVED], None),
    ],
)
def test_found_is_predicted_well_and_clearly_better_where_the_mechanism_matters(evidence, found):
    assert RULE.is_found(evidence) is found


@pytest.mark.parametrize("agent", WANTED)
def test_shipped_baselines_find_next_to_none_or_next_to_all(agent):
    found = verdicts(record for record in CORE.baselines() if record.agent == agent)
    assert len(found) == 157
    assert WANTED[agent][0] <= fmean(found.values()) <= WANTED[agent][1]


@pytest.mark.slow
def test_played_again_they_find_what_is_shipped():
    played = verdicts(physim.evaluate(WANTED, suite=CORE.name, workers=1, **PART).records)
    assert len(played) >= 4 * len(WANTED) and played.items() <= verdicts(CORE.baselines()).items()


@pytest.mark.slow
def test_the_world_without_a_mechanism_does_not_find_it():
    found = []
    for level in PART.get("worlds", CORE.seeds):
        for seed in PART.get("seeds", CORE.seeds[level]):
            preset = physim.draw_preset(level, seed, CORE.salt)
            truth = TruthCache(draw_world(preset, seed), preset, threads=1)
            for number, name in enumerate(preset.mechanisms):
                report = references.altered_world(truth, truth.world.altered(**{name: 0}))
                found.append(report.mechanisms[number].found)
    assert fmean(found) <= 0.02
