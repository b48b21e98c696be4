"""A world's wiring, as shapes in lattice coordinates and as words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from physim.arrays import Floats
from physim.engine.geometry import centroid, offset
from physim.engine.ports import Device, Dial, Gauge
from physim.engine.world import World
from physim.equations.family import EquationFamily
from site_builder.media import Media
from site_builder.scenes.traces import heat_map

# The least distance between two numbered markers, as a share of the lattice's side.
MARKER_ROOM = 0.052
# A live world's markers are larger, and square.
BUTTON_ROOM = 0.08
DEVICE_WORDS = {"stage": "moves", "gain": "turns the gain of", "switch": "switches"}


def describe_wiring(media: Media, world: World) -> dict[str, Any]:
    wiring, regions = world.wiring, world.layout.regions
    dials = [_dial(media, world, n, dial) for n, dial in enumerate(wiring.dials)]
    gauges = [_gauge(world, n, gauge) for n, gauge in enumerate(wiring.gauges)]
    placed = [port for port in gauges + dials if "centre" in port]
    middles = [] if regions is None else [_middle(regions == n) for n in np.unique(regions)]
    centres = np.array([port["centre"] for port in placed] + middles * (len(middles) > 1))
    spots = spread_out(centres, world.side, MARKER_ROOM)
    for port, spot in zip(placed, spots, strict=False):
        port["marker"] = spot
    pushing = [dial for dial in dials if "centre" in dial]
    buttons = spread_out(np.array([dial["centre"] for dial in pushing]), world.side, BUTTON_ROOM)
    for dial, spot in zip(pushing, buttons, strict=True):
        dial["button"] = spot
    # Equations count regions from 0, and the families written in Python from 1.
    first = 0 if isinstance(world.family, EquationFamily) else 1
    return {
        "dials": dials,
        "gauges": gauges,
        "devices": [device.kind for device in wiring.devices],
        "regions": max(1, len(middles)),
        "region_labels": [
            spot | {"number": number} for number, spot in enumerate(spots[len(placed) :], first)
        ],
        "borders": "" if regions is None else borders(regions),
    }


def borders(labels: NDArray[Any]) -> str:
    """An SVG path along every edge between two unlike cells of the torus."""
    across = _runs(labels != np.roll(labels, 1, axis=0))
    down = _runs((labels != np.roll(labels, 1, axis=1)).T)
    return "".join(
        [f"M{start} {row}h{length}" for row, start, length in across]
        + [f"M{column} {start}v{length}" for column, start, length in down]
    )


def area(cells: NDArray[np.bool_]) -> str:
    """An SVG path that covers these cells."""
    return "".join(f"M{start} {row}h{length}v1h-{length}z" for row, start, length in _runs(cells))


def spread_out(points: Floats, side: int, share: float) -> list[dict[str, float]]:
    """Nudges markers apart, and in from the edges, until their numbers can be read."""
    room = share * side
    turns = np.arange(len(points))[:, None] * 2.4
    points = points.reshape(-1, 2) + 1e-3 * np.hstack([np.sin(turns), np.cos(turns)])
    for _ in range(80):
        apart = points[:, None] - points
        gaps = np.linalg.norm(apart, axis=-1, keepdims=True) + 1e-9
        push = (apart / gaps * np.maximum(room - gaps, 0)).sum(axis=1)
        points = np.clip(points + 0.4 * push, room / 2, side - room / 2)
    return [{"x": column, "y": row} for row, column in points.round(2)]


def _middle(cells: NDArray[np.bool_]) -> Floats:
    """The middle of the largest part of a region that the map shows in one piece."""
    depth = distance_transform_edt(np.pad(cells, 1))[1:-1, 1:-1]
    deepest = np.argwhere(depth == depth.max())
    return np.asarray(deepest[len(deepest) // 2] + 0.5)


def _runs(cells: NDArray[np.bool_]) -> list[tuple[int, int, int]]:
    """Row, first column and length of each horizontal stretch of marked cells."""
    steps = np.diff(cells.astype(int), axis=1, prepend=0, append=0)
    (rows, starts), ends = np.nonzero(steps > 0), np.nonzero(steps < 0)[1]
    return list(zip(rows.tolist(), starts.tolist(), (ends - starts).tolist(), strict=True))


def _dial(media: Media, world: World, number: int, dial: Dial) -> dict[str, Any]:
    if dial.device is not None:
        device = world.wiring.devices[dial.device]
        does = f"{DEVICE_WORDS[device.kind]} gauge {device.gauge}"
        return {"does": does, "kind": device.kind, "gauge": device.gauge}
    strength = np.abs(dial.footprint)
    peak = max(float(strength.max()), 1e-12)
    reach = strength >= peak / 2
    return {
        "does": f"{'lowers' if dial.sign < 0 else 'raises'} the {dial.drive}".replace("_", " "),
        "sign": dial.sign,
        "footprint": media.picture(f"dial{number}.png", heat_map(dial.footprint.T / peak)),
        "centre": (centroid(strength) + 0.5) % world.side,
        "area": area(reach),
        "outline": borders(reach),
    }


def _gauge(world: World, number: int, gauge: Gauge) -> dict[str, Any]:
    facts = {"dead": gauge.dead, "offset": f"{gauge.offset:+.2f}", "noise": f"{gauge.noise:.3f}"}
    if gauge.dead:
        return {**facts, "does": "is dead, and reads noise around a constant"}
    index = world.wiring.device_on(number)
    device = None if index is None else world.wiring.devices[index]
    travel = np.array(device.travel if device else (0, 0))
    centre = np.add(gauge.centre, travel * (device.rest if device else 0))
    mixture = " ".join(f"{weight:+.2g} {name}" for name, weight in gauge.mixture.items())
    *others, last = gauge.mixture
    senses = (f"{', '.join(others)} and {last}" if others else last).replace("_", " ")
    worked = f"; dial {device.dial} {DEVICE_WORDS[device.kind]} it" if device else ""
    return {
        **facts,
        "does": f"reads {senses}, with gain {gauge.gain:+.2f}{worked}".replace("-", "−"),
        "mixture": mixture.removeprefix("+").replace("-", "−"),
        "gain": f"{gauge.gain:+.2f}".replace("-", "−"),
        "inverted": gauge.gain < 0,
        "radius": round(gauge.radius, 2),
        "centre": ((centre + 0.5) % world.side).round(2),
        "copies": _copies(centre + 0.5, gauge.radius + np.abs(travel), world.side),
        "stage": _stage(index, device) if device and device.kind == "stage" else None,
    }


def _stage(index: int | None, device: Device) -> dict[str, Any]:
    return {"device": index, "rest": device.rest, "travel": np.round(device.travel, 2)}


def _copies(centre: Floats, reach: Floats, side: int) -> list[list[float]]:
    """The centre, and its images across the torus's seams where the shape may show too."""
    shifts = side * (np.indices((3, 3)).reshape(2, -1).T - 1)
    images = side / 2 + offset(side / 2, centre, side) + shifts
    visible = (np.abs(images - side / 2) < side / 2 + reach).all(axis=1)
    return list(images[visible].round(2).tolist())
