"""A draw under test: its world, its controls, and the distance by which they are compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from physim.arrays import Floats, Singles
from physim.engine.ensemble import Ensemble, Starts
from physim.engine.world import World
from physim.generator.candidates import Candidate
from physim.generator.criteria import Criteria
from physim.schema.preset import Preset
from physim.schema.worlds import instance_world
from physim.scoring import floor


class Rejected(Exception):
    """The draw is not fit to play. The message says why."""


@dataclass(frozen=True)
class Draw:
    preset: Preset
    """It lists no contracts yet."""
    criteria: Criteria

    @cached_property
    def world(self) -> World:
        return instance_world(self.preset)

    def starts(self, purpose: str, count: int, without: str | None = None) -> Ensemble:
        """Those of its world, or of the control without one mechanism."""
        world = self.world.altered(**{without: 0}) if without else self.world
        return Starts(world).of(purpose, count)

    def tails(self, ensemble: Ensemble, programs: list[Candidate]) -> Singles:
        """All the readings that any question can cover."""
        longest = max(question.window for question in self.preset.contracts.questions)
        return ensemble.tails([program.dials for program in programs], longest)


def mutual_excess(forecast: Floats, truth: Floats) -> Floats:
    """What the first distribution loses as a forecast of the second, from draws on the last axis.

    This is half the energy distance, estimated without bias.
    """
    across = np.abs(forecast[..., :, None] - truth[..., None, :]).mean(axis=(-2, -1))
    return np.asarray(across - floor(forecast) - floor(truth))
