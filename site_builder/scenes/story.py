"""One run of a world's story, from both sides: the film, the modes, the dials and gauges."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from physim.engine.run import Run
from physim.engine.world import MAX_TICKS, World
from physim.film import paint
from physim.interface.program import parse_program
from physim.laws import Phase, law_of
from physim.presets import Preset, draw_world
from site_builder.media import Media
from site_builder.scenes import charts, lattice, traces
from site_builder.scenes.wiring import describe_wiring

FILM_FRAMES = 480
FILM_FPS = 24
SNAPSHOTS = 6


def tell_story(media: Media, preset: Preset) -> dict[str, Any]:
    world = draw_world(preset, seed=preset.showcase_seed)
    story = law_of(preset).story(world)
    lengths = [parse_program(phase.program, world.dials, MAX_TICKS).ticks for phase in story]
    ends = np.cumsum(lengths).tolist()
    phases = [
        {"caption": phase.caption, "start": end - length, "end": end}
        for phase, length, end in zip(story, lengths, ends, strict=True)
    ]
    program = story_program(story)
    stride = math.ceil(ends[-1] / FILM_FRAMES)
    run = world.run(world.start(0), program, mode_stride=stride, frame_stride=stride)
    bands = [(phase["start"], phase["end"], str(n)) for n, phase in enumerate(phases, 1)]
    return {
        "ticks": ends[-1],
        "phases": phases,
        "program": media.data("story.json", program),
        "film": _film(media, world, run, stride),
        "snapshots": _snapshots(media, world, run, ends),
        "modes": charts.mode_figures(media, world, run, bands),
        "traces": traces.describe_traces(media, run, bands),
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


def story_program(story: Sequence[Phase]) -> list[Any]:
    return [segment for phase in story for segment in phase.program]


def _film(media: Media, world: World, run: Run, stride: int) -> dict[str, Any]:
    view = world.family.views[0]
    frames = [paint(view, world.named(fields)) for fields in run.frames]
    richest = int(np.argmax([frame[::2, ::2].std(axis=(0, 1)).sum() for frame in frames]))
    settings = run.apparatus[np.maximum(run.frame_ticks - 1, 0)].astype(float)
    return {
        "src": media.film("film.mp4", frames, FILM_FPS),
        "poster": media.lattice("poster.png", frames[richest]),
        "card": media.picture("card.jpg", lattice.share_card(frames[richest], run.gauges)),
        "poster_tick": run.frame_ticks[richest],
        "stride": stride,
        "fps": FILM_FPS,
        "frames": len(frames),
        "view": lattice.describe_view(view),
        "apparatus": settings.T.round(3),
    }


def _snapshots(media: Media, world: World, run: Run, ends: list[int]) -> dict[str, Any]:
    """Every view of the lattice: at the start, as phases end, and within the longest ones."""
    ticks = [0, *ends]
    while len(ticks) < SNAPSHOTS:
        longest = int(np.diff(ticks).argmax())
        ticks.insert(longest + 1, (ticks[longest] + ticks[longest + 1]) // 2)
    chosen = np.take(ticks, np.linspace(0, len(ticks) - 1, SNAPSHOTS).round().astype(int))
    frames = np.searchsorted(run.frame_ticks, chosen, side="right") - 1
    rows = []
    for row, view in enumerate(world.family.views):
        painted = (paint(view, world.named(run.frames[frame])) for frame in frames)
        pictures = [media.lattice(f"view{row}-{n}.png", rgb) for n, rgb in enumerate(painted)]
        rows.append({"view": lattice.describe_view(view), "pictures": pictures})
    names = [_moment(tick, ends) for tick in chosen]
    columns = zip(names, run.frame_ticks[frames], strict=True)
    return {"rows": rows, "moments": [{"name": name, "tick": tick} for name, tick in columns]}


def _moment(tick: int, ends: list[int]) -> str:
    phase = int(np.searchsorted(ends, tick)) + 1
    return "Start" if tick == 0 else f"End of {phase}" if tick in ends else f"During {phase}"
