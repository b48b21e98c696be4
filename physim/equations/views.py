"""A view of each field, and of a whole mosaic. A trial run measures any range that is not given."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from physim.display.mosaic import LIGHTS, MosaicView
from physim.engine.family import Family, View
from physim.engine.geometry import bump, nearest
from physim.engine.ports import Dial, Gauge, Wiring
from physim.engine.world import World
from physim.equations.system import System
from physim.errors import PhysimError

TRIAL_TICKS = 200
TRIAL_FRAMES = 20


def field_views(family: Family, system: System, settle: int, strength: float) -> list[View]:
    fields, ranges = system.tables.all_fields, dict[str, tuple[float, ...]]()
    for name, tables in fields.items():
        if all(spans := [table.range for table in tables]):
            ranges[name] = min(s.low for s in spans if s), max(s.high for s in spans if s)
    if len(ranges) < len(fields):
        ranges = _measured(trial_world(family, system.side, settle, strength)) | ranges
    views = []
    for name, (field, *others) in fields.items():
        low, high = ranges.get(name) or field.limits or (0, 1)
        title = field.title if all(other.title == field.title for other in others) else ""
        view = View(title or name, ({name: 1},), low, high)
        views.append(replace(view, colours="diverging") if low == -high else view)
    mosaic = _mosaic_view(system, views)
    return [mosaic, *views] if mosaic else views


def _mosaic_view(system: System, views: Sequence[View]) -> MosaicView | None:
    """For a preset whose regions have fixed places, and each a mechanism with a depth."""
    tables = system.tables
    depths = [mechanism.depth for mechanism in tables.mechanisms.values()]
    if not (tables.rules and tables.regions.centres and depths) or None in depths:
        return None
    by_field = dict(zip(tables.all_fields, views, strict=True))
    given_off = set(system.named("regional definition"))
    messengers = [
        replace(by_field[name], low=0, high=max(abs(by_field[name].low), abs(by_field[name].high)))
        for name, rate in system.rates.items()
        if given_off & system.reads(rate)
    ]
    outputs = system.named("regional field")[:1]
    if not outputs or len(messengers) > len(LIGHTS):
        return None
    output = by_field[outputs[0]]
    return MosaicView(
        "the mosaic",
        output.layers,
        output.low,
        output.high,
        regions=nearest(system.side, np.array(tables.regions.centres)),
        messengers=tuple(messengers),
    )


def trial_world(family: Family, side: int, settle: int, strength: float) -> World:
    """With parameters in mid-range, and a dial for each input. Nothing guards it."""
    parameters = {
        name: parameter.default or (parameter.low + parameter.high) / 2
        for name, parameter in family.parameters.items()
    }
    patch = strength * bump(side, (side / 2, side / 2), side / 4)
    dials = tuple(Dial(patch, drive) for drive in family.plan.drives or [None])
    wiring = Wiring(dials, (Gauge((0, 0), 1, {family.plan.fields[0]: 1}, 1, 0, 0),))
    return World("trial", 1, 0, side, family, parameters, wiring, settle, b"", is_guarded=False)


def _measured(world: World) -> dict[str, tuple[float, ...]]:
    """At rest, and while a patch is pushed up and down."""
    lows, highs = [], []
    # A world that blows up is reported where it is run. Here, what came before is enough.
    with suppress(PhysimError):
        for level in (0, 1, -1):
            stepper = world.stepper(world.start(level))
            frames = [stepper.state().fields]
            for _ in range(TRIAL_FRAMES):
                stepper.advance(np.full((TRIAL_TICKS // TRIAL_FRAMES, world.dials), level))
                frames.append(stepper.state().fields)
            low, high = np.percentile(frames, (0.5, 99.5), axis=(0, 2, 3))
            lows.append(low)
            highs.append(high)
    if not lows:
        return {}
    ends = zip(np.min(lows, axis=0).tolist(), np.max(highs, axis=0).tolist(), strict=True)
    return {name: _rounded(*pair) for name, pair in zip(world.field_names, ends, strict=True)}


def _rounded(low: float, high: float) -> tuple[float, float]:
    if high - low <= 1e-6 * abs(high):
        low, high = low - 0.5 * (abs(low) or 1), high + 0.5 * (abs(high) or 1)
    digits = 1 - math.floor(math.log10(high - low))
    return round(low, digits) + 0.0, round(high, digits) + 0.0
