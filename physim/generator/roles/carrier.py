"""A mechanism that carries a push across the lattice, to all the others."""

import numpy as np

from physim.engine.geometry import distances
from physim.generator.composition import Mechanism, Way
from physim.generator.draw import Draw, Rejected


class Carrier(Mechanism):
    rank = 0
    is_scarce = travels = rests_at_zero = True

    def ways_from(self, source: Mechanism) -> tuple[Way, ...]:
        return "gates", "paces"

    def check(self, draw: Draw) -> None:
        """A push on one patch is felt well beyond it."""
        world = draw.world
        number, dial = next(p for p in enumerate(world.wiring.dials) if p[1].drive in self.inputs)
        dials = np.zeros((400, world.dials), np.float32)
        dials[:200, number] = dial.sign
        frames = world.run(world.start("scout/0"), dials, frame_stride=20).frames
        output = world.named(frames)[self.fields[0]]
        centre = np.unravel_index(np.abs(dial.footprint).argmax(), dial.footprint.shape)
        is_far = distances(world.side, centre) > world.side / 3
        if np.ptp(output[:, is_far], axis=0).max() < 2 * draw.criteria.visible:
            raise Rejected(f"the {self.name} does not travel")
