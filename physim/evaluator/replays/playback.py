"""What a world did during an agent's experiments, played again from the transcript."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Singles
from physim.display.film import Frames
from physim.engine.ensemble import fresh_start
from physim.engine.family import View
from physim.engine.filming import filmed_views
from physim.engine.world import World
from physim.errors import PhysimError
from physim.evaluator.transcript import Entry, unpack_dials
from physim.host.files import replacing
from physim.interface.observe import parse_observe
from physim.interface.program import parse_program

FORMAT = 1
MAX_READINGS = 50_000_000
MAX_FRAMES = 1200
_MODE_SAMPLES = (500, 5000)
_MODE_BATCH = 64


class ReadingsDiffer(PhysimError):
    """The world does not give the readings that a transcript recorded."""


@dataclass(frozen=True, eq=False)
class Playback:
    """All the experiments end to end. Its clock counts their ticks, so a reset takes no time."""

    world: World
    dials: Singles
    gauges: Singles
    apparatus: Singles
    modes: Singles
    mode_stride: int
    views: Sequence[View]
    pictures: Frames
    """Those views side by side, before the first tick and after every `frame_stride`."""
    frame_stride: int
    experiment_ticks: list[int]
    reset_ticks: list[int]

    def save(self, path: Path) -> None:
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(
                file,
                format=FORMAT,
                world=self.world.id,
                world_version=self.world.version,
                seed=self.world.seed,
                dials=self.dials,
                gauges=self.gauges,
                apparatus=self.apparatus,
                modes=self.modes,
                mode_ticks=self.mode_stride * np.arange(len(self.modes)),
                mode_names=self.world.mode_names,
                experiment_ticks=np.array(self.experiment_ticks, np.int64),
                reset_ticks=np.array(self.reset_ticks, np.int64),
            )


def play_back(
    world: World,
    entries: Sequence[Entry],
    budget: int,
    frames: int = MAX_FRAMES,
    tiled: bool = False,
) -> Playback:
    rows = [_dials_of(entry, world, budget) for entry in entries]
    ticks = np.cumsum([0, *map(len, rows)]).tolist()
    if ticks[-1] * world.gauges > MAX_READINGS:
        raise PhysimError(
            f"the episode has {ticks[-1] * world.gauges:,} readings, "
            f"and at most {MAX_READINGS:,} can be played back"
        )
    ops = [(entry.request or {}).get("op") for entry in entries]
    resets = [tick for tick, op in zip(ticks, ops, strict=False) if op == "reset"]
    dials = np.concatenate([np.zeros((0, world.dials), np.float32), *rows])
    sparsest, densest = (-(-len(dials) // count) for count in _MODE_SAMPLES)
    mode_stride = max(1, densest, min(sparsest, world.family.mode_stride))
    frame_stride = max(1, -(-len(dials) // frames))
    modes, views = _ModeSamples(world), filmed_views(world, tiled)
    pictures = Frames(views)

    def sample(tick: int, fields: Singles) -> None:
        if tick % mode_stride == 0:
            modes.add(fields)
        if tick % frame_stride == 0:
            pictures.add(world.named(fields))

    stops = {tick for stride in (mode_stride, frame_stride) for tick in range(0, ticks[-1], stride)}
    gauges, apparatus = _run(world, dials, resets, stops, sample)
    for number, (entry, (start, end)) in enumerate(zip(entries, pairwise(ticks), strict=True), 1):
        if entry.request and end > start:
            observed = parse_observe(entry.request.get("observe"), world.gauges)
            if observed.report(gauges[start:end])["tail_mean"] != entry.reply.get("tail_mean"):
                raise ReadingsDiffer(f"entry {number}: the readings differ from the record")
    starts = [tick for tick, end in pairwise(ticks) if end > tick]
    return Playback(
        world,
        dials,
        gauges,
        apparatus,
        modes.table(),
        mode_stride,
        views,
        pictures,
        frame_stride,
        starts,
        resets,
    )


def _dials_of(entry: Entry, world: World, budget: int) -> Singles:
    if entry.request and entry.request.get("op") == "run":
        return world.dial_table(
            parse_program(entry.request["program"], world.dials, budget).expand()
        )
    if entry.dials:
        return unpack_dials(entry.dials, world.dials, budget)
    return np.zeros((0, world.dials), np.float32)


def _run(
    world: World,
    dials: Singles,
    resets: list[int],
    stops: set[int],
    sample: Callable[[int, Singles], None],
) -> tuple[Singles, Singles]:
    """The gauges and the apparatus. The lattice is sampled at each stop, after any reset there."""
    gauges = np.empty((len(dials), world.gauges), np.float32)
    apparatus = np.empty((len(dials), len(world.wiring.devices)), np.float32)
    start_numbers = {0: 0} | {tick: number for number, tick in enumerate(resets, 1)}
    cuts = sorted({*stops, *start_numbers, len(dials)})
    for tick, end in pairwise([*cuts, len(dials)]):
        if tick in start_numbers:
            state = fresh_start(world, f"explore/{start_numbers[tick]}").state
        sample(tick, state.fields)
        run = world.run(state, dials[tick:end])
        state, gauges[tick:end], apparatus[tick:end] = run.state, run.gauges, run.apparatus
    return gauges, apparatus


class _ModeSamples:
    """Modes are cheap to measure in batches, and all the lattices would not fit in memory."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._waiting: list[Singles] = []
        self._measured: list[NDArray[np.float32]] = []

    def add(self, fields: Singles) -> None:
        if len(self._waiting) == _MODE_BATCH:
            self._measured.append(self._world.modes(np.stack(self._waiting)))
            self._waiting = []
        self._waiting.append(fields)

    def table(self) -> Singles:
        last = self._world.modes(np.stack(self._waiting))
        return np.concatenate([*self._measured, last]).astype(np.float32)
