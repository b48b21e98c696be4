"""Puts dials and gauges on a composition, so that every mechanism can be pushed and seen."""

from dataclasses import dataclass

import numpy as np

from physim.arrays import Floats
from physim.engine.geometry import scatter
from physim.generator.composed import ComposedLevel
from physim.generator.composition import Composition, Mechanism
from physim.generator.ports import PortDraw
from physim.schema.instance import DeviceDial, FieldDial, FixedGauge


@dataclass(frozen=True)
class ComposedPorts(PortDraw):
    level: ComposedLevel
    rng: np.random.Generator
    composition: Composition

    def ports(
        self, dials: int, gauges: int
    ) -> tuple[list[FieldDial | DeviceDial], list[FixedGauge]]:
        """Both are shuffled, so that a port's number tells nothing."""
        pushing = self._dials(dials - self.level.devices)
        reading = self._shuffled(self._gauges(pushing, gauges))
        devices = self._devices(reading, self.level.devices, self.composition.draft.rng)
        return self._shuffled([*pushing, *devices]), reading

    def _dials(self, count: int) -> list[FieldDial]:
        """One for each input. Those left over go mostly to a mechanism that travels."""
        inputs, mechanisms, rng = self.composition.inputs, self.composition.mechanisms, self.rng
        travelling = [name for each in mechanisms if each.travels for name in each.inputs]
        spare = np.resize(rng.permutation(travelling * 3 + inputs), count - len(inputs)).tolist()
        centres = scatter(self.level.side, count, rng)
        for mechanism in mechanisms:
            # Inputs that must meet in one cell share a site.
            own = [inputs.index(name) for name in mechanism.inputs]
            centres[own[1:]] = centres[own[0]] + rng.uniform(-1, 1, (len(own) - 1, 2))
        return [
            self._dial(name, centre, self.level.dial_radius)
            for name, centre in zip(inputs + spare, centres, strict=True)
        ]

    def _gauges(self, dials: list[FieldDial], count: int) -> list[FixedGauge]:
        """First one for each sensed field alone, then mixtures, and then the dead ones."""
        level, rng, hidden = self.level, self.rng, self._hidden()
        owners = {name: each for each in self.composition.mechanisms for name in each.fields}
        sensed = [name for name in owners if name not in hidden]
        live = count - int(rng.integers(min(level.most_dead_gauges, count - len(sensed)) + 1))
        travelling = [name for name in sensed if owners[name].travels]
        extra = np.resize(rng.permutation(sensed + travelling), live - len(sensed)).tolist()
        gauges = []
        for number, spot in enumerate(scatter(level.side, count, rng)):
            senses: dict[str, float] = {}
            if number < live:
                name = [*sensed, *extra][number]
                senses[name], is_extra = 1.0, number >= len(sensed)
                spot = self._site(owners[name], dials, spot, is_extra)
                home = owners[name].part.region
                others = [n for n in sensed if n != name and owners[n].part.region == home]
                if is_extra and others and rng.random() < 0.5:
                    weight = self._sign() * self._drawn(0.2, 0.6)
                    senses[self.composition.draft.choose(*others)] = weight
            gauges.append(self._gauge(senses, spot))
        return gauges

    def _hidden(self) -> list[str]:
        """Inner fields by choice, or else outputs that show through a coupling. Never a cue."""
        mechanisms = self.composition.mechanisms
        # Feedback must be able to see where a start stands.
        memory = next(each for each in mechanisms if each.kind.remembers and each.is_awake)
        others = [each for each in mechanisms if each is not memory]
        inner = [name for each in others for name in each.part.fields[1:]]
        sources = {coupling.source for coupling in self.composition.couplings}
        pool = inner or [m.fields[0] for m in others if m.name in sources] or memory.fields[-1:]
        return [str(name) for name in self.rng.permutation(pool)[: self.level.hidden]]

    def _site(
        self, owner: Mechanism, dials: list[FieldDial], anywhere: Floats, may_roam: bool
    ) -> Floats:
        """Inside the mechanism's region, or else under its first dial."""
        if owner.part.region is not None:
            width = self.level.side / self.composition.regions
            return np.array([anywhere[0], (owner.part.region + 0.5) * width - 0.5])
        if may_roam and (owner.travels or self.rng.random() < 0.6):
            return anywhere
        centre = next(dial.centre for dial in dials if dial.input == next(iter(owner.inputs)))
        return np.asarray(centre + self.rng.uniform(-1.5, 1.5, 2))
