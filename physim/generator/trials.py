"""Small ensembles of a candidate world, and the distances by which it is judged."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from physim.engine.geometry import Floats
from physim.engine.state import State
from physim.engine.world import World
from physim.generator.candidates import Candidate
from physim.interface.contracts import Measure

Readings = NDArray[np.float32]
TAIL = 200
"""The ticks at a program's end that any question can cover."""
VISIBLE = 0.15
"""A change in a reading that stands well clear of any gauge's noise."""


class Rejected(Exception):
    """The draw is not fit to play. The message says why."""


class Ensemble:
    """A few settled starts of one world."""

    def __init__(self, world: World, purpose: str, count: int) -> None:
        self.world = world
        self.states: list[State] = [world.start(f"{purpose}/{n}") for n in range(count)]

    def play(self, dials: Readings, starts: int | None = None, keep: int | None = None) -> Readings:
        """The last `keep` readings from the first `starts`, shaped (starts, ticks, gauges)."""
        states, unread = self.states[:starts], len(dials) - (keep or len(dials))
        readings = np.empty((len(states), len(dials) - unread, self.world.gauges), np.float32)
        for state, rows in zip(states, readings, strict=True):
            stepper = self.world.stepper(state)
            stepper.fill(dials[:unread])
            stepper.fill(dials[unread:], rows)
        return readings

    def tails(self, programs: Sequence[Candidate], starts: int | None = None) -> Readings:
        """Shaped (programs, starts, ticks, gauges)."""
        return np.stack([self.play(program.dials, starts, TAIL) for program in programs])


def measured(tails: Readings, measures: Sequence[Measure]) -> Floats:
    """Shaped (programs, measures, starts)."""
    return np.stack([measure.measure(tails) for measure in measures], axis=1)


def excess(forecast: Floats, truth: Floats) -> Floats:
    """What the first distribution loses as a forecast of the second, from draws on the last axis.

    This is half the energy distance, estimated without bias.
    """
    across = np.abs(forecast[..., :, None] - truth[..., None, :]).mean(axis=(-2, -1))
    return np.asarray(across - spread(forecast) - spread(truth))


def spread(draws: Floats) -> Floats:
    """Half the mean distance between distinct draws on the last axis."""
    count = draws.shape[-1]
    weights = (2.0 * np.arange(count) - count + 1) / (count * (count - 1))
    return np.asarray((np.sort(draws) * weights).sum(axis=-1))


def scales(values: Floats) -> Floats:
    """For each measure, what it costs to know nothing of the program."""
    pooled = values.swapaxes(0, 1).reshape(values.shape[1], -1)
    return np.asarray(spread(pooled) - spread(values).mean(axis=0))
