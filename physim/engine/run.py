"""A whole run of a program, and what is kept of it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from physim.engine.backends.kernel.stepper import Stepper
from physim.engine.family import View
from physim.engine.geometry import Singles
from physim.engine.state import State
from physim.errors import ExplodedError, PhysimError, quoted
from physim.processors import memory_limit

if TYPE_CHECKING:
    from physim.engine.world import World

# Compiled code cannot be interrupted, and snapshots should stay in the processor's cache.
CHUNK_TICKS = 4096
CHUNK_BYTES = 2**20
MAX_FRAME_BYTES = 4 * 2**30
_SURE_TO_FIT = 2**26


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Row t of `dials` is applied in tick t; row t of `gauges` and `apparatus` is read after it.

    Modes and frames are sampled before the first tick, and after every stride.
    """

    dials: Singles
    gauges: Singles
    apparatus: Singles
    state: State
    modes: Singles
    mode_ticks: NDArray[np.int64]
    frames: Singles
    frame_ticks: NDArray[np.int64]
    mode_names: tuple[str, ...]
    field_names: tuple[str, ...]
    view: View | None
    """How its frames are filmed, unless the caller chooses."""

    def __repr__(self) -> str:
        (ticks, dials), gauges = self.dials.shape, self.gauges.shape[1]
        counts = f"dials={dials}, gauges={gauges}, modes={len(self.mode_names)}"
        return f"Run(ticks={ticks}, {counts}, frames={len(self.frames)})"

    def plot(self, gauges: Iterable[int] | int | None = None) -> Any:
        """A Plotly figure of the dials, any modes, and these gauges or those that vary most."""
        from physim.display.runs import figure_of

        return figure_of(self, gauges)

    def film(self, view: View | None = None, fps: int = 25) -> Any:
        """A video of the frames, which plays in a notebook."""
        from physim.display.runs import film_of

        return film_of(self, view, fps)

    def to_frame(self) -> Any:
        """A pandas table with a row for each tick."""
        from physim.display.runs import frame_of

        return frame_of(self)


def record_run(
    world: World, state: State, dials: Singles, mode_stride: int | None, frame_stride: int | None
) -> Run:
    ticks = len(dials)
    mode_ticks, frame_ticks = (
        np.arange(0, ticks + 1, stride) if stride else np.zeros(0, np.int64)
        for stride in (mode_stride, frame_stride)
    )
    gauges = np.empty((ticks, world.gauges), np.float32)
    apparatus = np.empty((ticks, len(state.apparatus)), np.float32)
    modes = np.empty((len(mode_ticks), len(world.mode_names) if mode_stride else 0), np.float32)
    frames = np.empty((len(frame_ticks), *state.fields.shape), np.float32)
    stride = math.gcd(mode_stride or 0, frame_stride or 0)

    def keep(snapshots: Singles, first_tick: int) -> None:
        taken_at = first_tick + stride * np.arange(len(snapshots))
        if mode_stride and (due := taken_at % mode_stride == 0).any():
            chosen = snapshots if due.all() else snapshots[due]
            modes[taken_at[due] // mode_stride] = world.modes(chosen)
        if frame_stride:
            due = taken_at % frame_stride == 0
            frames[taken_at[due] // frame_stride] = snapshots[due]

    stepper = world.stepper(state)
    keep(state.fields[None], 0)
    chunk = CHUNK_TICKS
    if stride:
        chunk = stride * max(1, min(CHUNK_BYTES // state.fields.nbytes, CHUNK_TICKS // stride))
    for first in range(0, ticks, chunk):
        rows = slice(first, first + chunk)
        if stride:
            keep(stepper.film(dials[rows], gauges[rows], apparatus[rows], stride), first + stride)
        else:
            stepper.fill(dials[rows], gauges[rows], apparatus[rows])
    end = _end(world, stepper, state, dials)
    samples = modes, mode_ticks, frames, frame_ticks
    names = world.mode_names if mode_stride else (), world.field_names
    # Views may take a trial run to work out, so only a run with frames asks for one.
    view = world.family.views[0] if frame_stride else None
    return Run(dials, gauges, apparatus, end, *samples, *names, view)


def record_tail(world: World, state: State, dials: Singles, keep: int) -> tuple[Singles, State]:
    """The last `keep` readings, and the state after them. No earlier tick reads the gauges."""
    stepper, unread = world.stepper(state), dials[: max(len(dials) - keep, 0)]
    for first in range(0, len(unread), CHUNK_TICKS):
        stepper.fill(unread[first : first + CHUNK_TICKS])
    return stepper.advance(dials[len(unread) :]), _end(world, stepper, state, dials)


def _end(world: World, stepper: Stepper, start: State, dials: Singles) -> State:
    try:
        return stepper.state()
    except ExplodedError as error:
        raise ExplodedError(world.family.explain_explosion(world, start, dials) or error) from None


def check_size(
    world: World, ticks: int, runs: int, mode_stride: int | None, frame_stride: int | None
) -> None:
    """Refuses runs whose tables would not fit in memory, before any time is spent on them."""
    samples = _samples("mode_stride", mode_stride, ticks)
    frames = _samples("frame_stride", frame_stride, ticks)
    frame_bytes = 4 * frames * len(world.field_names) * world.side**2
    if frame_bytes > MAX_FRAME_BYTES:
        raise PhysimError(f"frame_stride: {frames:,} frames are over the limit of 4 GiB")
    mode_bytes = samples and samples * (4 * len(world.mode_names) + 8)
    output_bytes = 4 * ticks * (world.gauges + len(world.wiring.devices)) + mode_bytes + frame_bytes
    needed = 4 * ticks * world.dials + runs * output_bytes
    if needed > _SURE_TO_FIT and not _fits(needed):
        raise PhysimError(
            f"program: {ticks:,} ticks of {world.dials} dials and {world.gauges} gauges"
            + (f" from {runs:,} starts" if runs > 1 else "")
            + f" need {needed / 2**30:,.1f} GiB of memory, which this process cannot have. "
            "Run fewer ticks at a time."
        )


def _fits(size: int) -> bool:
    try:
        np.empty(size, np.uint8)  # Untouched, so free of cost, but a cap on addresses refuses it.
    except MemoryError:
        return False
    return size < memory_limit()


def _samples(name: str, stride: int | None, ticks: int) -> int:
    if stride is None:
        return 0
    if not isinstance(stride, int | np.integer) or not 1 <= stride < 2**31:
        raise PhysimError(f"{name}: must be a whole number of ticks from 1, not {quoted(stride)}")
    return ticks // int(stride) + 1
