"""A region's mean output against its control, and against its single cells."""

from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from physim.arrays import Singles
from physim.display.mosaic import MosaicView
from physim.engine.state import State
from physim.engine.world import World
from physim.presets import Preset
from site_builder.media import Media
from site_builder.viewer.line_charts import dial_map, line_chart

_STRIDE = 4
_CONTROL_POINTS, _CELL_POINTS = 80, 400
# Frames over which a cell's noise is averaged away, before it is compared with its region.
_SMOOTHING = 5


def describe_control(preset: Preset, world: World, start: State, name: str) -> dict[str, Any]:
    """Under the program that tests the region, from start 0 of the world and of its control."""
    dials, control = world.expand(preset.mechanisms[name].program), world.altered(**{name: 0})
    cells = np.isin(world.partition("region"), preset.rules[name].regions)
    lines = {
        kind: [each.run(state, dials, frame_stride=_STRIDE).frames[:, 0, cells].mean(axis=1)]
        for kind, each, state in (("without", control, control.start(0)), ("truth", world, start))
    }
    chart = line_chart(lines, points=_CONTROL_POINTS)
    return {"ticks": len(dials), "dials": dial_map(dials), "chart": chart}


def describe_cells(media: Media, world: World, start: State, dials: Singles) -> dict[str, Any]:
    """The region whose cells stray furthest from their mean, and one that strays more than most."""
    view = world.family.views[0]
    assert isinstance(view, MosaicView)
    frames = world.run(start, dials, frame_stride=_STRIDE).frames[:, 0]
    by_region = [frames[:, view.regions == region] for region in range(len(view.palette))]
    region = int(np.argmax([np.median(_strays(own)) for own in by_region]))
    outputs, strays = by_region[region], _strays(by_region[region])
    cell = outputs[:, np.argsort(strays)[len(strays) * 9 // 10]]
    chart = line_chart({"cell": [cell], "mean": [outputs.mean(axis=1)]}, points=_CELL_POINTS)
    shades = view.output_shades(outputs.T[np.argsort(-outputs.mean(axis=0))])
    return {
        "region": region,
        "ticks": len(dials),
        "dials": dial_map(dials),
        "raster": media.lattice("cells.png", view.palette[region, shades]),
        # Two charts on one scale.
        **{kind: chart | {"lines": {"truth": path}} for kind, path in chart["lines"].items()},
    }


def _strays(outputs: Singles) -> Singles:
    """How far each cell's course departs from that of the mean, apart from a gain and an offset."""
    smooth = uniform_filter1d(outputs, _SMOOTHING, axis=0)
    known = np.c_[smooth.mean(axis=1), np.ones(len(smooth))]
    return np.asarray((smooth - known @ np.linalg.lstsq(known, smooth)[0]).std(axis=0))
