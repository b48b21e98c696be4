"""One run of a world's story, from both sides: the film, the modes, the dials and gauges."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import Image

from physim.arrays import Singles
from physim.display.film import Frames, draw, paint
from physim.engine.family import View
from physim.engine.filming import filmed_views
from physim.engine.run import Run
from physim.engine.world import World
from physim.laws import law_of
from physim.laws.captions import check_captions
from physim.laws.law import Phase, program_of
from physim.presets import Preset, draw_world
from site_builder.media import Media
from site_builder.scenes import charts, lattice, traces
from site_builder.scenes.composition import is_well_mixed
from site_builder.scenes.regions import mosaic_view
from site_builder.scenes.wiring import describe_wiring

FILM_FRAMES, FILM_CRF = 480, 25
FILM_FPS = 24
# A mosaic's frames are large, and full of fine detail.
MOSAIC_FRAMES, MOSAIC_CRF = 400, 28
THUMBNAIL = (256, 256)
SNAPSHOTS = 6
LEAST_SWING = 0.3


@dataclass(frozen=True)
class Filmed:
    world: World
    story: Sequence[Phase]
    ends: list[int]
    """The last tick of each phase."""
    run: Run
    stride: int
    views: Sequence[View]
    pictures: Frames
    poster: int
    """The number of a frame."""

    @property
    def bands(self) -> list[charts.Band]:
        return [(*span, str(n)) for n, span in enumerate(pairwise([0, *self.ends]), 1)]


def record_story(media: Media, preset: Preset) -> dict[str, Any]:
    world = draw_world(preset, preset.showcase_seed, salt="")
    story = law_of(preset).story(world)
    check_captions(world, story)
    filmed = film_story(preset, world, story)
    run = filmed.run
    return {
        **describe_both_views(media, filmed),
        "program": media.data("story.json", program_of(story)),
        "snapshots": _snapshots(media, world, run, filmed.pictures, filmed.ends),
        "modes": charts.mode_figures(media, world, run, filmed.bands),
        "means": _means(media, run, filmed.stride) if is_well_mixed(preset) else None,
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


def film_story(preset: Preset, world: World, story: Sequence[Phase]) -> Filmed:
    ends = np.cumsum([len(world.expand(phase.program)) for phase in story]).tolist()
    stride = math.ceil(ends[-1] / (MOSAIC_FRAMES if mosaic_view(world) else FILM_FRAMES))
    run = world.run(world.start(0), program_of(story), mode_stride=stride, frame_stride=stride)
    views = filmed_views(world, tiled=bool(preset.instance))
    pictures = Frames(views)
    for fields in run.frames:
        pictures.add(world.named(fields))
    # A preset names its main mechanism first, and its summary is about that one.
    poster_ticks = ends[0] if preset.mechanisms and not preset.instance else ends[-1]
    poster = _most_patterned(world, views, run.frames[: poster_ticks // stride + 1])
    return Filmed(world, story, ends, run, stride, views, pictures, poster)


def describe_both_views(media: Media, filmed: Filmed) -> dict[str, Any]:
    world, run, bands = filmed.world, filmed.run, filmed.bands
    moved = _moved_gauges(world, run)
    return {
        "ticks": filmed.ends[-1],
        "phases": [
            {"caption": phase.caption, "start": start, "end": end}
            for phase, (start, end, _) in zip(filmed.story, bands, strict=True)
        ],
        "film": _film(media, filmed) | lattice.describe_tiles(filmed.views, world.side),
        "traces": traces.describe_traces(media, run, bands, moved, filmed.stride),
        "wiring": describe_wiring(media, world),
    }


def _means(media: Media, run: Run, stride: int) -> dict[str, Any]:
    """Each field's mean and the dials in each frame, for a diagram in motion, and small lines."""
    means = run.frames.mean(axis=(2, 3), dtype=float)
    dials = np.vstack([np.zeros_like(run.dials[0]), run.dials[stride - 1 :: stride]])
    samples = np.column_stack([run.frame_ticks, means]).round(3)
    return {
        "src": media.data(
            "means.json", {"samples": samples, "dials": dials.astype(float).round(2)}
        ),
        "lines": [traces.sparkline(own[::4], max(np.ptp(own), LEAST_SWING)) for own in means.T],
    }


def _most_patterned(world: World, views: Sequence[View], frames: Singles) -> int:
    """Each view is judged alone, since tiles that are blank but unlike show no pattern."""
    if mosaic := mosaic_view(world):  # Its messengers count too.
        shades = (mosaic.shades(world.named(fields)) for fields in frames)
        return int(np.argmax([each.std(axis=(1, 2)).sum() for each in shades]))
    spreads = [
        sum(paint(view, world.named(fields))[::2, ::2].std(axis=(0, 1)).sum() for view in views)
        for fields in frames
    ]
    return int(np.argmax(spreads))


def _film(media: Media, filmed: Filmed) -> dict[str, Any]:
    run, frames, poster = filmed.run, filmed.pictures, filmed.pictures[filmed.poster]
    settings = run.apparatus[np.maximum(run.frame_ticks - 1, 0)].astype(float)
    thumbnail, crf = None, FILM_CRF
    if mosaic_view(filmed.world):
        small = Image.fromarray(poster).resize(THUMBNAIL, Image.Resampling.LANCZOS)
        thumbnail, crf = media.picture("thumbnail.webp", small), MOSAIC_CRF
    return {
        "src": media.film("film.mp4", frames, FILM_FPS, crf),
        "poster": media.lattice("poster.png", poster),
        "thumbnail": thumbnail,
        "card": media.picture("card.jpg", lattice.share_card(poster, run.gauges)),
        "poster_tick": run.frame_ticks[filmed.poster],
        "stride": filmed.stride,
        "fps": FILM_FPS,
        "frames": len(frames),
        "apparatus": settings.T.round(3),
    }


def _snapshots(
    media: Media, world: World, run: Run, pictures: Frames, ends: list[int]
) -> dict[str, Any]:
    """Every view of the lattice, at the moments that tell most."""
    last_frames = (np.searchsorted(run.frame_ticks, ends, side="right") - 1).tolist()
    frames = _unlike_frames(pictures, last_frames)
    if _moved_gauges(world, run):  # Then the story is about the apparatus, and not the lattice.
        frames = sorted({0, *last_frames[: SNAPSHOTS - 1]})
    rows = []
    for row, view in enumerate(world.family.views):
        painted = (draw([view], world.named(run.frames[frame])) for frame in frames)
        files = [media.lattice(f"view{row}-{n}.png", rgb) for n, rgb in enumerate(painted)]
        rows.append({"view": lattice.describe_view(view), "pictures": files})
    moments = [
        {"name": _moment(n, last_frames), "tick": tick, "stages": _stages(world, run, tick)}
        for n, tick in zip(frames, run.frame_ticks[frames], strict=True)
    ]
    return {"rows": rows, "moments": moments}


def _unlike_frames(pictures: Frames, last_frames: list[int]) -> list[int]:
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
