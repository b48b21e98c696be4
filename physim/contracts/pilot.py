"""What a few starts show of each candidate question. Those who choose questions weigh it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from physim.arrays import Floats, Singles
from physim.interface.contracts import Measure, Stat
from physim.scoring import climatology_scale, floor

# A scale must exceed its floor. The margin allows for having picked the best of many in a pilot.
_CLEARANCE = 1.5


def measure_of(stat: Stat, window: int, channel: int, readings: Singles) -> Measure:
    """A measure whose threshold, if it needs one, lies midway across these readings."""
    measure = Measure(channel=channel, stat=stat, window=window)
    if not measure.statistic.has_threshold:
        return measure
    ends = np.quantile(readings[..., channel], [0.01, 0.99])
    return replace(measure, threshold=round(float(ends.mean()), 2) + 0.0)


def measured(tails: Singles, measures: Sequence[Measure]) -> Floats:
    """From (programs, starts, ticks, gauges) to (programs, measures, starts)."""
    return np.stack([measure.measure(tails) for measure in measures], axis=1)


def scales_of(values: Floats) -> Floats:
    """For each measure, what it costs to know nothing of the program."""
    return np.array([climatology_scale(draws) for draws in values.swapaxes(0, 1)])


@dataclass(frozen=True)
class Pilot:
    measures: list[Measure]
    values: Floats
    """Shaped (programs, measures, starts)."""

    @cached_property
    def scales(self) -> Floats:
        return scales_of(self.values)

    @cached_property
    def floors(self) -> Floats:
        return np.asarray(floor(self.values).mean(axis=0))

    def informative(self, least_scales: ArrayLike) -> list[int]:
        """The measures that differ between programs clearly more than between starts."""
        least = np.maximum(_CLEARANCE * self.floors, least_scales)
        return np.flatnonzero(self.scales > least).tolist()

    def only(self, numbers: list[int]) -> "Pilot":
        return Pilot([self.measures[number] for number in numbers], self.values[:, numbers])

    def best(self, merits: Floats, chosen: list[int], leeway: float, crowding: float) -> int:
        """The measure of most merit, less what it repeats of those that are chosen already.

        Merit is multiplied by `leeway` less the largest squared correlation with one of those,
        and divided by 1 plus `crowding` for each that reads the same gauge.
        """
        correlations = (self._profiles[:, :, None] * self._profiles[:, None, chosen]).sum(axis=0)
        channels = np.array([measure.channel for measure in self.measures])
        worth = merits * (leeway - (correlations**2).max(axis=1, initial=0))
        worth /= 1 + crowding * (channels[:, None] == channels[chosen]).sum(axis=1)
        worth[chosen] = -np.inf
        return int(worth.argmax())

    @cached_property
    def _profiles(self) -> Floats:
        """Each measure's mean after each program, centred and of unit length."""
        centred = self.values.mean(axis=2) - self.values.mean(axis=(0, 2))
        return np.asarray(centred / np.maximum(np.sqrt((centred**2).sum(axis=0)), 1e-300))
