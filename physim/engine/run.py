"""A whole run of a program, and what is kept of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Singles
from physim.display import notebook
from physim.engine.backends.kernel.stepper import Stepper
from physim.engine.backends.machine import Runnable
from physim.engine.family import View
from physim.engine.state import State
from physim.errors import ExplodedError, PhysimError, StepError, quoted
from physim.host.processors import memory_limit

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
        return notebook.figure_of(self.dials, self.gauges, gauges, self._modes, self.mode_ticks)

    def film(self, view: View | None = None, fps: int = 25) -> Any:
        """A video of the frames, which plays in a notebook."""
        return notebook.film_of(self.frames, self.field_names, view or self.view, fps)

    def to_frame(self) -> Any:
        """A pandas table with a row for each tick."""
        tables = {"dial": self.dials, "gauge": self.gauges, "device": self.apparatus}
        return notebook.frame_of(tables, self._modes, self.mode_ticks)

    @property
    def _modes(self) -> dict[str, Singles]:
        return dict(zip(self.mode_names, self.modes.T, strict=True))


def record_run(
    world: Runnable, state: State, dials: Singles, mode_stride: int | None, frame_stride: int | None
) -> Run:
    ticks = len(dials)
    mode_ticks, frame_ticks = (
        np.arange(0, ticks + 1, stride) if stride else np.zeros(0, np.int64)
        for stride in (mode_stride, frame_stride)
    )
    gauges = np.empty((ticks, len(world.wiring.gauges)), np.float32)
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

    stepper = Stepper(world, state)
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
    check_finite(world, stepper, state, dials)
    samples = modes, mode_ticks, frames, frame_ticks
    names = world.mode_names if mode_stride else (), world.plan.fields
    # Views may take a trial run to work out, so only a run with frames asks for one.
    view = world.family.views[0] if frame_stride else None
    return Run(dials, gauges, apparatus, stepper.state(), *samples, *names, view)


def record_tail(world: Runnable, state: State, dials: Singles, keep: int) -> tuple[Singles, State]:
    """The last `keep` readings, and the state after them. No earlier tick reads the gauges."""
    stepper, unread = Stepper(world, state), max(len(dials) - keep, 0)
    run_unread(stepper, dials[:unread])
    readings = stepper.advance(dials[unread:])
    check_finite(world, stepper, state, dials)
    return readings, stepper.state()


def run_unread(stepper: Stepper, dials: Singles) -> None:
    for first in range(0, len(dials), CHUNK_TICKS):
        stepper.fill(dials[first : first + CHUNK_TICKS])


def check_finite(world: Runnable, stepper: Stepper, start: State, dials: Singles) -> None:
    """The stepper has run these dials from this start."""
    try:
        stepper.check_finite()
    except StepError:
        raise
    except ExplodedError as error:
        raise ExplodedError(world.family.explain_explosion(world, start, dials) or error) from None


def check_size(
    world: Runnable,
    ticks: int,
    runs: int,
    mode_stride: int | None = None,
    frame_stride: int | None = None,
) -> None:
    """Refuses runs whose tables would not fit in memory, before any time is spent on them."""
    samples = _samples("mode_stride", mode_stride, ticks)
    frames = _samples("frame_stride", frame_stride, ticks)
    frame_bytes = 4 * frames * len(world.plan.fields) * world.side**2
    if frame_bytes > MAX_FRAME_BYTES:
        raise PhysimError(f"frame_stride: {frames:,} frames are over the limit of 4 GiB")
    mode_bytes = samples and samples * (4 * len(world.mode_names) + 8)
    dials, gauges = len(world.wiring.dials), len(world.wiring.gauges)
    output_bytes = 4 * ticks * (gauges + len(world.wiring.devices)) + mode_bytes + frame_bytes
    needed = 4 * ticks * dials + runs * output_bytes
    if needed > _SURE_TO_FIT and not _fits(needed):
        raise PhysimError(
            f"program: {ticks:,} ticks of {dials} dials and {gauges} gauges"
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
