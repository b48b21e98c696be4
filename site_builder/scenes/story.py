"""One run of a world's story, from both sides: the film, the modes, the dials and gauges."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from physim.arrays import Singles
from physim.display.film import paint, paint_tiles
from physim.engine.family import View
from physim.engine.filming import filmed_views
from physim.engine.run import Run
from physim.engine.world import World
from physim.laws import law_of
from physim.laws.captions import check_captions
from physim.laws.law import program_of
from physim.presets import Preset, draw_world
from site_builder.media import Media, Pixels
from site_builder.scenes import charts, lattice, traces
from site_builder.scenes.wiring import describe_wiring

FILM_FRAMES = 480
FILM_FPS = 24
SNAPSHOTS = 6


def record_story(media: Media, preset: Preset) -> dict[str, Any]:
    world = draw_world(preset, preset.showcase_seed, salt="")
    story = law_of(preset).story(world)
    check_captions(world, story)
    lengths = [len(world.expand(phase.program)) for phase in story]
    ends = np.cumsum(lengths).tolist()
    phases = [
        {"caption": phase.caption, "start": end - length, "end": end}
        for phase, length, end in zip(story, lengths, ends, strict=True)
    ]
    program = program_of(story)
    stride = math.ceil(ends[-1] / FILM_FRAMES)
    run = world.run(world.start(0), program, mode_stride=stride, frame_stride=stride)
    views = filmed_views(world, tiled=bool(preset.instance))
    pictures = [paint_tiles(views, world.named(fields)) for fields in run.frames]
    bands = [(phase["start"], phase["end"], str(n)) for n, phase in enumerate(phases, 1)]
    # A preset names its main mechanism first, and its summary is about that one.
    poster_ticks = ends[0] if preset.mechanisms and not preset.instance else ends[-1]
    early = run.frames[: poster_ticks // stride + 1]
    film = _film(media, run, pictures, stride, _most_patterned(world, views, early))
    return {
        "ticks": ends[-1],
        "phases": phases,
        "program": media.data("story.json", program),
        "film": film | lattice.describe_tiles(views, world.side),
        "snapshots": _snapshots(media, world, run, pictures, ends),
        "modes": charts.mode_figures(media, world, run, bands),
        "traces": traces.describe_traces(media, run, bands, _moved_gauges(world, run), stride),
        "wiring": describe_wiring(media, world),
        "fields": world.field_names,
        "parameters": [
            {
                "name": name,
                "value": f"{value:.4g}",
                "meaning": world.family.parameters[name].meaning,
            }
            for name, value in world.parameters.items()
        ],
    }


def _most_patterned(world: World, views: Sequence[View], frames: Singles) -> int:
    """Each view is judged alone, since tiles that are blank but unlike show no pattern."""
    spreads = [
        sum(paint(view, world.named(fields))[::2, ::2].std(axis=(0, 1)).sum() for view in views)
        for fields in frames
    ]
    return int(np.argmax(spreads))


def _film(
    media: Media, run: Run, frames: list[Pixels], stride: int, richest: int
) -> dict[str, Any]:
    settings = run.apparatus[np.maximum(run.frame_ticks - 1, 0)].astype(float)
    return {
        "src": media.film("film.mp4", frames, FILM_FPS),
        "poster": media.lattice("poster.png", frames[richest]),
        "card": media.picture("card.jpg", lattice.share_card(frames[richest], run.gauges)),
        "poster_tick": run.frame_ticks[richest],
        "stride": stride,
        "fps": FILM_FPS,
        "frames": len(frames),
        "apparatus": settings.T.round(3),
    }


def _snapshots(
    media: Media, world: World, run: Run, pictures: list[Pixels], ends: list[int]
) -> dict[str, Any]:
    """Every view of the lattice, at the moments that tell most."""
    last_frames = (np.searchsorted(run.frame_ticks, ends, side="right") - 1).tolist()
    frames = _unlike_frames(pictures, last_frames)
    if _moved_gauges(world, run):  # Then the story is about the apparatus, and not the lattice.
        frames = sorted({0, *last_frames[: SNAPSHOTS - 1]})
    rows = []
    for row, view in enumerate(world.family.views):
        painted = (paint(view, world.named(run.frames[frame])) for frame in frames)
        files = [media.lattice(f"view{row}-{n}.png", rgb) for n, rgb in enumerate(painted)]
        rows.append({"view": lattice.describe_view(view), "pictures": files})
    moments = [
        {"name": _moment(n, last_frames), "tick": tick, "stages": _stages(world, run, tick)}
        for n, tick in zip(frames, run.frame_ticks[frames], strict=True)
    ]
    return {"rows": rows, "moments": moments}


def _unlike_frames(pictures: list[Pixels], last_frames: list[int]) -> list[int]:
    """The first frame, then always the one least like those chosen. A phase's end counts more."""
    step = max(1, len(pictures[0]) // 32)
    flat = np.array([picture[::step, ::step].ravel() for picture in pictures], np.float32)
    weights = np.where(np.isin(np.arange(len(flat)), last_frames), 2.5, 1)
    chosen, gaps = [0], np.full(len(flat), np.inf)
    for _ in range(SNAPSHOTS - 1):
        gaps = np.minimum(gaps, np.linalg.norm(flat - flat[chosen[-1]], axis=1))
        chosen.append(int((gaps * weights).argmax()))
    return sorted(set(chosen))


def _moment(frame: int, last_frames: list[int]) -> str:
    phase = int(np.searchsorted(last_frames, frame)) + 1
    if frame == 0:
        return "Start"
    return f"End of phase {phase}" if frame in last_frames else f"In phase {phase}"


def _stages(world: World, run: Run, tick: int) -> list[dict[str, float]]:
    """Where each gauge that rides a stage is at this tick."""
    stages = []
    for device, setting in zip(world.wiring.devices, run.apparatus[max(tick - 1, 0)], strict=True):
        if device.kind == "stage":
            gauge = world.wiring.gauges[device.gauge]
            place = (gauge.centre + setting * np.array(device.travel) + 0.5) % world.side
            row, column = place.round(2)
            stages.append({"row": row, "column": column, "radius": round(gauge.radius, 2)})
    return stages


def _moved_gauges(world: World, run: Run) -> list[int]:
    """Gauges whose apparatus the story works. Its captions speak of these."""
    devices = zip(world.wiring.devices, np.ptp(run.apparatus, axis=0), strict=True)
    return [device.gauge for device, moved in devices if moved]
