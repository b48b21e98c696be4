"""Which variable listens to which, and the networks that their units make together.

Variables that the dials move at once come first. Each later one may listen to two earlier ones, so
a network has no loops, and an error cannot feed on itself. The order cannot rest on how well units
fit: one can mimic a remote variable's few events from the dials alone, and then forecasts badly.
"""

from dataclasses import dataclass
from typing import Any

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
from physim.agents.scientist.variables import noise_of
from physim.agents.survey import block_means
from physim.arrays import Floats

_NETWORKS = 48
# Fits that are begun for all variables together, and the fewest and most for each.
_TRIES, _TRIES_EACH = 400, (18, 36)
_PUSHED = 0.14
"""The directness from which a variable is taken to lie under a dial."""
_READOUT_RIDGE = 0.04


@dataclass(frozen=True)
class Model:
    networks: Networks
    first: Floats
    """The variables' starts, as experiments by variables."""
    replays: Floats
    """Of the experiments, as networks by experiments by steps by variables."""
    links: int
    """How many pairs of variables the best units join."""

    @property
    def dials(self) -> int:
        return int(self.networks.numbers["from_dials"].shape[1])

    def play(self, dials: Floats, rng: np.random.Generator) -> Floats:
        """Programs of ticks by dials, each from the start of some experiment."""
        runs = rng.integers(len(self.first), size=(len(self.replays), len(dials)))
        return np.asarray(self.networks.play(self.first[runs], block_means(dials, BLOCK)))

    def readings(self, variables: Floats, gauge: int) -> Floats:
        """From the variables of the first few networks, or of all."""
        readouts = self.networks.numbers["readout"][..., gauge]
        pairs = zip(variables, readouts, strict=False)
        return np.array([own @ readout[:-1] + readout[-1] for own, readout in pairs])


def fit_model(
    dials: Floats, readings: Floats, gauges: list[int], rng: np.random.Generator
) -> Model:
    """From experiments by ticks by dials, and by gauges. Each of `gauges` becomes a variable."""
    blocks = block_means(readings, BLOCK)
    unmixing = _denoising(blocks)[:, gauges]
    low, high = np.quantile(blocks @ unmixing, [0.002, 0.998], axis=(0, 1))
    half = (high - low) / 2 + 1e-9
    unmixing, offsets = unmixing / half, -(low + high) / 2 / half
    data = _Data(block_means(dials, BLOCK), blocks @ unmixing + offsets)
    order, units, links = np.argsort(-data.directness).tolist(), {}, 0
    tries = int(np.clip(_TRIES / len(gauges), *_TRIES_EACH))
    for place, at in enumerate(order):
        best = best_units(data.problems(at, order[:place]), tries, tries // 3, rng)
        # The better half get a second place.
        units[at] = [reweighted(each, rng) for each in [*best, *best[: len(best) // 2]]]
        links += len(best[0].problem.parents)
    drawn = [
        _numbers([own[rng.integers(len(own))] for _, own in sorted(units.items())], dials.shape[2])
        for _ in range(_NETWORKS)
    ]
    numbers = {name: np.array([each[name] for each in drawn]) for name in drawn[0]}
    numbers |= {"rest": data.rest, "unmixing": unmixing, "offsets": offsets}
    first = data.first.astype(np.float32)
    replays = Networks(numbers).play(np.tile(first, (_NETWORKS, 1, 1)), data.dials)
    # Fitted to a network's own replays, a readout leans on the variables that it gets right.
    readouts = np.array([_regression(own, blocks, _READOUT_RIDGE)[0] for own in replays])
    numbers |= {"readout": readouts, "gauge_noise": noise_of(readings)}
    return Model(Networks(numbers), first, replays, links)


def _denoising(blocks: Floats) -> Floats:
    """A Wiener filter across the gauges: each principal component keeps its share of signal."""
    noise = noise_of(blocks) + 1e-4
    powers, axes = np.linalg.eigh(np.cov(np.concatenate(blocks / noise).T))
    return np.asarray(axes / noise[:, None] * (1 - 1 / powers.clip(1)) @ axes.T * noise)


def _regression(known: Floats, aims: Floats, ridge: float = 0.003) -> tuple[Floats, Floats]:
    """Over experiments and steps: the weights, with the constant last, and each aim's error."""
    known, aims = np.concatenate(known), np.concatenate(aims)
    brake = len(known) * ridge**2 * np.diag(np.r_[np.ones(known.shape[1]), 0])
    known = np.c_[known, np.ones(len(known))]
    weights = np.linalg.solve(known.T @ known + brake, known.T @ aims)
    return weights, ((aims - known @ weights) ** 2).mean(axis=0) + 1e-12


class _Data:
    def __init__(self, dials: Floats, seen: Floats) -> None:
        self.dials, self.seen, self.rest = dials, seen, seen[:, 0].mean(axis=0)
        self.noises = noise_of(seen) ** 2 + 1e-6
        first = seen[:, :2].mean(axis=1)
        # Starts that differ by no more than their noise are taken to be the same.
        real = (1 - self.noises / 2 / (first.var(axis=0) + 1e-9)).clip(0)
        self.first = self.rest + real * (first - self.rest)
        self.copies = _delayed(seen - self.rest, self.first - self.rest)
        # Granger's test: three steps of the past, and the dials since, guess three steps ahead.
        self.past = np.stack([seen[:, 2:-3], seen[:, 1:-4], seen[:, :-5]], axis=-1)
        self.pushes, self.future = dials[:, 3:-2] + dials[:, 4:-1], seen[:, 5:]
        past = self.past.reshape(*self.past.shape[:2], -1)
        errors = _regression(np.dstack([past, self.pushes]), self.future)[1]
        self.directness = 1 - errors / _regression(past, self.future)[1]
        """For each variable, the share of that guess's squared error which the dials remove."""

    def problem(self, at: int, parents: tuple[int, ...], has_dials: bool = True) -> Problem:
        dials = self.dials if has_dials else self.dials[..., :0]
        sources = np.dstack([dials, *(self.copies[:, :, n] for n in parents)])
        arrays = (
            a.astype(np.float32, "C") for a in (sources, self.seen[..., at], self.first[:, at])
        )
        sources, observed, first = arrays
        return Problem(parents, sources, observed, first, self.noises[at], np.ones(len(first)))

    def problems(self, at: int, earlier: list[int]) -> list[Problem]:
        """The sources worth trying. The likely parents are those that improve the guess most."""
        own, is_pushed = self.past[:, :, at], bool(self.directness[at] > _PUSHED)

        def error(parent: int) -> float:
            copies = self.copies[:, 4:-1, parent]
            copies = np.dstack([copies, np.abs(copies)])
            known = [own, own**2, copies, copies * own[..., :1], *[self.pushes] * is_pushed]
            return float(_regression(np.dstack(known), self.future[..., at])[1])

        likely = tuple(sorted(earlier, key=error))
        pushed = [self.problem(at, parents) for parents in ((), likely[:1])]
        if is_pushed or not likely:
            return [*pushed, pushed[0], self.problem(at, likely[:2])]
        choices = [likely[:2], *((parent,) for parent in likely[:3])]
        return [*(self.problem(at, parents, has_dials=False) for parents in choices), *pushed]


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
        used = len(weights) - len(parents) * len(DELAYS)  # All dials, or none.
        from_dials[:used, at] = weights[:used]
        from_delays[parents, :, at] = weights[used:].reshape(-1, len(DELAYS), INPUTS)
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
