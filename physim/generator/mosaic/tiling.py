"""Where a mosaic's regions lie, and where its dials and gauges go."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats
from physim.engine.geometry import bump, centroid, disc, distance, nearest, scatter
from physim.generator.draw import Rejected
from physim.generator.mosaic.level import MosaicLevel
from physim.generator.ports import PortDraw
from physim.schema.instance import DeviceDial, FieldDial, FixedGauge

INPUTS = ("input_1", "input_2")
# That of a dial which covers one region, and how far dials that share a region stray from it.
_DIAL_RADIUS, _JITTER = 8.5, 2.5
# Each region gets a gauge with this share in it, or the next share if gauges are too few.
_SHARES = (0.7, 0.42, 0.3)


@dataclass(frozen=True)
class Tiling:
    side: int
    centres: list[list[float]]

    @classmethod
    def drawn(cls, level: MosaicLevel, rng: np.random.Generator) -> "Tiling":
        labels = nearest(level.side, scatter(level.side, level.regions, rng))
        # One step of Lloyd's method evens out the regions' areas.
        centres = centroid(1.0 * (labels == np.arange(level.regions)[:, None, None]))
        return cls(level.side, centres.round(1).tolist())

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        return nearest(self.side, np.array(self.centres))

    def shares(self, centre: Floats | list[float], radius: float) -> Floats:
        """The part of a gauge's patch that lies in each region."""
        labels = self.labels[disc(self.side, centre, radius)]
        return np.bincount(labels, minlength=len(self.centres)) / len(labels)

    def cover(self, dial: FieldDial) -> Floats:
        """The mean strength of a dial in each region."""
        strength = abs(dial.strength) * bump(self.side, dial.centre, dial.radius).ravel()
        return np.bincount(self.labels.ravel(), strength) / np.bincount(self.labels.ravel())


@dataclass(frozen=True)
class MosaicPorts(PortDraw):
    level: MosaicLevel
    rng: np.random.Generator
    tiling: Tiling

    def dials(self, count: int, gauges: list[FixedGauge]) -> list[FieldDial | DeviceDial]:
        level, rng = self.level, self.rng
        devices = self._devices(gauges, int(rng.random() < level.device_chance), rng)
        laid_out = self._overlapping if level.has_overlapping_dials else self._separate
        return self._shuffled([*laid_out(count - len(devices)), *devices])

    def _separate(self, count: int) -> list[FieldDial]:
        """They are dealt to far-apart regions in rounds, which push the two inputs in turn."""
        level, rng, centres = self.level, self.rng, np.array(self.tiling.centres)
        places = _far_apart(centres, [int(rng.integers(len(centres)))], level.side)
        sites = centres[[next(places) for _ in range(level.pushed)]]
        return [
            self._dial(
                INPUTS[number // len(sites) % 2],
                sites[number % len(sites)] + rng.uniform(-_JITTER, _JITTER, 2),
                (0.95 * _DIAL_RADIUS, 1.1 * _DIAL_RADIUS),
            )
            for number in range(count)
        ]

    def _overlapping(self, count: int) -> list[FieldDial]:
        """They crowd into one part of the lattice, so each region there feels its own mixture."""
        level, rng, centres = self.level, self.rng, np.array(self.tiling.centres)
        middle = centres[rng.integers(len(centres))]
        zone = np.argsort(distance(centres, middle, level.side), kind="stable")[: level.pushed]
        cells = np.argwhere(np.isin(self.tiling.labels, zone))
        # Each covers about a quarter of the regions.
        radius = _DIAL_RADIUS * math.sqrt(level.regions / 4)
        dials = []
        for number, name in enumerate(INPUTS):
            spots = rng.permutation(cells)[: 3 * count]
            places = _far_apart(spots, [0], level.side)
            dials += [
                self._dial(name, 1.0 * spots[next(places)], (0.9 * radius, 1.1 * radius))
                for _ in range(number, count, len(INPUTS))
            ]
        return dials

    def gauges(self, count: int) -> list[FixedGauge]:
        """Every region has one on it, and the rest are spread evenly. They sense outputs alone."""
        level, rng = self.level, self.rng
        spots = rng.uniform(0, level.side, (200 + 30 * level.regions, 2)).round(1)
        radii = rng.uniform(*level.gauge_radius, len(spots)).round(2).tolist()
        shares = np.array(list(map(self.tiling.shares, spots, radii)))
        live = count - int(rng.integers(level.most_dead_gauges + 1))
        covers = (_covering(shares >= share) for share in _SHARES)
        if not (needed := next((each for each in covers if each and len(each) <= live), None)):
            raise Rejected("the gauges cannot cover every region")
        places = _far_apart(spots, needed, level.side)
        return self._shuffled(
            [
                self._gauge({"x": 1.0} if number < live else {}, spots[at], radii[at])
                for number, at in zip(range(count), places, strict=False)
            ]
        )


def _covering(covers: NDArray[np.bool_]) -> list[int] | None:
    """A few rows that cover all columns between them."""
    chosen, missing = [], np.ones(covers.shape[1], bool)
    while missing.any():
        chosen.append(int(covers[:, missing].sum(axis=1).argmax()))
        if not covers[chosen[-1], missing].any():
            return None
        missing &= ~covers[chosen[-1]]
    return chosen


def _far_apart(points: Floats, first: list[int], side: int) -> Iterator[int]:
    """The first points' numbers, and then always that of the point most remote from all so far."""
    room = np.full(len(points), np.inf)
    for number in range(len(points)):
        yield (at := first[number] if number < len(first) else int(room.argmax()))
        room = np.minimum(room, distance(points, points[at], side))
