"""A mosaic's regions and messengers: where each lies, and who signals to whom."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from physim.display.mosaic import SHADES, MosaicView
from physim.engine.world import World
from physim.equations.family import EquationFamily
from physim.equations.system import System
from physim.presets import Preset
from site_builder.scenes.lattice import describe_view, hex_of
from site_builder.scenes.wiring import area, borders

LEAST_SHARE = 0.1
"""Of a gauge's patch, for it to count as one of a region's."""
# The room around a dial's marker that a region's number keeps out of, as a share of the side.
_MARKER_ROOM = 0.07


def mosaic_view(world: World) -> MosaicView | None:
    view = world.family.views[0]
    return view if isinstance(view, MosaicView) else None


def system_of(world: World) -> System:
    assert isinstance(world.family, EquationFamily)
    return world.family.system


def describe_map(preset: Preset, world: World, markers: list[dict[str, float]]) -> dict[str, Any]:
    """The regions' shapes, in lattice coordinates. Their numbers keep clear of the `markers`."""
    view = mosaic_view(world)
    assert view
    rows, columns = np.indices(view.regions.shape) + 0.5
    is_clear = np.ones_like(rows, bool)
    for marker in markers:
        is_clear &= np.hypot(columns - marker["x"], rows - marker["y"]) > _MARKER_ROOM * world.side
    regions = []
    for name, rule in preset.rules.items():
        cells, mechanism = np.isin(view.regions, rule.regions), preset.mechanisms[name]
        regions.append(
            {
                "name": name,
                "number": rule.regions[0],
                "law": (mechanism.title or name).rpartition(": ")[2],
                **mechanism.model_dump(include={"description", "depth", "dormant"}),
                "cells": int(cells.sum()),
                "colour": hex_of(view.palette[rule.regions[0], 3 * SHADES // 4]),
                "area": area(cells),
                "outline": borders(cells),
                "spot": _spot(cells, is_clear),
            }
        )
    return {"side": world.side, "regions": regions}


def describe_messengers(preset: Preset, world: World) -> list[dict[str, Any]]:
    """Each with its light, and the names of the regions that give it off and that respond to it."""
    system, messengers = system_of(world), []
    for light in describe_view(world.family.views[0])["lights"]:
        sources = system.reads(system.rates[light["field"]])
        # Regions respond to a wave through the field that it leaves behind.
        fields = {
            name for name, rate in system.rates.items() if light["field"] in system.reads(rate)
        }
        senders = [name for name, rule in preset.rules.items() if sources & set(rule.definitions)]
        hearers = [name for name in preset.rules if fields & _read_by(system, name)]
        messengers.append(
            light | {"fields": sorted(fields), "senders": senders, "hearers": hearers}
        )
    return messengers


def describe_ties(
    preset: Preset, world: World, name: str, messengers: list[dict[str, Any]]
) -> dict[str, Any]:
    """What reaches a region, what it reaches, and the gauges on it. Regions go by their numbers."""
    assert preset.instance
    links, read = preset.instance.couplings, _read_by(system_of(world), name)
    cells = np.isin(world.partition("region"), preset.rules[name].regions)

    def others(own_end: str, other_end: str, messenger: dict[str, Any]) -> dict[str, Any]:
        carried = (link for link in links if link.messenger in messenger["fields"])
        names = (getattr(link, other_end) for link in carried if getattr(link, own_end) == name)
        numbers = sorted(preset.rules[other].regions[0] for other in names)
        return {"messenger": messengers.index(messenger), "regions": numbers}

    patches = {n: g.patch(world.side) for n, g in enumerate(world.wiring.gauges) if not g.dead}
    shares = {number: patch[cells].sum() / patch.sum() for number, patch in patches.items()}
    return {
        "dials": [
            number
            for number, dial in enumerate(world.wiring.dials)
            if dial.drive in read and dial.footprint[cells].any()
        ],
        "hears": [others("target", "source", m) for m in messengers if name in m["hearers"]],
        "sends": [others("source", "target", m) for m in messengers if name in m["senders"]],
        "gauges": [number for number, share in shares.items() if share >= LEAST_SHARE],
    }


def _read_by(system: System, name: str) -> set[str]:
    scope = system.rules[name]
    return scope.reads(*scope.rates.values())


def _spot(cells: NDArray[np.bool_], is_clear: NDArray[np.bool_]) -> dict[str, float]:
    """The cell that lies deepest within what the map shows of a region."""
    depth = distance_transform_edt(np.pad(cells, 1))[1:-1, 1:-1]
    row, column = np.unravel_index((depth * (0.01 + is_clear)).argmax(), depth.shape)
    return {"x": int(column) + 0.5, "y": int(row) + 0.5}
