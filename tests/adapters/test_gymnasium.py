import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.interface.program import parse_program
from physim.life import CAGas
from physim.presets import draw_preset
from tests.adapters.scripts import GAS, SALT, gas_flips, gas_reference

PREPARATION = "physim.adapters.gymnasium:physim/Preparation-v1"
CA_GAS = "physim.adapters.gymnasium:physim/CAGas-v1"


pytestmark = pytest.mark.filterwarnings("ignore:.*is out of date")


@pytest.fixture(autouse=True)
def _salted(monkeypatch):
    monkeypatch.setenv("PHYSIM_SALT", SALT)


@pytest.fixture
def settings(world):
    return {PREPARATION: {"world": world, "world_seed": 500}, CA_GAS: GAS}


both = pytest.mark.parametrize("name", [PREPARATION, CA_GAS], ids=["preparation", "gas"])


@both
def test_the_checker_passes_without_a_warning(name, settings):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(gymnasium.make(name, render_mode="rgb_array", **settings[name]).unwrapped)


@both
@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.slow
def test_vector_environments_play_as_single_ones_do(name, settings, mode):
    count = 8 if mode == "sync" else 2
    # The test process has threads, so it must not fork.
    context = {"context": "spawn"} if mode == "async" else {}
    vector = gymnasium.make_vec(name, count, mode, context, **settings[name])
    vector.action_space.seed(0)
    try:
        vector.reset(seed=3)
        steps = []
        while not (steps and steps[-1][3].all()):
            actions = vector.action_space.sample()
            steps.append((actions, *vector.step(actions)))
        assert not vector.step(actions)[2].any()
    finally:
        vector.close()
    single = gymnasium.make(name, **settings[name])
    for index in range(count):
        single.reset(seed=3 + index)
        for actions, observations, rewards, *_ in steps:
            observation, reward, *_ = single.step(actions[index])
            assert np.array_equal(observation, observations[index]) and reward == rewards[index]
    assert not np.array_equal(observations[0], observations[1])


@both
def test_version_2_is_version_1_with_the_time_left(name, settings):
    old = gymnasium.make(name, **settings[name])
    new = gymnasium.make_vec(name.replace("-v1", "-v2"), 1, **settings[name])
    (expected, _), (seen, _) = old.reset(seed=0), new.reset(seed=0)
    action, shares, is_over = np.ones(old.action_space.shape, old.action_space.dtype), [], False
    while True:
        assert seen in new.observation_space and np.array_equal(seen["observation"][0], expected)
        shares.append(seen["time_left"].item())
        if is_over:
            break
        (expected, reward, is_over, *_), (seen, paid, *_) = old.step(action), new.step([action])
        assert reward == paid[0]
    assert shares == pytest.approx(np.linspace(1, 0, len(shares)), abs=1e-6)


@pytest.mark.slow
def test_a_generated_world_is_steered_by_its_own_witness():
    env = gymnasium.make(
        PREPARATION.replace("-v1", "-v2"), world="G1-train", render_mode="rgb_array"
    )
    preset, (dials,) = draw_preset("G1-train", 0, SALT), env.action_space.shape
    exec(preset.instance.contracts.preparations[0].witness.code(dials), names := {"np": np})
    rewards = []
    for number in range(5):
        (seen, info), memory, is_over = env.reset(options={"scored_start": number}), {}, False
        while not is_over:
            action = names["policy"](info["tick"], seen["observation"].tolist(), memory)
            seen, reward, is_over, _, info = env.step(action)
        rewards.append(reward)
    assert sum(rewards) >= 3 and env.render().any()


@pytest.mark.parametrize("strength", [1, 0])
def test_preparation_rewards_equal_the_python_clients(world, settings, strength):
    with Episode(world, 500, SALT, threads=1) as episode:
        lab, dials = Client(episode.handle), episode.world.dials
        goal = lab.ready(confirm=True).preparations[0]
        push = parse_program(
            episode.truth_cache.contract_set().goals[0].witness, dials, 10**6
        ).expand()[0]
        code = f"def policy(t, y, mem): return np.array({(strength * push).tolist()}) + y[0] / 64"
        lab.answer_prep(goal.id, code)
        share = lab.finish().preparation
    env, rewards = gymnasium.make(PREPARATION, **settings[PREPARATION]), []
    assert env.unwrapped.goal == goal
    for number, trial in enumerate(episode.report.preparations[0].trials):
        gauges, _ = env.reset(options={"scored_start": number})
        for tick in range(1, goal.ticks + 1):
            gauges, reward, ended, _, info = env.step(strength * push + np.float64(gauges[0]) / 64)
            assert ended == (tick == goal.ticks)
        assert info["value"] == trial.value
        rewards.append(reward)
    assert np.mean(rewards) == share
    assert share >= 0.8 if strength else share <= 0.2


@pytest.mark.parametrize("dense", [False, True])
def test_gas_rewards_equal_the_games(dense):
    env, rewards = gymnasium.make(CA_GAS, render_mode="ansi", dense=dense, **GAS), []
    viewport, _ = env.reset(seed=7)
    assert np.array_equal(viewport, CAGas(**GAS, seed=7).viewport())
    for _ in range(GAS["num_generations"]):
        slots = [1 + y * GAS["grid_size"] + x for x, y in gas_flips(env.render())]
        rewards.append(env.step(np.array(slots or [0, 0]))[1])
    assert sum(rewards) == pytest.approx(gas_reference(7), rel=1e-12)
    assert any(rewards[:-1]) == dense
    with pytest.raises(ResetNeeded):
        env.step([0, 0])


def test_gas_with_no_flips_allowed_has_one_action():
    env = gymnasium.make(CA_GAS, **GAS | {"max_flips_per_turn": 0})
    env.reset(seed=0)
    assert env.step(env.action_space.sample())[4]["flips"] == 0


@both
def test_frames_follow_the_episode(name, settings):
    env = gymnasium.make(name, render_mode="rgb_array", **settings[name])
    env.reset(seed=0)
    first = env.render()
    env.step(np.ones(env.action_space.shape, env.action_space.dtype))
    assert first.shape == env.render().shape and not np.array_equal(first, env.render())


@both
def test_a_bad_action_is_refused_and_changes_nothing(name, settings):
    env = gymnasium.make(name, **settings[name]).unwrapped
    good = np.ones(env.action_space.shape)
    env.reset(seed=0)
    expected = env.step(good)[0]
    env.reset(seed=0)
    outside = [good * -1, good * 257, good / 2] if name == CA_GAS else []
    for action in [good * np.nan, good[1:], [good], None, "up", *outside]:
        with pytest.raises(PhysimError, match="action"):
            env.step(action)
    assert np.array_equal(env.step(good * 9 if name == PREPARATION else good)[0], expected)


def test_bad_settings_are_named(settings):
    with pytest.raises(PhysimError, match="no goal 9"):
        gymnasium.make(PREPARATION, goal=9, **settings[PREPARATION])
    with pytest.raises(PhysimError, match="scored_start"):
        gymnasium.make(PREPARATION, **settings[PREPARATION]).reset(options={"scored_start": 5})
    with pytest.raises(PhysimError, match="Did you mean grid_size"):
        gymnasium.make(CA_GAS, gridsize=8)
    with pytest.raises(PhysimError, match="reset"):
        gymnasium.make(CA_GAS, seed=1)
