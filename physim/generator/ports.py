"""Draws the constants of dials, gauges and apparatus. A subclass says where they go."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from physim.arrays import Floats
from physim.generator.level import Level
from physim.schema.instance import DeviceDial, FieldDial, FixedGauge

Port = TypeVar("Port")


@dataclass(frozen=True)
class PortDraw:
    level: Level
    rng: np.random.Generator

    def _dial(self, input: str, centre: Floats, radii: tuple[float, float]) -> FieldDial:
        return FieldDial(
            input=input,
            centre=self._point(centre),
            radius=self._drawn(*radii),
            strength=self._sign() * self._drawn(*self.level.dial_strength),
        )

    def _gauge(
        self, senses: dict[str, float], centre: Floats, radius: float | None = None
    ) -> FixedGauge:
        rng, gain = self.rng, self._sign() * self._drawn(*self.level.gauge_gain)
        return FixedGauge(
            senses=senses,
            centre=self._point(centre),
            radius=radius or self._drawn(*self.level.gauge_radius),
            gain=gain,
            # A dead gauge reads as if its field stood somewhere in the usual range.
            offset=round(rng.uniform(-0.4, 0.4) + gain * ((not senses) * rng.random() - 0.4), 2),
            noise=round(rng.uniform(*self.level.gauge_noise), 3),
        )

    def _devices(
        self, gauges: list[FixedGauge], count: int, kinds_rng: np.random.Generator
    ) -> list[DeviceDial]:
        live = [number for number, gauge in enumerate(gauges) if gauge.senses]
        return [
            DeviceDial(
                device="gain" if kinds_rng.integers(3) < 2 else "switch",
                gauge=int(gauge),
                rate=round(self._sign() / self.rng.uniform(200, 500), 5),
            )
            for gauge in self.rng.choice(live, count, replace=False)
        ]

    def _shuffled(self, ports: list[Port]) -> list[Port]:
        return [ports[index] for index in self.rng.permutation(len(ports))]

    def _point(self, position: Floats) -> list[float]:
        return [round(float(value % self.level.side), 1) for value in position]

    def _drawn(self, low: float, high: float) -> float:
        return round(float(self.rng.uniform(low, high)), 2)

    def _sign(self) -> float:
        return -1.0 if self.rng.random() < self.level.inverted else 1.0
