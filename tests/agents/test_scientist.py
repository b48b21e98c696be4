"""The scientist's parts on small systems whose equations are known, and the whole on a world."""

import numpy as np
import pytest
from scipy.special import expit

from physim.agents.scientist import scientist
from physim.agents.scientist.bumps import find_bump
from physim.agents.scientist.design import random_program, sweeps, wiring_of
from physim.agents.scientist.equations import Equations, term
from physim.agents.scientist.fitting import Data, Filter, Model, Objective, Start
from physim.agents.scientist.forecasting import Validation, forecasts
from physim.agents.scientist.search import extended, search
from physim.agents.scientist.submissions import policy_code, simulator_for
from physim.agents.scientist.variables import find_variables
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.interface.contracts import Contract, Preparation
from physim.interface.program import hold
from physim.runs.suites import SUITES
from tests.evaluator.support import SALT, reduced

NOISE = 0.04


class System:
    """Three dials, of which the first two make one input, and six gauges on the first variable."""

    gains = np.array([1, -0.8, 1.2, 0.7, -1.1, 0])

    def __init__(self, rates, start):
        self.rates, self.start = rates, start

    def step(self, state, dials, rng):
        state = state + np.array(self.rates(*state, 0.6 * dials[0] - 0.5 * dials[1]))
        clean = np.multiply.outer(state[0], self.gains) + 0.2
        return state, clean + rng.normal(0, NOISE, clean.shape)

    def run(self, dials, rng):
        state, readings = self.start(len(dials), rng), []
        for setting in dials.transpose(1, 2, 0):
            state, seen = self.step(state, setting, rng)
            readings.append(seen)
        return np.stack(readings, axis=1)


def at_rest(count, rng):
    return np.zeros((2, count))


def clock_rates(x, h, push):
    return (x - x**3 - h + push) / 6, (x - 0.3 * h) / 60


def any_phase(count, rng):
    state, waits = np.ones((2, count)), rng.integers(200, 400, count)
    for tick in range(400):
        state += (tick < waits) * np.array(clock_rates(*state, 0))
    return state


SATURATING = System(lambda x, h, push: ((expit(5 * push) - 0.5 - x) / 12, 0 * h), at_rest)
PEAKED = System(lambda x, h, push: ((np.exp(-((10 * push - 2) ** 2)) - x) / 20, 0 * h), at_rest)
ADAPTING = System(lambda x, h, push: ((push - h - x) / 12, (x - h) / 80), at_rest)
CLOCK = System(clock_rates, any_phase)


class Fitted:
    def __init__(self, system, rounds=14):
        self.rng = rng = np.random.default_rng(0)
        self.dials = np.array([random_program(600, np.eye(3), rng) for _ in range(10)])
        self.readings = system.run(self.dials, rng)
        variables = find_variables(self.readings)
        data = variables.data(self.dials, self.readings)
        self.filter = search(extended(None, 3, len(variables.gauges)), data, rounds, rng, 3)
        self.equations = self.filter.model.equations
        self.simulator = simulator_for(self.filter, variables, self.readings, rng)

    def forecast(self, contract, readings):
        validation = Validation([self.simulator], self.dials, readings, 2, [contract], self.rng)
        return forecasts([self.simulator], validation, [contract], 3, self.rng)[0]


@pytest.fixture(scope="module")
def adapting():
    return Fitted(ADAPTING)


