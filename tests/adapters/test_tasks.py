import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import pytest

from physim.agents.llm.world import NUDGE
from physim.engine.ensemble import Ensemble
from physim.environments.protocol import Result
from physim.environments.tasks import UNHEARD, Rollout, task_stream, tasks_of
from physim.environments.worlds import WorldEnvironment
from physim.errors import PhysimError
from physim.presets import level_ids


@pytest.mark.parametrize("worlds", ["d0, C4", ["D0", "c4"]])
def test_tasks_take_turns_among_worlds(worlds):
    assert [task.name for task in tasks_of(WorldEnvironment, 3, world=worlds, seed=7)] == [
        "D0-7",
        "C4-7",
        "D0-8",
    ]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"world": "D0,DO"}, "Did you mean D0"),
        ({"world": "D0,d0"}, "each once"),
        ({"world": []}, "one world or more"),
        ({"maxturns": 3}, "Did you mean max_turns"),
        ({"max_turns": 1}, "max_turns"),
        ({"num_tasks": 10**9}, "limit"),
        ({"tools_off": "analyze"}, "Did you mean analyse"),
        ({"budget_scale": 0}, "budget_scale"),
        ({"reward": "best"}, "'prediction' or 'bounded'"),
        ({"weights": {"theory": 1}}, "only where reward is 'bounded'"),
        ({"reward": "bounded", "weights": {"theroy": 1}}, "'theroy' is not one of"),
        ({"mix": "1,2"}, "one whole number for each world"),
        ({"mix": [0]}, "sum from 1"),
        ({"mix": "half"}, "mix"),
    ],
)
def test_bad_settings_are_refused_before_any_rollout(settings, reason):
    with pytest.raises(PhysimError, match=reason):
        tasks_of(WorldEnvironment, **settings)


@pytest.mark.parametrize(("limit", "is_corrected"), [(20, True), (500, False), (None, False)])
def test_a_harnesss_tighter_limit_is_told_to_the_model(world, limit, is_corrected):
    (task,) = tasks_of(WorldEnvironment, 1, world=world, seed=500)
    with closing(Rollout(task, max_turns=limit)) as rollout:
        first, second = rollout.dialogue.end_turn(), rollout.dialogue.end_turn()
    assert ("at most 20 replies" in first) == is_corrected and second == NUDGE


def test_a_mix_spreads_each_worlds_share_over_the_stream():
    tasks = islice(task_stream(WorldEnvironment, world="D0,D1,D2", mix=[3, 0, 1], seed=5), 6)
    assert [task.name for task in tasks] == ["D0-5", "D0-6", "D2-5", "D0-7", "D0-8", "D0-9"]


@pytest.mark.parametrize(("weights", "expected"), [({"preparation": 1}, 0), (None, 0.6)])
def test_the_bounded_reward_follows_its_weights(world, weights, expected):
    environment = WorldEnvironment.create(world=world, reward="bounded", weights=weights)[0]
    result = Result({}, bounded={"prediction": 1, "preparation": 0, "theory": 0})
    assert environment.reward(result) == pytest.approx(expected)


def test_rollouts_of_one_seed_share_one_truth(world, monkeypatch):
    drawn, draws = [], Ensemble.draws

    def counted(ensemble, contracts):
        found = draws(ensemble, contracts)
        drawn.append(len(contracts))
        return found

    monkeypatch.setattr(Ensemble, "draws", counted)
    monkeypatch.setenv("PHYSIM_SALT", secrets.token_hex(16))  # so that no cache has it
    (task,) = tasks_of(WorldEnvironment, 1, world=world)

    def play(_):
        with closing(Rollout(task)) as rollout:
            rollout.dialogue.end_turn()
            return rollout.conclude()[0]["reward"]

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(play, range(4)))) == 1
    assert 1 <= len(drawn) <= 2  # The second is for the programs that theories meet.


def test_a_rollout_in_which_no_reply_came_has_no_score(world):
    with closing(Rollout(*tasks_of(WorldEnvironment, 1, world=world, seed=500))) as rollout:
        figures, about = rollout.conclude()
    assert set(figures.values()) == {None} and about["warning"] == UNHEARD


def test_no_prompt_or_tool_tells_the_level():
    tasks = tasks_of(WorldEnvironment, 20, world=["D0", *level_ids()])
    told = {(t.environment.system_prompt, t.opening, str(t.environment.tools)) for t in tasks}
    assert len(told) == 1 < len({task.environment.id for task in tasks})
