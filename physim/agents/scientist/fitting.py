"""Fitting the weights and the noise of given equations, by the errors of a Kalman filter.

The filter keeps a model in step with the data, so that oscillators and switches can be fitted, and
it estimates the hidden variables. As the equations improve, their process noise falls, and the fit
comes nearer to that of a free run.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from physim.agents.scientist import kernels
from physim.agents.scientist.equations import Equations, Term, is_function
from physim.arrays import Floats

FRESH_NOISE = 1e-3
"""The process noise of a variable whose rate has just been replaced."""
_PRIOR_SD = {"d": 0.15, "v": 2.0, "s": 10.0, "r": 15.0, "g": 6.0}
_LEAST_NOISE, _MOST_NOISE = 1e-7, 0.1
_NEW_HIDDEN_NOISE = 1e-4
_MOST_INFORMATION = 1e12  # No state is known to one part in a million.
_LANES = 32  # Rows padded to this width are what the compiler vectorises best.


class Data(NamedTuple):
    """Experiments of one length, along the first axis of all but `noise`."""

    dials: Floats
    """Means over steps."""
    seen: Floats
    """The sensed variables, as means over blocks."""
    first: Floats
    """The sensed variables at the start."""
    noise: Floats
    """The covariance of the error in `seen`."""


class Start(NamedTuple):
    """Where a hidden variable starts: a linear function of the sensed ones, and a variance."""

    level: float
    slopes: tuple[float, ...] = ()
    variance: float = 0.05


@dataclass(frozen=True)
class Model:
    equations: Equations
    process_noise: Mapping[str, float]
    """The variance that each variable gains in a block, beyond what the equations explain."""
    starts: Mapping[str, Start]

    def noise(self) -> Floats:
        names = self.equations.variables
        return np.array([self.process_noise.get(name, _NEW_HIDDEN_NOISE) for name in names])

    def expected_starts(self, data: Data) -> tuple[Floats, Floats]:
        """The mean of each experiment's first state before its data are seen, and the variance."""
        hidden = [self.starts[name] for name in self.equations.variables[self.equations.sensed :]]
        means = [s.level + data.first[:, : len(s.slopes)] @ np.array(s.slopes) for s in hidden]
        variances = np.r_[4 * np.diag(data.noise) + 1e-3, [start.variance for start in hidden]]
        return np.column_stack([data.first, *means]), variances


class Filter:
    """A model's Kalman filter on some data. Edits of the model are judged with the same gains."""

    def __init__(self, model: Model, data: Data) -> None:
        self.model, self.data = model, data
        equations, (runs, blocks, sensed) = model.equations, data.seen.shape
        count, signals = len(equations.variables), len(equations.signals)
        self.gains = np.zeros((runs, blocks, count, sensed))
        self.whiteners = np.zeros((runs, blocks, sensed, sensed))
        self.errors = np.zeros((runs, blocks, sensed))
        self.signals = np.zeros((runs, blocks, signals))
        self.effects = np.zeros((runs, blocks, count, signals))
        self.adjoints, self.information = np.zeros((2, runs, blocks + 1, count))
        self.starts, self.start_variance = model.expected_starts(data)
        outputs = self.gains, self.whiteners, self.errors, self.signals, self.effects
        for run in range(runs):
            kernels.kalman(
                *(equations.tables, equations.weights, data.dials[run], data.seen[run]),
                *(self.starts[run], self.start_variance, data.noise, model.noise()),
                *(output[run] for output in (*outputs, self.adjoints, self.information)),
            )

    def deviance(self) -> float:
        """Minus twice the log likelihood, but for a constant. Infinite if the filter diverged."""
        with np.errstate(all="ignore"):
            total = (self.errors**2).sum() - 2 * np.log(self.whiteners.diagonal(0, 2, 3)).sum()
            is_sound = np.isfinite(total) and np.abs(self.information).max() < _MOST_INFORMATION
            return float(total) if is_sound else np.inf

    def smoothed_starts(self) -> Floats:
        shifts = np.nan_to_num(self.start_variance * self.adjoints[:, 0]).clip(-2, 2)
        return np.asarray(self.starts + shifts)

    def recalibrated(self, model: Model) -> Model:
        """With the process noise and the hidden starts moved toward their likeliest values."""
        names, first = self.model.equations.variables, self.data.first
        ratios = (self.adjoints**2).sum(axis=(0, 1)) / (self.information.sum(axis=(0, 1)) + 1e-9)
        # The less of a variable's noise the readings resolve, the less the ratio responds to it.
        resolved = self.model.noise() * self.information.mean(axis=(0, 1))
        growth = (ratios ** (0.7 / resolved.clip(0.28, 0.6))).clip(0.12, 4)
        noise = np.clip(self.model.noise() * growth, _LEAST_NOISE, _MOST_NOISE)
        starts, centred = dict(model.starts), first - first.mean(axis=0)
        for at in range(first.shape[1], len(names)):
            found, prior = self.smoothed_starts()[:, at], self.start_variance[at]
            ridge = 0.02 * len(first) * np.eye(first.shape[1])
            slopes = np.linalg.solve(centred.T @ centred + ridge, centred.T @ found)
            rest = found - first @ slopes
            unsure = prior * max(1 - prior * self.information[:, 0, at].mean(), 0)
            variance = float(np.clip(rest.var() + unsure, 1e-4, 1))
            starts[names[at]] = Start(float(rest.mean()), tuple(slopes), variance)
        noises = dict(zip(names, noise.tolist(), strict=True))
        return replace(model, process_noise=noises, starts=starts)


