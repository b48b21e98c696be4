"""The scientist's networks, on a system whose structure is known, and on a whole mosaic."""

import numpy as np
import pytest
from scipy.signal import lfilter

from physim.agents.scientist import scientist
from physim.agents.scientist.network import structure, units
from physim.agents.scientist.network.answers import Forecaster, theory_code
from physim.agents.scientist.network.design import screening_program
from physim.agents.scientist.network.simulator import Networks
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.interface.contracts import Contract
from physim.interface.program import hold
from physim.runs.suites import SUITES

MIXTURE = np.array([[1, -0.9, 0.6, 0.5, 0, 0], [0, 0, 0.5, -0.7, 1.1, -1]])
EFFORT = structure.Effort(variables=4, tries=8, kept=3, networks=8)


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
    return structure.fit_model(dials, readings, EFFORT, rng), dials, readings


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


def test_a_network_runs_its_units_as_they_were_fitted():
    rng = np.random.default_rng(2)
    data = random_problem(rng)[0]
    problems = data.problem(0, ()), data.problem(1, (0,))
    own = [units.Unit(each, units._random_weights(each, rng), 0) for each in problems]
    numbers = {name: value[None] for name, value in structure._numbers(own, 3).items()}
    paths = Networks(numbers | {"rest": data.rest}).play(data.first[None], data.dials)[0]
    data.copies = structure._delayed(paths - data.rest, data.first - data.rest)
    for at, unit in enumerate(own):
        alone = data.problem(at, unit.problem.parents).follow(unit.weights, 0)[0]
        np.testing.assert_allclose(paths[..., at], alone, atol=1e-4)


def test_it_unmixes_the_gauges_and_forecasts_a_delayed_response(fitted):
    model, rng = fitted[0], np.random.default_rng(3)
    assert model.seen.shape[2] == 2 and model.links == 1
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


@pytest.mark.slow
def test_it_gives_all_three_kinds_of_answer_on_a_mosaic():
    """Its scores on M4 range from under 0 to over 0.7, and this is one of the worlds it solves."""
    with Episode("M4", 0, SUITES["core-2"].salt, threads=1) as episode:
        figures = scientist(Client(episode.handle))
    score = episode.report.score
    assert figures["links"] and score.answered == len(episode.report.questions)
    assert score.prediction > 0.4 and score.preparation >= 0.6 and score.theory > 0.2
