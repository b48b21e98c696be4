"""Draws a world's dials, gauges and apparatus from its preset."""

from dataclasses import replace
from typing import cast, get_args

import numpy as np

from physim.arrays import Floats
from physim.engine.family import Layout
from physim.engine.geometry import bump, scatter
from physim.engine.ports import Device, DeviceKind, Dial, Gauge, Wiring
from physim.schema.preset import Preset

SITE_JITTER = 1.5  # Cells by which a port misses the site that it is put near.


def draw_wiring(preset: Preset, layout: Layout, rng: np.random.Generator) -> Wiring:
    """Ports are drawn in a telling order (near ones first, apparatus last), then shuffled."""
    kinds = [
        cast(DeviceKind, str(rng.choice(get_args(DeviceKind))) if kind == "any" else kind)
        for kind in preset.apparatus.devices
    ]
    dials = _field_dials(preset, layout, preset.dials.count - len(kinds), rng)
    gauges = _gauges(preset, layout, rng)
    dial_numbers = rng.permutation(preset.dials.count)
    gauge_numbers = rng.permutation(len(gauges))
    devices = []
    for number, kind in enumerate(kinds):
        # Gauges near sites come first, so a device always has something to show.
        rate = _sign(preset.dials.inverted, rng) / preset.apparatus.ticks.draw(rng)
        dial, gauge = int(dial_numbers[len(dials)]), int(gauge_numbers[number])
        device = Device(kind, dial, gauge, rate, rest=0.5 if kind == "gain" else 0.75)
        if kind == "stage":
            device, gauges[number] = _lay_track(device, gauges[number], preset, layout, number, rng)
        devices.append(device)
        dials.append(Dial(np.zeros((preset.side, preset.side)), device=number))
    return Wiring(
        tuple(dials[drawn] for drawn in np.argsort(dial_numbers)),
        tuple(gauges[drawn] for drawn in np.argsort(gauge_numbers)),
        tuple(devices),
    )


def _field_dials(
    preset: Preset, layout: Layout, count: int, rng: np.random.Generator
) -> list[Dial]:
    spec, side, drives = preset.dials, preset.side, preset.physics.plan.drives
    if not drives:
        return [Dial(np.zeros((side, side))) for _ in range(count)]
    # With several drives, consecutive dials push different ones at the same site.
    near = count if spec.placement == "regions" else round(spec.near * count)
    centres = _centres(side, count, near, np.repeat(layout.sites, len(drives), axis=0), rng)
    shapes = np.array([bump(side, centre, spec.radius.draw(rng)) for centre in centres])
    if spec.placement == "regions":
        shapes = _confine(shapes, layout.regions)
    dials = {}
    for first, drive in enumerate(drives):
        own = shapes[first :: len(drives)]
        if spec.placement == "tile":
            own = spec.strength.draw(rng) * own / np.maximum(own.sum(axis=0), 1e-12)
        else:
            own = own * np.array([spec.strength.draw(rng) for _ in own]).reshape(-1, 1, 1)
        own = own / np.maximum(1, own.sum(axis=0) / preset.physics.max_drive)
        for number, footprint in zip(range(first, count, len(drives)), own, strict=True):
            dials[number] = Dial(_sign(spec.inverted, rng) * footprint, drive)
    return [dials[number] for number in range(count)]


def _confine(shapes: Floats, regions: np.ndarray | None) -> Floats:
    """Gives the regions a dial each in turn, with a mean of 1 over the region."""
    regions = np.zeros(shapes.shape[1:], int) if regions is None else regions
    names = np.unique(regions)
    confined = []
    for number, shape in enumerate(shapes):
        members = regions == names[number % len(names)]
        confined.append(members * shape / max(shape[members].mean(), 1e-12))
    return np.array(confined)


def _gauges(preset: Preset, layout: Layout, rng: np.random.Generator) -> list[Gauge]:
    spec = preset.gauges
    live = spec.count - spec.dead
    lookouts = layout.sites if layout.lookouts is None else layout.lookouts
    # Consecutive gauges sense different mixtures at the same site.
    mixtures = preset.mixtures
    lookouts = np.repeat(lookouts, max(1, len(mixtures)), axis=0)
    centres = _centres(preset.side, spec.count, round(spec.near * live), lookouts, rng)
    return [
        Gauge(
            (float(row), float(column)),
            spec.radius.draw(rng),
            dict(mixtures[number % len(mixtures)] if mixtures else preset.physics.senses(rng)),
            _sign(spec.inverted, rng) * spec.gain.draw(rng),
            spec.offset.draw(rng),
            spec.noise.draw(rng),
            dead=number >= live,
        )
        for number, (row, column) in enumerate(centres)
    ]


def _centres(side: int, count: int, near: int, sites: Floats, rng: np.random.Generator) -> Floats:
    if not (len(sites) and near):
        return scatter(side, count, rng)
    misses = rng.uniform(-SITE_JITTER, SITE_JITTER, (near, 2))
    return scatter(side, count, rng, (sites[np.arange(near) % len(sites)] + misses) % side)


def _lay_track(
    stage: Device,
    gauge: Gauge,
    preset: Preset,
    layout: Layout,
    number: int,
    rng: np.random.Generator,
) -> tuple[Device, Gauge]:
    """The track crosses a site, at a setting well away from where the stage rests."""
    angle = rng.uniform(0, 2 * np.pi)
    heading = np.array(layout.heading or (np.sin(angle), np.cos(angle)))
    travel = heading * preset.apparatus.travel.draw(rng)
    # Dials favour the first sites, so the last ones are those that only a scan is sure to find.
    site = layout.sites[-1 - number % len(layout.sites)] if len(layout.sites) else gauge.centre
    crossing = rng.uniform(0.3, 0.4 if layout.heading else 0.8)
    row, column = (site - crossing * travel) % preset.side
    return (
        replace(stage, rest=0.0, travel=(float(travel[0]), float(travel[1]))),
        replace(gauge, centre=(float(row), float(column))),
    )


def _sign(inverted: float, rng: np.random.Generator) -> float:
    return -1.0 if rng.random() < inverted else 1.0
