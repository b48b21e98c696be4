"""Fits one variable's unit, many times over, to what that variable did in the experiments."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.signal import lfilter

from physim.agents.scientist.network import kernels
from physim.agents.scientist.network.kernels import ENDS, GATE, SEEN, SOURCES, STARTS
from physim.agents.scientist.network.simulator import BLOCK, INPUTS, STATES
from physim.arrays import Floats, Singles

# A unit that is pulled hard toward the data is easy to fit, and one that runs free forecasts best.
_FIRST_PULL, _PULL, _LAST_PULL = 0.25, 0.03, 0.01
_STEPS_IN_AN_ERROR = 20
"""Errors last, so this many steps count as one reading."""
_LANES = 16


@dataclass(frozen=True)
class Problem:
    """Arrays are experiments by steps."""

    parents: tuple[int, ...]
    """The variables whose delayed copies follow the dials in `sources`."""
    sources: Singles
    observed: Singles
    first: Singles
    noise: float
    """The variance of `observed` that no model can explain."""
    importance: Floats
    """Of each experiment."""

    @cached_property
    def prior(self) -> tuple[Floats, Floats]:
        """The centre and the width of each weight. Its tails are heavy, so that few are large."""
        centre = np.zeros(SOURCES + INPUTS * self.sources.shape[2])
        width = np.full(len(centre), 3.0)
        centre[SEEN:ENDS:GATE], width[SEEN:ENDS:GATE] = [-1.5] * 2 + [-2.7] * (2 * STATES - 2), 1.5
        centre[ENDS:STARTS], width[ENDS:STARTS] = (1.05, -1.05), 0.4
        width[STARTS:SOURCES], width[SOURCES:] = 1.5, 0.9
        return centre, width

    def follow(self, weights: Floats, pull: float, columns: int = 0) -> tuple[Singles, Singles]:
        path = np.empty_like(self.observed)
        slopes = np.empty((*path.shape, columns), np.float32)
        given = weights.astype(np.float32), self.sources, self.first, self.observed
        kernels.follow(*given, np.float32(pull), path, slopes)
        return path, slopes


@dataclass(frozen=True)
class Unit:
    problem: Problem
    weights: Floats
    cost: float


def best_units(
    problems: list[Problem], tries: int, kept: int, rng: np.random.Generator
) -> list[Unit]:
    """Many fits are begun, on each problem in turn, and the most promising are finished."""
    begun = []
    for number in range(tries):
        problem = problems[number % len(problems)]
        rough = _fitted(problem, _random_weights(problem, rng), _FIRST_PULL, 5)
        begun.append(_fitted(problem, rough.weights, _PULL, 5))
    promising = sorted(begun, key=lambda unit: unit.cost)[:kept]
    finished = (_fitted(unit.problem, unit.weights, _PULL, 20) for unit in promising)
    return sorted(finished, key=lambda unit: unit.cost)


def reweighted(unit: Unit, rng: np.random.Generator) -> Unit:
    """A Bayesian bootstrap over the experiments: such fits differ as far as the data allow."""
    importance = rng.exponential(size=len(unit.problem.first))
    problem = replace(unit.problem, importance=importance / importance.mean())
    return _fitted(problem, unit.weights, _LAST_PULL, 8)


def _fitted(problem: Problem, weights: Floats, pull: float, iterations: int) -> Unit:
    """Levenberg-Marquardt steps. The variance of the errors is estimated along the way."""
    (centre, width), count, damping = problem.prior, len(weights), 3.0
    roots = np.sqrt(problem.importance, dtype=np.float32)[:, None]

    def cost_of(weights: Floats) -> tuple[float, Singles, float]:
        errors = np.ravel(roots * (problem.observed - problem.follow(weights, pull)[0]))
        variance = float((errors**2).mean()) + problem.noise
        surprise = 2 * np.sqrt(((weights - centre) / width) ** 2 + 0.1).sum()
        return errors.size / _STEPS_IN_AN_ERROR * np.log(variance) + surprise, errors, variance

    cost, errors, variance = cost_of(weights)
    for _ in range(iterations):
        slopes = problem.follow(weights, pull, -(-count // _LANES) * _LANES)[1] * roots[..., None]
        rows, worth = slopes.reshape(len(errors), -1), 1 / (_STEPS_IN_AN_ERROR * variance)
        stiffness = 1 / (width * np.sqrt((weights - centre) ** 2 + 0.1 * width**2))
        curvature = worth * (rows.T @ rows)[:count, :count].astype(float)
        downhill = worth * (errors @ rows)[:count] - stiffness * (weights - centre)
        before = cost
        for _ in range(5):
            brake = stiffness + damping / width**2 + 1e-5 * curvature.diagonal()
            trial = weights + np.linalg.solve(curvature + np.diag(brake), downhill)
            if (found := cost_of(trial))[0] < cost:
                weights, damping, (cost, errors, variance) = trial, damping / 3, found
                break
            damping *= 5
        if before - cost < 0.1:
            break
    return Unit(problem, weights, cost)


def _random_weights(problem: Problem, rng: np.random.Generator) -> Floats:
    """Each state relaxes toward a function of the others, and the variable follows an input."""
    centre, width = problem.prior
    weights = centre + 0.35 * width * rng.normal(size=len(centre))
    gates = rng.normal(0, 1.2, (STATES, SEEN))
    gates[:, :STATES] *= rng.random((STATES, STATES)) < 0.7
    np.fill_diagonal(gates, np.abs(gates.diagonal()))
    gates[0, STATES] = 2
    weights[:ENDS].reshape(STATES, 2, GATE)[..., :SEEN] = np.stack([gates, -gates], axis=1)
    main = _linear_effects(problem, rng)
    other = main * rng.normal(0, 0.6, len(main)) + rng.normal(0, 0.1, len(main))
    weights[SOURCES:] = np.r_[main * rng.uniform(0.5, 1.5), other]
    return weights


def _linear_effects(problem: Problem, rng: np.random.Generator) -> Floats:
    """Of the sources, on the variable's level or else on its change. Their sum is of order 1."""
    sources, observed = problem.sources, problem.observed
    if rng.random() < 0.5:
        kept = np.exp(-BLOCK / np.exp(rng.uniform(np.log(6), np.log(100))))
        known, aim = lfilter([1 - kept], [1, -kept], sources, axis=1), observed
    else:
        known, aim = sources[:, 1:-2], observed[:, 3:] - 0.9 * observed[:, :-3]
    known = known.reshape(aim.size, -1) - known.mean(axis=(0, 1))
    gram = known.T @ known
    ridge = (0.03 * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    effects = np.linalg.solve(gram + ridge, known.T @ aim.ravel())
    return np.asarray(0.8 * effects / ((known @ effects).std() + 1e-9))