def test_the_derivatives_are_those_of_the_cost():
    rng = np.random.default_rng(0)
    weights = {
        term("v0", "u0"): 1.0,
        term("v0", "u1"): -0.5,
        term("s0"): 0.3,
        term("s0", "v0", "x1"): 2.0,
        term("r1", "s0"): -1.5,
        term("r1", "h2"): 3.0,
        term("g3", "v0"): 1.5,
        term("dx1", "g3"): 0.02,
        term("dx0", "x0", "x0", "x0"): -0.05,
        term("dx0", "r1", "x1"): 0.04,
        term("dx1", "x1"): -0.1,
        term("dx1", "s0"): 0.08,
        term("dh2", "h2"): -0.02,
        term("dh2", "x0"): 0.03,
    }
    model = Model(Equations(2, 2, weights), {}, {"h2": Start(0.2)})
    seen = rng.normal(0.3, 0.1, (2, 30, 2))
    data = Data(rng.uniform(-1, 1, (2, 90, 2)), seen, seen[:, 0], 0.01 * np.eye(2))
    objective, at = Objective(Filter(model, data), model), model.equations.weights
    _, downhill = objective.quadratic(at, list(range(len(at))))
    steps = 1e-6 * np.eye(len(at))
    slopes = [(objective.cost(at + step) - objective.cost(at - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(-2 * downhill, slopes, rtol=2e-3)


def test_the_variables_are_the_fields_that_the_gauges_mix():
    rng = np.random.default_rng(0)
    fields = rng.normal(0, 0.5, (4, 20, 3)).repeat(30, axis=1)
    mixing = np.c_[rng.uniform(1, 2, (3, 6)) * (1 - np.tile(np.eye(3), 2)), np.eye(3), np.zeros(3)]
    readings = fields @ mixing + rng.normal(0, NOISE, (4, 600, 10))
    variables = find_variables(readings)
    assert sorted(variables.gauges) == [6, 7, 8]
    assert variables.gauge_noise == pytest.approx(NOISE, rel=0.2)


def test_it_finds_a_hidden_variable_and_which_dials_make_an_input(adapting):
    assert adapting.equations.sensed == 1
    assert len(adapting.equations.variables) == 2
    assert np.abs(wiring_of(adapting.equations) @ [1, -1, 0]).max() == 2
    # The overshoot fades at the system's slow rate, which no gauge shows alone.
    slopes = adapting.filter.effects[..., 4:6].mean(axis=(0, 1)) / 2
    true_slopes = [[-1 / 12, -1 / 12], [1 / 80, -1 / 80]]
    assert max(np.linalg.eigvals(slopes)) == pytest.approx(max(np.linalg.eigvals(true_slopes)), 0.2)


def test_it_invents_no_hidden_variable_where_there_is_none():
    assert Fitted(SATURATING).equations.variables == ["x0"]


def test_it_finds_an_effect_that_peaks_and_invents_none():
    def bump_in(system):
        rng = np.random.default_rng(0)
        dials = np.array(
            [*sweeps(900, 3), *(random_program(900, np.eye(3), rng) for _ in range(5))]
        )
        readings = system.run(dials, rng)
        return find_bump(find_variables(readings).data(dials, readings), 0)

    assert bump_in(PEAKED).signs.tolist() == [1, -1, 0]
    assert bump_in(SATURATING) is None


def test_it_forecasts_a_new_program_unless_its_model_fails_validation(adapting):
    program = [hold(300, [1, -1, 0]), hold(41, [0, 0, 0])]
    contract = Contract(id=0, program=program, channel=2, stat="mean", window=20)
    dials = np.outer(np.arange(341) < 300, [1, -1, 0])[None].repeat(8, axis=0)
    truth = contract.measure(ADAPTING.run(dials, np.random.default_rng(1))).mean()
    sharp = adapting.forecast(contract, adapting.readings)
    assert np.quantile(sharp, [0.2, 0.8]) == pytest.approx(truth, abs=0.04)
    # Paired with the wrong experiments, the same model is found out.
    wide = adapting.forecast(contract, np.roll(adapting.readings, 1, axis=0))
    assert np.ptp(np.quantile(wide, [0.2, 0.8])) > 0.2


def test_its_policy_times_a_release_by_the_phase_of_a_clock():
    fitted, rng = Fitted(CLOCK, rounds=20), np.random.default_rng(1)
    goal = Preparation(id=0, channel=0, stat="mean", window=10, band=[1.3, 2], ticks=90, hold=200)
    code = policy_code(fitted.simulator, wiring_of(fitted.equations), goal, fitted.rng)

    def passes(start, code):
        exec(code, scope := {})
        state, seen = CLOCK.step(start, np.zeros(3), rng)
        readings = []
        for tick in range(goal.ticks + goal.hold):
            dials = scope["policy"](tick, seen.tolist(), {}) if tick < goal.ticks else [0, 0, 0]
            state, seen = CLOCK.step(state, dials, rng)
            readings.append(seen)
        return goal.passes(readings)

    starts = any_phase(8, rng).T
    assert all(passes(start, code) for start in starts)
    assert sum(passes(start, "def policy(*_): return 0, 0, 0") for start in starts) <= 3


def played(preset):
    with Episode(preset, 500, SALT, threads=1) as episode:
        scientist(Client(episode.handle))
    return episode


@pytest.mark.parametrize("budget", [1, 350])
def test_any_budget_will_do(budget):
    episode = played(reduced("D0").model_copy(update={"budget": budget}))
    assert episode.report.score.answered == len(episode.report.questions)


@pytest.mark.slow
def test_an_episode_repeats_exactly():
    preset = reduced("D0").model_copy(update={"budget": 2_200})
    first, second = (played(preset).report.score for _ in range(2))
    assert first == second


@pytest.mark.slow
def test_it_gives_all_three_kinds_of_answer_on_a_switch_that_needs_many_dials():
    # Its first experiments flip this one too seldom for any term to pay.
    with Episode("D1", 2003, SUITES["classic-1"].salt, threads=1) as episode:
        scientist(Client(episode.handle))
    score = episode.report.score
    assert min(score.prediction, score.theory, score.preparation) > 0.7
