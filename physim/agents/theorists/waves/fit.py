"""Fitting how sources ignite, by replaying the experiments under many guesses at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.agents.theorists.waves.arrivals import RISE_TICKS, Arrivals, since
from physim.agents.theorists.waves.model import BEAT_TICKS, excite, paced, slowness, spread
from physim.arrays import Floats

# Each is a first guess and its spread. A `shift` moves the moment at which a passing wave counts.
_SHARED = {
    "gain": (0.2, 0.04),
    "pace_gain": (0.2, 0.04),
    "leak": (0.2, 0.08),
    "rate": (0.05, 0.02),
    "refractory": (35, 3),
    "relax": (9, 2.5),
    "supernormal": (0.5, 0.2),
    "boost": (0.07, 0.03),
    "best_gap": (45, 2),
    "shift": (0, 2.5),
    "pace_shift": (0, 2.5),
    "delay": (0, 0.5),
}
_OWN = {"gain": 0.06, "inward": 0.04, "outward": 0.04}
_GUESSES, _BEST, _ROUNDS = 40, 8, 16
_GAUGES_COMPARED = 6
_EVERY = 10
# Gauges seldom stand right behind a source, so they understate a journey by about this share.
_SHORTFALL = 0.04
_NEARBY = 10


@dataclass(frozen=True)
class Timetable:
    period: float
    tempo: float
    """The pace at which the dials' lags were measured."""
    lags: Floats
    """Sources by live gauges: from the onset of a push to the peak of its pulse."""


@dataclass(frozen=True)
class Trials:
    """Experiments of one length, each from a fresh start and with one dial."""

    dials: NDArray[np.intp]
    pushes: Floats
    phases: Floats
    arrivals: list[Arrivals]


def fit_sources(table: Timetable, trials: Trials, rng: np.random.Generator) -> dict[str, Any]:
    """The constants under the best few guesses, by the cross-entropy method.

    Each dial's own numbers are judged on its own experiments alone.
    """
    dials = len(table.lags) - 1
    centre, sd = np.transpose(list(_SHARED.values()))
    covariance = np.diag(sd**2)
    own_centre, own_sd = np.zeros((dials, len(_OWN))), np.tile(list(_OWN.values()), (dials, 1))
    misfit = _Misfit(table, trials)
    for number in range(_ROUNDS):
        shared = rng.multivariate_normal(centre, covariance, _GUESSES, method="cholesky")
        own = rng.normal(own_centre, own_sd, (_GUESSES, *own_centre.shape))
        is_own_round = number >= _ROUNDS // 3 and number % 2 == 0
        if is_own_round:
            shared[:] = centre
        else:
            own[:] = own_centre
        losses = misfit.losses(_constants(table, shared, own))
        best = losses.sum(axis=1).argsort()[:_BEST]
        if is_own_round:
            order = (losses @ np.eye(dials)[trials.dials]).argsort(axis=0)[:_BEST]
            chosen = own[order, np.arange(dials)]
            own_centre, own_sd = 0.9 * chosen.mean(axis=0), (own_sd + chosen.std(axis=0)) / 2
        else:
            steps = shared[best] - centre
            covariance = 0.6 * covariance + 0.4 * steps.T @ steps / _BEST
            centre = shared[best].mean(axis=0)
    shared = rng.multivariate_normal(centre, covariance / 4, _GUESSES, method="cholesky")
    own = rng.normal(own_centre, own_sd / 2, (_GUESSES, *own_centre.shape))
    constants = _constants(table, shared, own)
    best = misfit.losses(constants).sum(axis=1).argsort()[:_BEST]
    return {name: values[best] for name, values in constants.items()}


