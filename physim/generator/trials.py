"""Small ensembles of a candidate world, and the distances by which it is judged."""

from collections.abc import Sequence

import numpy as np

from physim.engine.geometry import Floats, Singles
from physim.engine.state import State
from physim.engine.world import World
from physim.generator.candidates import Candidate
from physim.interface.contracts import Measure
from physim.scoring import climatology_scale, floor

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
        self.steppers = [world.stepper(state) for state in self.states]
        """Each stays at its start, and is forked for a run."""

    def play(
        self, dials: Singles, starts: int | None = None, keep: int | None = None, first: int = 0
    ) -> Singles:
        """The last `keep` readings of starts `first` to `starts`, by start, tick and gauge."""
        origins, unread = self.steppers[first:starts], len(dials) - (keep or len(dials))
        readings = np.empty((len(origins), len(dials) - unread, self.world.gauges), np.float32)
        for origin, rows in zip(origins, readings, strict=True):
            stepper = origin.fork()
            stepper.fill(dials[:unread])
            stepper.fill(dials[unread:], rows)
        return readings

    def tails(
        self, programs: Sequence[Candidate], starts: int | None = None, first: int = 0
    ) -> Singles:
        """Shaped (programs, starts, ticks, gauges)."""
        return np.stack([self.play(program.dials, starts, TAIL, first) for program in programs])


def measured(tails: Singles, measures: Sequence[Measure]) -> Floats:
    """Shaped (programs, measures, starts)."""
    return np.stack([measure.measure(tails) for measure in measures], axis=1)


def excess(forecast: Floats, truth: Floats) -> Floats:
    """What the first distribution loses as a forecast of the second, from draws on the last axis.

    This is half the energy distance, estimated without bias.
    """
    across = np.abs(forecast[..., :, None] - truth[..., None, :]).mean(axis=(-2, -1))
    return np.asarray(across - floor(forecast) - floor(truth))


def scales(values: Floats) -> Floats:
    """For each measure, what it costs to know nothing of the program."""
    return np.array([climatology_scale(draws) for draws in values.swapaxes(0, 1)])
