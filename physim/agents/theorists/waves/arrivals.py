"""Reading waves off the gauges: when each one arrives, and what it looks like."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from physim.arrays import Floats

Arrivals = list[Floats]
"""For each live gauge, the ticks at which a pulse peaked."""

RISE_TICKS = 9
"""A pulse begins this long before its peak."""
_PULSE_TICKS = 60


@dataclass(frozen=True)
class Detector:
    live: list[int]
    heights: Floats
    """Of each gauge's pulses: negative where they point down."""

    @classmethod
    def from_rest(cls, rest: Floats) -> Self:
        smooth = gaussian_filter1d(rest, 2, axis=0)
        is_live = smooth.std(axis=0) > 1.5 * (rest - smooth).std(axis=0)
        way = np.sign(((smooth - smooth.mean(axis=0)) ** 3).mean(axis=0))
        return cls(np.flatnonzero(is_live).tolist(), way * np.ptp(smooth, axis=0))

    def arrivals(self, gauges: Floats) -> Arrivals:
        found = []
        for trace in gaussian_filter1d(gauges[:, self.live] / self.heights[self.live], 2, axis=0).T:
            at = find_peaks(trace, height=np.median(trace) + 0.35, distance=2 * RISE_TICKS)[0]
            left, top, right = trace[at - 1], trace[at], trace[at + 1]
            found.append(at + 0.5 * (right - left) / (2 * top - left - right + 1e-9))
        return found

    def pulses(self, runs: list[Floats]) -> Floats:
        """Gauges by half ticks: the mean reading at each time after a pulse begins."""
        readings, found = np.concatenate(runs), [self.arrivals(run) for run in runs]
        pulses = np.tile(readings.mean(axis=0)[:, None], 2 * _PULSE_TICKS)
        for number, gauge in enumerate(self.live):
            ages = [
                since(arrivals[number] - RISE_TICKS, np.arange(len(run) - 2.0 * RISE_TICKS))
                for arrivals, run in zip(found, runs, strict=True)
            ]
            bins = np.minimum(2 * np.concatenate(ages), 2 * _PULSE_TICKS).astype(int)
            seen = np.concatenate([run[: -2 * RISE_TICKS, gauge] for run in runs])
            sums, counts = (np.bincount(bins, w, 2 * _PULSE_TICKS + 1) for w in (seen, None))
            pulses[gauge] = (sums / np.maximum(counts, 1))[:-1]
        return pulses


def since(events: Floats, times: Floats) -> Floats:
    """The time since the latest event: infinite before the first."""
    return np.asarray(times - np.r_[-np.inf, events][np.searchsorted(events, times, "right")])


def misses(events: Floats, times: Floats) -> Floats:
    """From each of the times to the nearest event, with its sign."""
    gaps = np.r_[events, 1e6] - times[..., None]
    return np.take_along_axis(gaps, np.abs(gaps).argmin(axis=-1)[..., None], -1)[..., 0]


def wrapped(ticks: Floats, period: float) -> Floats:
    return (ticks + period / 2) % period - period / 2


def rhythm(arrivals: Arrivals) -> tuple[float, Floats]:
    """The period at rest, and a tick at which each gauge peaks."""
    period = float(np.median([np.mean(np.diff(peaks)) for peaks in arrivals if len(peaks) > 1]))
    turns = np.array([np.exp(2j * np.pi * peaks / period).sum() for peaks in arrivals])
    return period, np.angle(turns) / (2 * np.pi) * period


def lags_behind(onsets: Floats, arrivals: Arrivals, most: float) -> tuple[Floats, Floats]:
    """How long after some unevenly spaced onsets each gauge peaks, and how badly that fits."""
    trials = np.arange(0, most, 0.5)
    lags, errors = [], []
    for peaks in arrivals:
        off = misses(peaks, trials[:, None] + onsets)
        costs = np.minimum(np.abs(off), 2.5).mean(axis=1)
        lags.append(trials[costs.argmin()] + np.clip(np.median(off[costs.argmin()]), -1, 1))
        errors.append(costs.min())
    return np.array(lags), np.array(errors)
