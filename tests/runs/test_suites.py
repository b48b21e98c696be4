import json

import pytest

from physim import builtin_ids, level_ids
from physim.environments.worlds import WorldEnvironment
from physim.errors import PhysimError
from physim.runs.evaluation import plan_run
from physim.runs.reports.results import Results
from physim.runs.suites import SUITES
from tests.runs.support import made_up, physim, records

QUICK = SUITES["quick-1"]


@pytest.fixture
def public(inline, monkeypatch):
    monkeypatch.delenv("PHYSIM_SALT")


@pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
def test_a_suite_and_its_baselines_are_of_todays_worlds(suite):
    worlds = {id: WorldEnvironment.of(id) for id in suite.versions}
    assert {id: world.version for id, world in worlds.items()} == suite.versions
    for record in suite.baselines():
        assert suite.holds(record) and record.salt_fingerprint == suite.fingerprint
        world = worlds[record.world]
        assert (record.world_digest, record.scoring_version) == (
            world.digest,
            world.scoring_version,
        )


def test_the_suites_hold_what_they_were_released_with(tmp_path):
    plans = {name: plan_run(["guess"], tmp_path, suite=name) for name in SUITES}
    counts = {name: sum(1 for _ in plan.batches()) for name, plan in plans.items()}
    assert counts == {"core-2": 40, "core-1": 50, "classic-1": 140, "quick-1": 9}
    assert len(QUICK.baselines()) == len(QUICK) * len(QUICK.agents)


@pytest.mark.slow_except("D0")
@pytest.mark.parametrize("world", QUICK.versions)
def test_a_baseline_played_again_earns_its_shipped_score(public, here, world):
    choice = ["--suite", "quick-1", "--worlds", world, "--seeds", 1, "--out", "out"]
    printed = physim("eval", "--agent", "pooled", "--name", "again", *choice).stdout
    assert "1 of the 9 episodes of quick-1" in printed and " on quick-1" not in printed
    (own,) = [
        h for h in json.loads(physim("report", "out", "--headline").stdout) if not h["shipped"]
    ]
    assert own["suite"] is None and own["leads"].keys() == set(QUICK.agents)
    assert own["leads"]["pooled"]["mean"] == pytest.approx(0, abs=1e-6)


def test_only_the_whole_suite_goes_by_its_name():
    whole = [r.model_copy(update={"agent": "me"}) for r in QUICK.baselines() if r.agent == "lookup"]
    (citation,) = Results(whole).tables.citations
    assert "] on quick-1 (physim " in citation and "all tools" in citation
    whole[0] = whole[0].model_copy(update={"status": "infrastructure_failed"})
    assert "on 8 of the 9 episodes of quick-1" in Results(whole).tables.citations[0]


def test_two_suites_under_one_private_salt_keep_a_headline_each():
    played = [
        made_up(suite=name, world=world, seed=seed, prediction=score)
        for name, score in (("quick-1", 0.2), ("classic-1", 0.6))
        for world, seeds in SUITES[name].seeds.items()
        for seed in seeds
    ]
    found = {each.scope: each.score.mean for each in Results(played).headlines}
    expected = {"a private copy of quick-1": 0.2, "a private copy of classic-1": 0.6}
    assert found == pytest.approx(expected)


def test_under_a_private_salt_it_says_so_and_is_not_paired(inline, here):
    choice = ["--suite", "quick-1", "--worlds", "D0", "--seeds", 0, "--out", "out"]
    printed = physim("eval", "--agent", "guess", *choice).stdout
    assert "a private copy of quick-1" in printed and "(shipped)" not in printed
    assert records(here / "out")[0].salt_fingerprint != QUICK.fingerprint


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"suite": "quick"}, "Did you mean quick-1"),
        ({"suite": None}, "Name the --worlds"),
        ({"worlds": "D1"}, "is not in quick-1"),
        ({"seeds": "0-9"}, "are among 0-2"),
        ({"suite": "classic-1", "worlds": "B0", "seeds": 2007}, "are among 2000-2004"),
        ({"without": ["analyse"]}, "all tools on"),
    ],
)
def test_a_suites_conditions_cannot_be_changed(tmp_path, choices, message):
    with pytest.raises(PhysimError, match=message):
        plan_run(["guess"], tmp_path, **{"suite": "quick-1"} | choices)


@pytest.mark.parametrize("name", ["easy.toml", "easy.TOML", "easy.txt"])
def test_a_preset_file_cannot_stand_in_for_a_suites_world(tmp_path, name):
    (tmp_path / name).write_text(WorldEnvironment.of("D0").preset.source, "utf-8")
    with pytest.raises(PhysimError, match="is not in quick-1"):
        plan_run(["one-replay"], tmp_path, suite="quick-1", worlds=tmp_path / name)


def test_ca_gas_is_in_no_suite(tmp_path):
    with pytest.raises(PhysimError, match=r"ca-gas, version \d+, is not in quick-1"):
        plan_run(["idle"], tmp_path, suite="quick-1", worlds="ca-gas")


def test_a_suite_fixes_a_models_limits(tmp_path):
    (agent,) = plan_run(["llm"], tmp_path, suite="quick-1", options={"model": "m"}).agents
    assert agent.options == {"model": "m", "max_turns": 100, "max_tokens": None}
    with pytest.raises(PhysimError, match="fixes max_turns"):
        plan_run(["llm"], tmp_path, suite="quick-1", options={"model": "m", "max_turns": 500})


def test_the_bounded_reward_ranks_the_truth_above_pooling_in_every_shipped_episode():
    shipped = [record for suite in SUITES.values() for record in suite.baselines()]
    truth, pooled = (
        {(r.suite, r.world, r.seed): r.bounded["prediction"] for r in shipped if r.agent == agent}
        for agent in ("true-distribution", "pooled")
    )
    episodes, mosaics = truth.keys() & pooled.keys(), SUITES["core-2"].versions
    assert {world for _, world, _ in episodes} == {*builtin_ids(), *level_ids(), *mosaics}
    assert not [key for key in episodes if not 1 >= truth[key] > pooled[key] > 0]
