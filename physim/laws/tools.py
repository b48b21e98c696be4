"""Small steps that many experiments share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats
from physim.engine.run import Run
from physim.engine.world import World
from physim.interface.program import Segment, hold


def pushing(world: World, level: float, dials: Iterable[int] | None = None) -> Floats:
    """A setting that gives input of one sign through the chosen dials, however they are wired."""
    chosen = list(range(world.dials) if dials is None else dials)
    setting = np.zeros(world.dials)
    setting[chosen] = [level * world.wiring.dials[dial].sign for dial in chosen]
    return setting


def push(world: World, ticks: int, level: float, dials: Iterable[int] | None = None) -> Segment:
    return hold(ticks, pushing(world, level, dials))


def rest(world: World, ticks: int) -> Segment:
    return hold(ticks, np.zeros(world.dials))


def dial_over_site(world: World, drive: str, site: int = 0) -> list[int]:
    """The one dial of this drive that reaches the site most strongly."""
    row, column = np.round(world.layout.sites[site]).astype(int) % world.side
    dials = world.wiring.dials
    reach = [abs(dial.footprint[row, column]) * (dial.drive == drive) for dial in dials]
    return [int(np.argmax(reach))]


def mode(run: Run, name: str) -> NDArray[Any]:
    return run.modes[:, run.mode_names.index(name)]


def mode_group(run: Run, group: str) -> NDArray[Any]:
    """Samples by the modes of one group."""
    return run.modes[:, [name.startswith(f"{group}: ") for name in run.mode_names]]


def upward_crossings(x: NDArray[Any], y: NDArray[Any], level: float = 0.0) -> Floats:
    """Each x at which y rises through the level, between samples."""
    before = np.flatnonzero((y[:-1] <= level) & (y[1:] > level))
    share = (level - y[before]) / (y[before + 1] - y[before])
    return np.asarray(x[before] + share * (x[before + 1] - x[before]), float)


def first_crossing(x: NDArray[Any], y: NDArray[Any], level: float = 0.0) -> float:
    """NaN if there is none, which fails every comparison."""
    return float(next(iter(upward_crossings(x, y, level)), np.nan))
