"""When a mechanism counts as explored: the agent's own experiments were enough to show it.

They are played again in its control, from the same starts and with the same noise. The mechanism
shows where the readings differ, and where that difference is not the one that rest gives anyway.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Singles
from physim.engine.backends.kernel.stepper import Stepper
from physim.engine.ensemble import fresh_start
from physim.engine.world import World
from physim.errors import ExplodedError
from physim.evaluator.lab.session import Stretch

BLOCK_TICKS = 20
VISIBLE = 3.0
"""The least root mean square of a difference over one block, in units of the gauge's noise."""
_CHUNK_TICKS = 10 * BLOCK_TICKS
_LEAST_NOISE = 1e-4
Flags = NDArray[np.bool_]


def explored_at(
    world: World, mechanisms: Iterable[str], stretches: Iterable[Stretch]
) -> dict[str, int | None]:
    """The tick by which each first showed, counted through all the experiments, or None."""
    ticks: dict[str, int | None] = dict.fromkeys(mechanisms)
    if not ticks:
        return ticks
    world, elapsed = world.unguarded(), 0
    hidden = {name: world.altered(**{name: 0}) for name in ticks}
    for stretch in stretches:
        comparison = _Comparison(world, stretch)
        if (first := comparison.first_response()) is not None:
            for name, control in list(hidden.items()):
                if (block := comparison.first_shown(control, first)) is not None:
                    ticks[name] = elapsed + min(block + BLOCK_TICKS, len(stretch.dials))
                    del hidden[name]
        if not hidden:
            break
        elapsed += len(stretch.dials)
    return ticks


class _Replay:
    """Dials that are played only as far as their readings are asked for."""

    def __init__(self, stepper: Stepper, dials: Singles, gauges: int) -> None:
        self._stepper, self._dials, self._played = stepper, dials, 0
        self._gauges = np.empty((len(dials), gauges), np.float32)

    def __getitem__(self, ticks: slice) -> Singles:
        if len(dials := self._dials[self._played : ticks.stop]):
            self._stepper.fill(dials, self._gauges[self._played : ticks.stop])
            self._played += len(dials)
        return self._gauges[ticks]


class _Comparison:
    """One stretch of experiments, against rest and against controls. A block is its first tick."""

    def __init__(self, world: World, stretch: Stretch) -> None:
        self._stretch = stretch
        self._noise = np.array([max(gauge.noise, _LEAST_NOISE) for gauge in world.wiring.gauges])
        # A dial that works a gauge pushes nothing, so it is turned at rest too.
        is_device = [dial.device is not None for dial in world.wiring.dials]
        self._rest = world.dial_table(stretch.dials * is_device)
        self._at_rest = self._replays(world)[1]

    def first_response(self) -> int | None:
        """Until the readings leave those of rest, the agent has seen nothing of any mechanism."""
        if (self._rest == self._stretch.dials).all():
            return None
        gauges = self._stretch.gauges
        return self._first(0, lambda ticks: self._is_visible(gauges[ticks] - self._at_rest[ticks]))

    def first_shown(self, control: World, first: int) -> int | None:
        try:
            pushed, resting = self._replays(control)
        except ExplodedError:
            return None  # The control cannot settle from this start, so nothing can be compared.

        def shows(ticks: slice) -> Flags:
            gap = self._stretch.gauges[ticks] - pushed[ticks]
            if (found := self._is_visible(gap)).any():
                found &= self._is_visible(gap - (self._at_rest[ticks] - resting[ticks]))
            return found

        return self._first(first, shows)

    def _replays(self, world: World) -> tuple[_Replay, _Replay]:
        """Under the agent's dials, and at rest."""
        stepper = world.stepper(fresh_start(world, self._stretch.start).state)
        pushed = _Replay(stepper.fork(), self._stretch.dials, world.gauges)
        return pushed, _Replay(stepper, self._rest, world.gauges)

    def _first(self, first: int, test: Callable[[slice], Flags]) -> int | None:
        for tick in range(first, len(self._rest), _CHUNK_TICKS):
            with np.errstate(all="ignore"):
                blocks = test(slice(tick, tick + _CHUNK_TICKS)).any(axis=1)
            if blocks.any():
                return tick + BLOCK_TICKS * int(blocks.argmax())
        return None

    def _is_visible(self, gaps: Singles) -> Flags:
        """Shaped (blocks, gauges). A control that has overflowed is visibly not the world."""
        squares = np.add.reduceat(gaps**2, np.arange(0, len(gaps), BLOCK_TICKS))
        return np.asarray(~(squares <= BLOCK_TICKS * (VISIBLE * self._noise) ** 2))
