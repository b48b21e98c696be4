"""Any world, and any start of it, as files for assets/js/live/simulation.js."""

import base64
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from physim.display.film import BLANK, COLOURS
from physim.display.mosaic import SHADES, MosaicView
from physim.engine.backends.grid import LANES, Grid
from physim.engine.backends.javascript import module_source
from physim.engine.backends.machine import FIXED, GAIN, STAGE, SWITCH
from physim.engine.family import View
from physim.engine.state import State
from physim.engine.world import World
from site_builder.media import Media

FORMAT = 2
GAUGE_KINDS = {FIXED: "fixed", STAGE: "stage", GAIN: "gain", SWITCH: "switch"}
STOPS = {name: [list(bytes.fromhex(stop[1:])) for stop in own] for name, own in COLOURS.items()}


def export_world(media: Media, world: World, starts: Sequence[State]) -> dict[str, Any]:
    """Writes the rule, its tables and each start, and returns their addresses."""
    grid = Grid(world.side)
    return {
        "rule": media.gzipped("rule.bin", module_source(world.family.plan, grid).encode()),
        "laws": export_tables(media, "laws.bin", world),
        "starts": [
            _pack(media, f"start{number}.bin", _start(state, len(world.plan.planes), grid))
            for number, state in enumerate(starts)
        ],
    }


def export_tables(media: Media, name: str, world: World) -> str:
    return _pack(media, name, _tables(world, Grid(world.side)))


def _tables(world: World, grid: Grid) -> dict[str, Any]:
    """The tables that the compiled loop runs on, so that the wiring too is worked out once."""
    plan, machine = world.family.plan, world.machine
    timing = {"settle": world.settle, "substeps": plan.substeps, "rules": plan.rule_numbers}
    return {
        "side": world.side,
        "stride": grid.stride,
        "lanes": LANES,
        "origins": [grid.offset(plane) for plane in range(len(plan.planes))],
        "timing": timing if plan.moments else None,
        "dials": world.dials,
        "inputs": machine.inputs,
        "driveSize": machine.drive_size,
        "scalars": machine.scalars,
        "scalarNames": [*plan.clocks, *plan.constants],
        "footprints": machine.footprints._asdict(),
        "probes": machine.probes._asdict(),
        "meanWeights": machine.mean_weights._asdict(),
        "meanCells": machine.mean_cells._asdict(),
        "gauges": [{**row, "kind": GAUGE_KINDS[row["kind"]]} for row in _rows(machine.gauges)],
        "devices": _rows(machine.devices),
        "clocks": _rows(machine.clocks),
        "views": [_view(view, plan.fields, grid) for view in world.family.views],
    }


def _start(state: State, planes: int, grid: Grid) -> dict[str, Any]:
    fields = grid.allocate(planes)
    grid.fill(fields, 0, state.fields)
    if state.carried is not None:
        grid.fill(fields, len(state.fields), state.carried)
    return {
        "fields": fields,
        "apparatus": state.apparatus.tolist(),
        "clockPhases": state.clock_phases.tolist(),
        "tick": state.tick,
        "noiseKey": state.noise_key,
    }


def _view(view: View, fields: Sequence[str], grid: Grid) -> dict[str, Any]:
    def origin(name: str) -> int:
        return grid.offset(fields.index(name))

    exported: dict[str, Any] = {
        "layers": [
            [{"origin": origin(name), "weight": weight} for name, weight in layer.items()]
            for layer in view.layers
        ],
        "low": view.low,
        "high": view.high,
        "isPair": view.colours == "pair",
        "stops": STOPS[view.colours],
        "blank": list(bytes.fromhex(BLANK[1:])),
        "mask": {"origin": origin(view.mask), "level": view.mask_level} if view.mask else None,
    }
    if isinstance(view, MosaicView):
        exported["mosaic"] = {
            "messengers": [_view(each, fields, grid) for each in view.messengers],
            "shades": SHADES,
            "cellPixels": view.cell_pixels,
            "regions": view.regions.astype(np.uint32),
            "palette": view.palette,
            "tile": view.tile,
            "lights": view.lights,
            "isWall": view.is_wall.astype(np.uint8),
        }
    return exported


def _rows(table: Any) -> list[dict[str, Any]]:
    return [dict(zip(table.dtype.names, row, strict=True)) for row in table.tolist()]


def _pack(media: Media, name: str, content: dict[str, Any]) -> str:
    text = json.dumps({"format": FORMAT, **content}, default=_typed, allow_nan=False)
    return media.gzipped(name, text.encode())


def _typed(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    little_endian = array.astype(array.dtype.newbyteorder("<"))
    return {"dtype": array.dtype.name, "base64": base64.b64encode(little_endian.tobytes()).decode()}
