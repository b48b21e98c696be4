"""A live world: its files, and the pace and scales at which to show it."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from physim.arrays import Singles
from physim.display.film import draw
from physim.display.mosaic import MosaicView
from physim.engine.family import View
from physim.engine.state import State
from physim.engine.world import MAX_TICKS, World
from physim.interface.program import parse_program
from physim.laws import laws_of
from physim.laws.law import Phase
from physim.presets import Preset, draw_world
from site_builder.live.constants import describe_slider, mechanisms_of, scalar_parameters
from site_builder.live.export import export_tables, export_world
from site_builder.live.laws import known_laws
from site_builder.media import Media
from site_builder.scenes.composition import describe_motion
from site_builder.scenes.lattice import describe_view
from site_builder.scenes.traces import liveliest_gauges

STORY_SECONDS = 20
SLOWEST, FASTEST = 30, 300  # Ticks a second, at normal speed.
FIELD_LABEL = "{symbol}: {title}"
REST_TICKS = 200
LONGEST_PULSE = 1000


def live_world(media: Media, preset: Preset) -> dict[str, Any]:
    """The seed and the start are those of the world's film."""
    world = draw_world(preset, preset.showcase_seed, salt="")
    return export_live_world(media, preset, world, [world.start(0)])


def export_live_world(
    media: Media,
    preset: Preset,
    world: World,
    starts: Sequence[State],
    phases: Sequence[Phase] = (),
    alterable: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Writes world.json for the widget, and returns what its markup needs.

    The story and what a visitor may alter are the world's own, unless they are given.
    """
    law, *others = laws_of(preset)
    story = [
        (phase.caption, parse_program(phase.program, world.dials, MAX_TICKS))
        for phase in phases or law.story(world)
    ]
    dials = np.concatenate([program.expand() for _, program in story])
    gauges = world.run(starts[0], dials).gauges
    rest = world.run(starts[0], np.zeros((REST_TICKS, world.dials))).gauges
    resting = np.median(rest, axis=0).astype(float).round(3)
    # Where only a gauge or two ever move, the percentile alone would be that of the noise.
    changes = np.abs(gauges - resting)
    swing = _roughly(max(np.percentile(changes, 98), changes.max() / 2, 0.01))
    signs = [dial.sign for dial in world.wiring.dials]
    alterable, relaid = (alterable, None) if alterable else _alterable(media, preset, world)
    described = {
        "id": world.id,
        "laws": known_laws(world)[0],
        "knownLaws": known_laws(world),
        "dials": world.dials,
        "gauges": world.gauges,
        "signs": signs,
        "files": {**export_world(media, world, starts), "relaid": relaid},
        **alterable,
        # The laws of several mechanisms share one story, and no one of them sums it up.
        "lesson": "That was the filmed experiment." if others else law.statement,
        "story": [{"caption": words, "program": program.to_json()} for words, program in story],
        "speed": min(max(len(dials) / STORY_SECONDS, SLOWEST), FASTEST),
        "span": 100 * math.ceil(len(dials) / 100),
        "resting": resting,
        "swing": swing,
    }
    views = world.family.views
    poster = draw(views[:1], world.named(starts[0].fields))
    return {
        "src": media.data("world.json", described),
        "poster": media.lattice("start.png", poster),
        "motion": describe_motion(preset, world),
        "seed": world.seed,
        "side": world.side,
        "swing": swing,
        "signs": signs,
        "gauge": liveliest_gauges(gauges)[0],
        "pulse": first_pulse(world, starts[0], dials),
        **alterable,
        "views": [describe_view(view) | {"label": _label(preset, view)} for view in views],
        "devices": [
            {"kind": device.kind, "dial": device.dial, "gauge": device.gauge}
            for device in world.wiring.devices
        ],
    }


def _alterable(media: Media, preset: Preset, world: World) -> tuple[dict[str, Any], Any]:
    """The sliders and switches, and the tables to swap in if a switch changes maps or clocks."""
    scalars, switches, relaid = scalar_parameters(world), [], None
    for mechanism in mechanisms_of(preset, world):
        shaping = {name: value for name, value in mechanism.changes.items() if name not in scalars}
        if shaping and relaid:
            continue  # Each combination of such switches would need tables of its own.
        if shaping:
            tables = export_tables(media, "relaid.bin", world.altered(**shaping))
            relaid = {"changes": shaping, "laws": tables}
        switches.append(mechanism)
    names = [name for name in scalars if name not in preset.mechanisms]
    return {
        "constants": [describe_slider(preset, world, name, switches) for name in names],
        "mechanisms": [asdict(mechanism) for mechanism in switches],
    }, relaid


def first_pulse(world: World, start: State, dials: Singles) -> dict[str, int]:
    """A pulse like the story's first push, or its opposite if that does far more from the start."""
    pushed = np.count_nonzero(dials, axis=1) > 0
    rises = np.flatnonzero(np.diff(pushed, prepend=False) & pushed)
    first = int(rises[0]) if len(rises) else 0
    lasting = int(np.append(pushed[first:], False).argmin())
    width = min(lasting or LONGEST_PULSE, LONGEST_PULSE)
    setting = dials[first : first + width].sum(axis=0)
    dial = int(np.abs(setting).argmax())
    push = np.concatenate([np.tile(np.sign(setting), (width, 1)), np.zeros((50, world.dials))])
    idle, same, opposite = (world.run(start, sign * push).gauges for sign in (0, 1, -1))
    if np.abs(opposite - idle).mean() > 3 * np.abs(same - idle).mean():
        setting = -setting
    return {
        "dial": -1 if world.dials > 1 and np.ptp(np.sign(setting)) == 0 else dial,
        "level": -1 if setting[dial] < 0 else 1,
        "width": round(_roughly(width)),
        "period": round(_roughly(max(rises[1] - first if len(rises) > 1 else 0, 2 * width))),
    }


def _roughly(number: Any) -> float:
    return float(f"{number:.2g}")


def _label(preset: Preset, view: View) -> str:
    """A field from equations goes by its symbol too, since two may share a title."""
    is_named = preset.family or isinstance(view, MosaicView)
    field = view.title if is_named else next(iter(view.layers[0]))
    return field if field == view.title else FIELD_LABEL.format(symbol=field, title=view.title)
