import json

import pytest

from physim.environments.worlds import WorldEnvironment
from physim.runs.reports.certify import checks_of, law_failures, weaknesses_of
from tests.runs.support import made_up, physim

SOUND = {"guess": -0.3, "resting": -0.5, "pooled": 0.0, "mechanism-off": 0.2}
SOUND |= {"true-distribution": 0.99}
LAWFUL = {"redraws": 0, "holds": True, "holds_in_control": False, "finding": "A", "control": "B"}


def ladder(scores=(), **law):
    rungs = [
        made_up(agent=name, prediction=score) for name, score in (SOUND | dict(scores)).items()
    ]
    return [*rungs, made_up(agent="law", kind="check", prediction=None, details=LAWFUL | law)]


@pytest.mark.parametrize(
    ("records", "failing"),
    [
        (ladder(), []),
        (ladder(redraws=1), ["redraws"]),
        (ladder(holds=False), ["law"]),
        (ladder(holds_in_control=True), ["law"]),
        (ladder({"mechanism-off": 0.9}), ["contracts need the law"]),
        (ladder({"pooled": 0.3}), ["pooled"]),
        (ladder({"true-distribution": 0.9}), ["true-distribution"]),
        ([*ladder(), made_up(seed=1, status="infrastructure_failed")], ["episodes"]),
    ],
)
def test_each_check_can_fail(records, failing):
    assert [check.name for check in checks_of(records) if not check.passed] == failing


def level(scores=(), preparation=0.1, cost=0.5):
    law = {"mechanisms": 2, "weakest": "clock", "cost": cost}
    records = ladder({"redrawn": 0.1, "nudged": 0.9} | dict(scores), **law)
    return [records[0].model_copy(update={"preparation": preparation}), *records[1:]]


@pytest.mark.parametrize(
    ("records", "failing"),
    [
        (level(), []),
        (level(cost=0.2), ["mechanisms"]),
        (level({"redrawn": 0.4}), ["redrawn"]),
        (level({"nudged": 0.7}), ["nudged"]),
        (level(preparation=0.3), ["guess in preparation"]),
    ],
)
def test_each_check_of_a_level_can_fail(records, failing):
    assert [check.name for check in checks_of(records) if not check.passed] == failing


def test_weaknesses_are_named_only_where_they_are():
    def found(passed, **facts):
        seeds = [made_up(entry="guess", seed=seed, preparation=passed) for seed in range(5)]
        facts = {"measures": 4, "preparations": 2, "blank": -2} | facts
        return weaknesses_of(ladder(**facts) + seeds)

    assert found(0.2) == []
    assert found(1.0) == ["Its preparations are trivial: guess passes 100% with no experiment."]
    assert "A blank scores -64" in found(0.2, blank=-64.2)[0]


def test_one_seed_one_question_and_no_preparation_are_each_named(inline, here, monkeypatch):
    judged = ["guess", "resting", "pooled", "mechanism-off", "true-distribution"]
    monkeypatch.setattr(WorldEnvironment, "ladder", lambda *_: judged)
    preset = here / "small.toml"
    thin = preset.read_text().partition("[[contracts.preparations]]")[0]
    preset.write_text(thin.replace("count = 2 }]", "count = 1 }]\npreparations = []"))
    printed = physim("certify", "small.toml", "--seeds", "500").stdout
    for weakness in ("Only 1 seed", "It asks only one question", "It has no preparation"):
        assert f"Weakness: {weakness}" in printed
    assert "Certified." not in printed


def test_a_failed_law_is_shown_with_what_was_measured():
    assert law_failures(ladder(holds_in_control=True)) == ["Seed 0, with the mechanism off: B"]


@pytest.mark.slow
def test_a_users_preset_is_certified_only_if_its_contracts_need_its_law(inline, here, monkeypatch):
    quick = [name for name in WorldEnvironment.ladder() if name not in ("theorist", "scientist")]
    monkeypatch.setattr(WorldEnvironment, "ladder", lambda *_: quick)
    result = physim("certify", "small.toml", "--seeds", "500", "--json")
    verdict = json.loads(result.stdout)
    checks = {check["name"]: check["passed"] for check in verdict["checks"]}
    assert checks["law"] and checks["contracts need the law"] and checks["redraws"]
    assert {row["agent"] for row in verdict["ladder"]} == set(quick)
    assert result.exit_code == (0 if verdict["certified"] else 1)

    # While the dials are held hard over, it makes no difference whether the world remembers.
    preset = here / "small.toml"
    held = preset.read_text().replace("[0.7, 1] }, { ticks = [40, 60] }", "[0.9, 1] }")
    preset.write_text(held)
    result = physim("certify", "small.toml", "--seeds", "500")
    assert result.exit_code == 1
    assert "contracts need the law" in result.stdout.partition("Not certified:")[2]
