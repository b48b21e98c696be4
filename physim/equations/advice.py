"""The keys to set, when a preset's steps do not follow its equations."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from physim.engine.state import State
from physim.engine.world import World
from physim.equations.linearising import sample_cells
from physim.equations.schema import MAX_SWEEPS
from physim.equations.system import System

OR_A_MAP = 'If these steps are the model itself, set equations.method = "map"'
_SHORTEST_RIPPLES = np.pi * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


def pushes(world: World, levels: Iterable[float]) -> list[Mapping[str, Any]]:
    """The inputs when every dial pushes the same way, at each level."""
    most: dict[str, Any] = {}
    for dial in world.wiring.dials:
        if dial.drive:
            most[dial.drive] = most.get(dial.drive, 0) + abs(dial.footprint)
    return [{name: level * plane for name, plane in most.items()} for level in levels]


def stiffness(system: System, world: World, state: State, is_together: bool = False) -> float:
    """The fastest change in one step, in this state or at rest near it, whatever the dials do.

    Fields that move together have no substeps of their own.
    """
    fastest = 0.0
    for cells in sample_cells(system, world, state, pushes(world, (0, -1, 1))):
        for each in (cells.state, cells.equilibria()):
            slopes = cells.jacobians(each, _SHORTEST_RIPPLES, is_staggered=True)
            steps = system.stepping.dt if is_together else cells.steps[:, None]
            fastest = max(fastest, abs(np.linalg.eigvals(slopes * steps)).max())
    return float(fastest)


def shorter_steps(system: System, least: float) -> str:
    """Steps at least so many times shorter, in a tick of the same length if that is allowed."""
    stepping, split = system.stepping, next(n for n in _round_numbers() if n >= least - 1e-3)
    substeps = min(stepping.substeps * split, MAX_SWEEPS // system.most_own_substeps)
    keys = f"equations.dt = {stepping.dt / split:.10g} and equations.substeps = {substeps}"
    return keys if substeps == stepping.substeps * split else f"{keys} (a shorter tick)"


def field_key_at(system: System, world: World, name: str, row: int, column: int) -> str:
    region = world.partition("region")[row, column]
    rules = (key for key, rule in system.tables.rules.items() if region in rule.regions)
    return f"fields.{name}" if name in system.rates else f"rules.{next(rules)}.fields.{name}"


def when(world: World, tick: int) -> str:
    return f"tick {tick}" if tick > 0 else f"tick {tick + world.settle} of settling"


def _round_numbers() -> Iterator[int]:
    """Dividing a decimal by one of these leaves a short decimal."""
    for power in itertools.count():
        yield from (digit * 10**power for digit in (2, 4, 5, 8, 10))
