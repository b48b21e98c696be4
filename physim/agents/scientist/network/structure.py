"""Which variable listens to which, and the networks that their units make together.

Variables that the dials explain best come first. Each later one may listen to two earlier ones, so
a network has no loops, and an error cannot feed on itself.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter

from physim.agents.scientist.network.kernels import ENDS, GATE, SEEN, SOURCES, STARTS
from physim.agents.scientist.network.simulator import (
    BLOCK,
    DELAYS,
    INPUTS,
    KEPT,
    STATES,
    Networks,
    logistic,
)
from physim.agents.scientist.network.units import Problem, Unit, best_units, reweighted
from physim.agents.scientist.variables import find_variables, noise_of
from physim.agents.survey import block_means
from physim.arrays import Floats


class Effort(NamedTuple):
    variables: int
    tries: int
    kept: int
    networks: int


@dataclass(frozen=True)
class Model:
    networks: Networks
    seen: Floats
    """The variables from -1 to 1, as experiments by steps by variables."""
    first: Floats
    """Their starts."""
    links: int
    """How many pairs of variables the best units join."""

    def play(self, dials: Floats, rng: np.random.Generator) -> Floats:
        """Programs of ticks by dials, each from the start of some experiment."""
        runs = rng.integers(len(self.first), size=(len(self.networks.numbers["gates"]), len(dials)))
        return np.asarray(self.networks.play(self.first[runs], block_means(dials, BLOCK)))

    def readings(self, variables: Floats, gauge: int) -> Floats:
        readout = self.networks.numbers["readout"][:, gauge]
        return np.asarray(variables @ readout[:-1] + readout[-1])


def fit_model(dials: Floats, readings: Floats, effort: Effort, rng: np.random.Generator) -> Model:
    """From experiments by ticks by dials, and by gauges."""
    variables = find_variables(readings, most=effort.variables)
    raw = block_means(variables.of(readings), BLOCK)
    low, high = np.quantile(raw, [0.002, 0.998], axis=(0, 1))
    middle, half = (low + high) / 2, (high - low) / 2 + 1e-9
    data = _Data(block_means(dials, BLOCK), (raw - middle) / half)
    numbers = range(len(half))
    alone = [
        best_units([data.problem(at, ())], 2 + effort.tries // 4, 2, rng, []) for at in numbers
    ]
    order, units, links = sorted(numbers, key=lambda at: -alone[at][0].explained()), {}, 0
    for place, at in enumerate(order):
        likely = data.likely_parents(at, order[:place])
        choices = dict.fromkeys([(), *((parent,) for parent in likely), likely])
        problems = [data.problem(at, parents) for parents in choices]
        best = best_units(problems, effort.tries, effort.kept, rng, alone[at])
        # The two best get half of the places.
        units[at] = [reweighted(each, rng) for each in [*best, *(best[:2] * (len(best) // 2))]]
        links += len(best[0].problem.parents)
    known = np.c_[np.concatenate(data.seen), np.ones(data.seen[..., 0].size)]
    shared = {
        "rest": data.rest,
        "unmixing": variables.unmixing / half,
        "offsets": (variables.offsets - middle) / half,
        "readout": np.linalg.lstsq(known, np.concatenate(block_means(readings, BLOCK)))[0],
        "gauge_noise": variables.gauge_noise,
    }
    drawn = [
        _numbers([units[at][rng.integers(len(units[at]))] for at in numbers], dials.shape[2])
        for _ in range(effort.networks)
    ]
    stacked = {name: np.array([each[name] for each in drawn]) for name in drawn[0]}
    return Model(Networks(stacked | shared), data.seen, data.first.astype(np.float32), links)


class _Data:
    def __init__(self, dials: Floats, seen: Floats) -> None:
        self.dials, self.seen, self.rest = dials, seen, seen[:, 0].mean(axis=0)
        self.noises = noise_of(seen) ** 2 + 1e-6
        first = seen[:, :2].mean(axis=1)
        # Starts that differ by no more than their noise are taken to be the same.
        real = (1 - self.noises / 2 / (first.var(axis=0) + 1e-9)).clip(0)
        self.first = self.rest + real * (first - self.rest)
        self.copies = _delayed(seen - self.rest, self.first - self.rest)

    def problem(self, at: int, parents: tuple[int, ...]) -> Problem:
        sources = np.concatenate([self.dials, *(self.copies[:, :, n] for n in parents)], axis=-1)
        arrays = (
            a.astype(np.float32, "C") for a in (sources, self.seen[..., at], self.first[:, at])
        )
        sources, observed, first = arrays
        return Problem(parents, sources, observed, first, self.noises[at], np.ones(len(first)))

    def likely_parents(self, at: int, earlier: list[int]) -> tuple[int, ...]:
        """The two whose delayed copies and their squares add most to a regression on the dials."""
        aim = self.seen[..., at].ravel()
        dials = _delayed(self.dials, 0 * self.dials[:, 0]).reshape(len(aim), -1)

        def error(parent: int) -> float:
            copies = self.copies[:, :, parent].reshape(len(aim), -1)
            known = np.c_[dials, copies, copies**2, np.ones(len(aim))]
            weights = np.linalg.solve(known.T @ known + np.eye(known.shape[1]), known.T @ aim)
            return float(((aim - known @ weights) ** 2).sum())

        return tuple(sorted(earlier, key=error)[:2])


def _delayed(series: Floats, first: Floats) -> Floats:
    """As a network's next step sees them, with the delays on a new last axis."""
    changes = series - first[:, None]
    copies = [lfilter([0, (1 - k) ** 2], [1, -2 * k, k**2], changes, axis=1) for k in KEPT]
    return np.asarray(np.stack(copies, axis=-1) + first[:, None, :, None])


def _numbers(units: list[Unit], dials: int) -> dict[str, Any]:
    """One network, with a unit for each variable."""
    count, own = len(units), np.array([unit.weights[:SOURCES] for unit in units])
    from_dials = np.zeros((dials, count, INPUTS))
    from_delays = np.zeros((count, len(DELAYS), count, INPUTS))
    for at, unit in enumerate(units):
        weights, parents = unit.weights[SOURCES:].reshape(INPUTS, -1).T, list(unit.problem.parents)
        from_dials[:, at] = weights[:dials]
        from_delays[parents, :, at] = weights[dials:].reshape(-1, len(DELAYS), INPUTS)
    gates, ends = own[:, :ENDS].reshape(count, -1, GATE), np.tile([1.0, -1], (count, STATES, 1))
    ends[:, 0] = own[:, ENDS:STARTS]
    return {
        "from_dials": from_dials.reshape(dials, -1),
        "from_delays": from_delays.reshape(-1, count * INPUTS),
        "gates": gates[..., :SEEN].swapaxes(1, 2),
        "fastest": logistic(gates[..., SEEN]),
        "ends": ends,
        "starts": np.tanh(own[:, STARTS:] / 2),
    }