class Objective:
    """A filter's squared errors plus the prior, as a function of one form's weights."""

    def __init__(self, base: Filter, model: Model) -> None:
        self.model, self.data, self.whiteners = model, base.data, base.whiteners
        self.equations = model.equations
        self.starts = model.expected_starts(base.data)[0]
        # A hidden variable that the filter did not know runs free.
        known, names = base.model.equations.variables, self.equations.variables
        self.gains = base.gains
        if names != known:
            self.gains = np.zeros((*base.gains.shape[:2], len(names), base.gains.shape[3]))
            for at, name in enumerate(names):
                if name in known:
                    self.gains[:, :, at] = base.gains[:, :, known.index(name)]
        self.prior = np.array([_PRIOR_SD[each.node[0]] for each in self.equations.terms]) ** -2.0

    def cost(self, weights: Floats) -> float:
        arrays = self.data.dials, self.data.seen, self.starts, self.gains, self.whiteners
        total = kernels.innovations(self.equations.tables, weights, *arrays)
        return float(total + self.prior @ weights**2) if np.isfinite(total) else np.inf

    def quadratic(self, weights: Floats, free: list[int]) -> tuple[Floats, Floats]:
        """The Gauss-Newton matrix and the downhill gradient, both halved, of the free weights."""
        count = len(free)
        columns = np.full(len(weights), count, np.uint32)
        columns[free] = np.arange(count)
        width = -(-(count + 2) // _LANES) * _LANES
        rows, gram = np.empty((self.data.seen[0].size, width), np.float32), np.zeros((width, width))
        arrays = self.data.dials, self.data.seen, self.starts, self.gains, self.whiteners
        with np.errstate(all="ignore"):
            for run in zip(*arrays, strict=True):
                kernels.sensitivities(self.equations.tables, weights, columns, *run, rows)
                if np.isfinite(part := rows.T @ rows).all():
                    gram += part
        # The small share of the diagonal covers the rounding of single precision.
        matrix = gram[:count, :count] + np.diag(self.prior[free] + 1e-6 * gram.diagonal()[:count])
        return matrix, gram[:count, -1] - (self.prior * weights)[free]


class Fit(NamedTuple):
    model: Model
    cost: float
    free: list[int]
    curvature: Floats
    """Of the cost in the free weights: the inverse of their covariance."""


def free_weights(equations: Equations) -> list[int]:
    """All but one weight of each input and hidden variable, whose scale is arbitrary."""
    weights, fixed = equations.as_dict(), set[Term]()
    for node in equations.nodes:
        if node.startswith(("v", "dh")):
            sources = [
                t for t in equations.by_node[node] if t.factors and node[1:] not in t.factors
            ]
            fixed.update(sorted(sources, key=lambda each: -abs(weights[each]))[:1])
    return [at for at, each in enumerate(equations.terms) if each not in fixed]


def stiffness(equations: Equations, free: list[int]) -> Floats:
    """A cost on steps in those weights whose effects are linear only over short steps."""
    in_function = np.array([is_function(each.node) for each in equations.terms])
    in_hidden = np.array([each.node.startswith("dh") for each in equations.terms])
    squares = equations.weights**2
    return np.diag((in_function / (1 + 0.2 * squares) + in_hidden / (1e-5 + squares))[free])


def fit(base: Filter, model: Model, iterations: int) -> Fit:
    """Levenberg-Marquardt steps on the weights."""
    objective, free = Objective(base, model), free_weights(model.equations)
    weights, damping = model.equations.weights, 1.0
    cost, stiff = objective.cost(weights), stiffness(model.equations, free)
    for _ in range(iterations):
        curvature, downhill = objective.quadratic(weights, free)
        before = cost
        for _ in range(5):
            brake = damping * (3 * stiff + 1e-5 * np.diag(curvature.diagonal()))
            trial = weights.copy()
            trial[free] += np.linalg.solve(curvature + brake, downhill)
            if (found := objective.cost(trial)) < cost:
                weights, cost, damping = trial, found, damping / 4
                break
            damping *= 12
        if not before - cost > 10:
            break
    equations = model.equations.with_weights(weights)
    return Fit(replace(model, equations=equations), cost, free, curvature)
