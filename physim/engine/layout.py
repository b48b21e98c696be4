"""What a family draws for each world beside its parameters: maps, clocks, regions and sites."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats


@dataclass(frozen=True)
class Clock:
    """On while (tick + phase) modulo period is under `width`. Each start jitters the phase."""

    period: float
    width: float
    phase: float = 0.0
    jitter: float = 0.0


@dataclass(frozen=True, eq=False)
class Layout:
    """The part of a world's laws that is not a preset's parameter."""

    maps: Mapping[str, Floats] = field(default_factory=dict)
    clocks: Mapping[str, Clock] = field(default_factory=dict)
    constants: Mapping[str, float] = field(default_factory=dict)
    regions: NDArray[np.intp] | None = None
    sites: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    """Where the objects are. Some dials and gauges are put there."""
    lookouts: Floats | None = None
    """Where those gauges go instead, if the sites are not the best place to watch."""
    heading: tuple[float, float] | None = None
    """The unit direction in which objects travel, if they do. A stage runs along it."""

    def partition(self, scope: str, side: int) -> NDArray[np.intp]:
        """Each cell's group, for means over its "region" or the whole "lattice"."""
        if scope == "region" and self.regions is not None:
            return self.regions
        return np.zeros((side, side), np.intp)
