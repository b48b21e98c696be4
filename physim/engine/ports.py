"""The wiring of a world: what each dial pushes, and what each gauge reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from physim.arrays import Floats
from physim.engine.geometry import centroid, disc

DeviceKind = Literal["stage", "gain", "switch"]


@dataclass(frozen=True, eq=False)
class Dial:
    """Adds its setting times `footprint` to the input field `drive`, or else works a device."""

    footprint: Floats
    drive: str | None = None
    device: int | None = None

    @property
    def sign(self) -> float:
        """1 if turning it up adds input, -1 if that removes input, 0 for a device's dial."""
        return float(np.sign(self.footprint.sum()))

    @property
    def disc(self) -> tuple[float, float, float]:
        """The row, column and radius of a disc as large as the footprint is at half strength."""
        strength = np.abs(self.footprint)
        row, column = centroid(strength) % len(strength)
        return row, column, np.sqrt(np.count_nonzero(strength >= strength.max() / 2) / np.pi)


@dataclass(frozen=True)
class Gauge:
    """Reads gain × (the patch's mean of a mixture of fields) + offset + noise × a fresh draw.

    A dead gauge reads its offset and noise alone.
    """

    centre: tuple[float, float]
    radius: float
    mixture: Mapping[str, float]
    gain: float
    offset: float
    noise: float
    dead: bool = False

    def patch(self, side: int, shift: Floats | float = 0.0) -> Floats:
        """Weights that sum to 1 over the cells that it sees."""
        cells = disc(side, np.add(self.centre, shift), self.radius)
        return np.asarray(cells / cells.sum())

    def signal(self, fields: Mapping[str, Floats], patch: Floats) -> float:
        mixed = sum(weight * np.vdot(patch, fields[name]) for name, weight in self.mixture.items())
        return float(self.gain * mixed)


@dataclass(frozen=True)
class Device:
    """Apparatus on one gauge. Its setting stays in [0, 1], and moves by rate × dial each tick.

    A stage shifts the gauge by setting × `travel`. A gain multiplies its signal by twice the
    setting. A switch passes its signal while the setting is over a half.
    """

    kind: DeviceKind
    dial: int
    gauge: int
    rate: float
    rest: float
    travel: tuple[float, float] = (0.0, 0.0)

    @property
    def stops(self) -> Floats:
        """Shifts along a stage's track, about a cell apart. Between two, the reading is blended."""
        count = max(1, round(float(np.hypot(*self.travel))))
        return np.asarray(np.linspace(0, 1, count + 1)[:, None] * self.travel)


@dataclass(frozen=True, eq=False)
class Wiring:
    dials: tuple[Dial, ...]
    gauges: tuple[Gauge, ...]
    devices: tuple[Device, ...] = ()

    def device_on(self, gauge: int) -> int | None:
        return next((n for n, device in enumerate(self.devices) if device.gauge == gauge), None)
