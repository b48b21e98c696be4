"""A mechanism that sleeps until two pushes together have raised its cue, a field of its own."""

from collections.abc import Iterable

import numpy as np

from physim.generator.candidates import Candidate
from physim.generator.composition import Mechanism, Role, Way
from physim.generator.draft import Part
from physim.generator.draw import Draw, Rejected
from physim.generator.kinds import Kind


def write_dormant(kind: Kind, part: Part, cue: str, pushes: Iterable[str], strength: str) -> str:
    """Either of two pushes raises the cue part of the way. It takes both to cross over.

    `strength` multiplies the signal that then reaches the kind. The control makes it 0, and so
    never wakes the mechanism, but leaves its own terms alone.
    """
    part.on, part.dormant = "1", True
    stirs = " + ".join(
        f"{part.constant(f'weight_{name}', 0.5, 0.62)} * max({push}, 0)"
        for name, push in zip("ab", pushes, strict=True)
    )
    part.evolve(cue, "precursor", f"{stirs} - {cue}", part.time(cue, 70, 190))
    form = part.choose("logistic", "Hill", "threshold")
    awake = part.sigmoid("awake", f"8 * ({cue} - {part.constant('waking', 0.64, 0.74)})", form)
    part.signals = [part.define("signal", f"{strength} * {awake}")]
    return f"{kind.write(part)} It is dormant until two inputs together have raised {cue}."


class Dormant(Mechanism):
    rank = 3
    own_fields = 1
    is_awake = False
    rests_at_zero = True
    stray_chance = 0.2

    @classmethod
    def objection(cls, kind: Kind, roles: tuple[Role, ...]) -> str | None:
        return None if kind.can_be_dormant else f"{kind.name} cannot be dormant"

    def write(self) -> None:
        self.shown_by = ("law",)
        pushes = (self.push(self.part.choose(1, 1, -1)) for _ in range(2))
        self.description = write_dormant(self.kind, self.part, self.fields[-1], pushes, self.name)

    def ways_to(self, target: Mechanism) -> tuple[Way, ...]:
        return ("drives",)

    def check(self, draw: Draw) -> None:
        """Casual pushing seldom wakes it, but often moves a gauge on its cue."""
        world, criteria, recipes = draw.world, draw.criteria, draw.preset.contracts.programs
        cue = [list(gauge.mixture) for gauge in world.wiring.gauges].index(self.fields[-1:])
        true, control = draw.starts("scout", 1), draw.starts("scout", 1, without=self.name)
        rng, woken, cued = world.stream("casual", self.name), 0, 0
        for number in range(criteria.casual_programs):
            blind = rng.choice([-1.0, 1.0], world.dials)
            dials = Candidate.drawn(recipes[number % len(recipes)], blind, rng).dials
            readings = true.play(dials)[0]
            if np.abs(readings - control.play(dials)[0]).max() > criteria.visible:
                woken += 1
            else:
                blocks = readings[: len(readings) // 20 * 20, cue].reshape(-1, 20)
                cued += np.ptp(blocks.mean(axis=1)) > criteria.visible
            if woken > criteria.most_woken * criteria.casual_programs:
                raise Rejected(f"casual pushing wakes the {self.name}")
        if cued < criteria.least_cued * criteria.casual_programs:
            raise Rejected(f"the dormant {self.name} gives no cue")