def _constants(table: Timetable, shared: Floats, own: Floats) -> dict[str, Any]:
    """Guesses by sources. `travel` is by nodes too: the sources, then the live gauges."""
    sources = len(table.lags)
    guess = dict(zip(_SHARED, shared.T[..., None].repeat(sources, axis=-1), strict=True))
    gain, inward, outward = np.pad(own, ((0, 0), (1, 0), (0, 0))).transpose(2, 0, 1)
    is_pacemaker = np.arange(sources) == 0
    constants = {
        "gain": np.where(is_pacemaker, guess["pace_gain"], guess["gain"] * np.exp(gain)),
        "leak": guess["leak"].clip(-0.1, 1),
        "rate": guess["rate"].clip(0, 0.2),
        **{name: guess[name] for name in ("refractory", "boost", "best_gap")},
        "relax": guess["relax"].clip(2, None),
        "supernormal": guess["supernormal"].clip(-1, 1.2),
    }
    periods = np.where(is_pacemaker, table.period, table.tempo)
    latency = _latency(constants, periods)
    # A wave has passed a source once it is ahead of that source's own wave at every gauge.
    reach = (table.lags[:, None] - table.lags).max(axis=-1)
    shift = np.where(is_pacemaker, guess["pace_shift"], guess["shift"])
    between = reach + (latency + shift)[:, None] - latency[..., None]
    between[:, 0] += (_SHORTFALL + inward) * (reach[0] + _NEARBY)
    between[:, :, 0] += (_SHORTFALL + outward) * (reach[:, 0] + _NEARBY)
    between = np.maximum(between, 0) * (1 - np.eye(sources))
    onward = table.lags + (guess["delay"] * ~is_pacemaker - latency - RISE_TICKS + 1)[..., None]
    slow = slowness(guess["boost"], guess["best_gap"], periods)[..., None]
    return {**constants, "latency": latency, "travel": np.concatenate([between, onward], -1) / slow}


def _latency(constants: dict[str, Any], period: Floats) -> Floats:
    """The ticks that a full push takes to ignite each source, when it is pushed at this period."""
    latency = np.full(constants["gain"].shape, float(BEAT_TICKS))
    state = {**constants, "voltage": 0 * latency, "recovery": 0 * latency}
    is_lit = np.zeros(latency.shape, bool)
    for tick in range(2 * BEAT_TICKS):
        before = excite(state, tick < BEAT_TICKS, period + tick - BEAT_TICKS / 2 - 1)
        now = (state["voltage"] > 1) & ~is_lit
        latency[now] = tick + (1 - before[now]) / (state["voltage"] - before)[now]
        is_lit |= now
    return latency


class _Misfit:
    """Compares the time since the last wave, at a few gauges from near to far of the dial."""

    def __init__(self, table: Timetable, trials: Trials) -> None:
        self.table, self.trials = table, trials
        self.sources = np.c_[0 * trials.dials, trials.dials + 1]
        ranks = np.linspace(0, table.lags.shape[1] - 1, _GAUGES_COMPARED).astype(int)
        gauges = (table.lags[trials.dials + 1] - table.lags[0]).argsort(axis=1)[:, ranks]
        self.nodes = np.c_[self.sources, len(table.lags) + gauges]
        times = np.arange(_EVERY, trials.pushes.shape[1] - 2 * RISE_TICKS, _EVERY) - 1.0
        self.ages = np.array(
            [
                [since(arrivals[gauge] - RISE_TICKS, times) for gauge in chosen]
                for arrivals, chosen in zip(trials.arrivals, gauges, strict=True)
            ]
        )

    def losses(self, constants: dict[str, Any]) -> Floats:
        """Guesses by experiments."""
        guesses = len(constants["gain"])
        pairs = {name: values[:, self.sources] for name, values in constants.items()}
        pairs["travel"] = constants["travel"][:, self.sources[..., None], self.nodes[:, None]]
        copies = {name: np.concatenate(values) for name, values in pairs.items()}
        state = paced(copies, self.table.period, np.tile(self.trials.phases, guesses))
        pushes, losses = np.tile(self.trials.pushes.T, guesses)[..., None], 0.0
        for seen in self.ages.transpose(2, 0, 1):
            for _ in range(_EVERY):
                spread(state, pushes[state["tick"]])
            ages = (state["tick"] - state["last"][:, 2:]).reshape(guesses, *seen.shape)
            losses += np.log1p(np.minimum(np.abs(ages - seen), 15) / 2).sum(axis=-1)
        return np.asarray(losses)
