"""The scientist's networks, on a system whose structure is known, and on a whole mosaic."""

import numpy as np
import pytest
from scipy.signal import lfilter

from physim.agents.scientist import scientist
from physim.agents.scientist.network import structure, units
from physim.agents.scientist.network.answers import Forecaster, policy_code, theory_code
from physim.agents.scientist.network.design import pushing_program, screening_program
from physim.agents.scientist.network.simulator import Networks
from physim.agents.scientist.variables import find_variables
from physim.agents.survey import block_means
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.interface.contracts import Contract, Preparation
from physim.interface.program import hold
from physim.runs.suites import SUITES

MIXTURE = np.array([[1, -0.9, 0.6, 0.5, 0, 0], [0, 0, 0.5, -0.7, 1.1, -1]])


def smoothed(series, ticks):
    return lfilter([1 / ticks], [1, 1 / ticks - 1], series, axis=1)


def readings_of(dials, rng):
    """The second variable follows the first after 50 ticks. Dials cannot tell it the start."""
    first = rng.uniform(-0.9, 0.9, (len(dials), 1))
    near = first + smoothed(np.tanh(dials[..., 0] - dials[..., 1]) - first, 200)
    far = smoothed(np.pad(np.maximum(near, 0), ((0, 0), (50, 0)))[:, :-50], 20)
    clean = np.stack([near, far], axis=-1) @ MIXTURE
    return clean + rng.normal(0, 0.03, clean.shape)


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    dials = np.array([screening_program(600, 3, rng) for _ in range(8)])
    readings = readings_of(dials, rng)
    gauges = find_variables(readings, most=4).gauges
    return structure.fit_model(dials, readings, gauges, rng), readings


def random_problem(rng):
    data = structure._Data(rng.uniform(-1, 1, (2, 30, 3)), rng.uniform(-1, 1, (2, 30, 2)))
    return data, data.problem(1, (0,))


def test_the_kernels_derivatives_are_those_of_its_path():
    rng = np.random.default_rng(1)
    problem = random_problem(rng)[1]
    weights = units._random_weights(problem, rng)
    slopes = problem.follow(weights, 0.1, len(weights))[1]
    for at, nudge in enumerate(0.01 * np.eye(len(weights))):
        up, down = (problem.follow(weights + way * nudge, 0.1)[0] for way in (1, -1))
        np.testing.assert_allclose(slopes[..., at], (up - down) / 0.02, atol=3e-3)


@pytest.mark.parametrize("has_dials", [True, False])
def test_a_network_runs_its_units_as_they_were_fitted(has_dials):
    rng = np.random.default_rng(2)
    data = random_problem(rng)[0]
    problems = data.problem(0, ()), data.problem(1, (0,), has_dials)
    own = [units.Unit(each, units._random_weights(each, rng), 0) for each in problems]
    numbers = {name: value[None] for name, value in structure._numbers(own, 3).items()}
    paths = Networks(numbers | {"rest": data.rest}).play(data.first[None], data.dials)[0]
    data.copies = structure._delayed(paths - data.rest, data.first - data.rest)
    for at, unit in enumerate(own):
        problem = data.problem(at, unit.problem.parents, has_dials or at == 0)
        np.testing.assert_allclose(paths[..., at], problem.follow(unit.weights, 0)[0], atol=1e-4)


def test_a_remote_variable_is_tried_on_its_parent_without_the_dials():
    rng = np.random.default_rng(5)
    dials = np.array([screening_program(600, 3, rng) for _ in range(8)])
    bystander = smoothed(dials[..., 2], 30) + rng.normal(0, 0.03, dials.shape[:2])
    seen = np.dstack([readings_of(dials, rng)[..., [5, 0]], bystander])
    data = structure._Data(block_means(dials, 6), block_means(seen, 6))
    assert data.directness[0] < structure._PUSHED < data.directness[1:].min()
    remote = [each for each in data.problems(0, [2, 1]) if len(each.parents) == 1]
    tried = [(each.parents, each.sources.shape[2]) for each in remote]
    assert tried == [((1,), 3), ((2,), 3), ((1,), 6)]


def test_its_experiments_have_rests_weak_and_full_pushes_and_long_holds():
    rng = np.random.default_rng(6)
    programs = np.array([pushing_program(700, 8, rng) for _ in range(10)])
    levels = np.abs(programs).max(axis=2)
    shares = [each.mean() for each in (levels == 0, (levels > 0) & (levels < 0.6), levels == 1)]
    assert min(shares) > 0.1 and levels.max() == 1 and (programs != 0).sum(axis=2).max() <= 5
    assert ((programs[:, 300:] == programs[:, :-300]).all(axis=2) & (levels[:, 300:] > 0)).any()


def test_it_unmixes_the_gauges_and_forecasts_a_delayed_response(fitted):
    model, rng = fitted[0], np.random.default_rng(3)
    assert model.first.shape[1] == 2 and model.links == 1
    programs = [[hold(ticks, [1, -1, 0])] for ticks in (30, 600)] + [[hold(600, [-1, 1, 1])]]
    asked = [Contract(id=0, channel=4, stat="mean", window=12, program=each) for each in programs]
    early, late, opposite = map(np.median, Forecaster(*fitted, rng).forecasts(asked))
    assert abs(early) < 0.2 and late == pytest.approx(0.98, abs=0.2) and abs(opposite) < 0.15


def test_its_theory_stands_alone_and_shows_the_delay(fitted):
    theory = {}
    exec(theory_code(fitted[0]), theory)
    theory["rng"] = np.random.default_rng(4)
    state = theory["init"](np.zeros((20, 6)))
    series = np.array([theory["step"](state, [1, -1, 0])[1] for _ in range(600)])
    assert series[60:72, 0].mean() > 0.2 > series[60:72, 4].mean() and series[-20:, 4].mean() > 0.7


def test_its_policy_finds_the_dials_behind_a_delay_and_pushes_more_gently_there(fitted):
    def push(gauge, shortfall):
        terms = {"stat": "mean", "window": 16, "band": [0.4, 0.6], "ticks": 400, "hold": 16}
        goal = Preparation(id=0, channel=gauge, **terms)
        exec(policy_code(fitted[0], goal, np.random.default_rng(5)), policy := {})
        return policy["policy"](0, np.full(6, 0.5 - shortfall), {})

    assert push(4, 2) == [1, -1, 0]
    assert 0 < push(4, 0.05)[0] < push(0, 0.05)[0] / 2


@pytest.mark.slow
def test_it_gives_all_three_kinds_of_answer_on_a_mosaic():
    with Episode("M4", 1, SUITES["core-2"].salt, threads=1) as episode:
        figures = scientist(Client(episode.handle))
    score = episode.report.score
    assert figures["links"] and score.answered == len(episode.report.questions)
    assert score.prediction > 0.4 and score.preparation >= 0.6 and score.theory > 0.2
