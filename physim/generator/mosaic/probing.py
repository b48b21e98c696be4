"""Pilot programs, and what they do to the mean of a field over a whole region."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from physim.arrays import Floats, Singles
from physim.contracts.constants import reshuffled_world
from physim.contracts.pilot import Pilot, measured
from physim.engine.ensemble import Starts
from physim.engine.ports import Gauge
from physim.engine.world import World
from physim.generator.candidates import Candidate
from physim.generator.mosaic.mosaic import Mosaic
from physim.generator.mosaic.parts import Calibration
from physim.interface.contracts import Measure
from physim.interface.program import hold
from physim.schema.instance import FieldDial
from physim.scoring import floor

TAIL = 200
"""The ticks at a program's end that any question can cover."""
_RESHUFFLES = 6
_REST = 500
# A receptor is at its end a little before the strongest signal, so that weaker ones count too.
_USUAL = 0.7


@dataclass(frozen=True)
class _Probe(Gauge):
    """A gauge without noise, over any cells."""

    cells: Any = field(default=None, compare=False)

    def patch(self, side: int, shift: Floats | float = 0.0) -> Floats:
        return np.asarray(self.cells / self.cells.sum())


def pilot_programs(
    mosaic: Mosaic, pairs: list[list[int]], rng: np.random.Generator
) -> list[Candidate]:
    """Rest, and then programs from the public recipes. Some turn both dials of one of the pairs."""
    recipes = mosaic.level.contracts.programs
    signs = np.array([np.sign(d.strength) if isinstance(d, FieldDial) else 1 for d in mosaic.dials])
    rest = np.zeros((_REST, len(signs)), np.float32)
    programs = [Candidate("rest", [hold(_REST, rest[0])], rest)]
    together = [recipe for recipe in recipes if recipe.stratum == "law"]
    for pair in pairs:
        for number in range(min(6, 18 // len(pairs))):
            used = np.isin(range(len(signs)), [*pair, int(rng.integers(len(signs)))])
            programs.append(Candidate.drawn(together[number % len(together)], signs * used, rng))
    others = range(mosaic.level.candidates + 1 - len(programs))
    return programs + [Candidate.drawn(recipes[n % len(recipes)], signs, rng) for n in others]


def probed(mosaic: Mosaic, world: World, name: str, regions: Sequence[int]) -> World:
    """The world with a gauge on this field's mean in each of these regions, and no other."""
    probes = tuple(
        _Probe((0, 0), 1, {name: 1}, 1, 0, 0, cells=mosaic.tiling.labels == n) for n in regions
    )
    dials = tuple(replace(dial, device=None) for dial in world.wiring.dials)
    return replace(world, wiring=replace(world.wiring, dials=dials, gauges=probes, devices=()))


def play(
    world: World, programs: Sequence[Candidate], starts: int, purpose: str = "pilot"
) -> Singles:
    """Shaped (programs, starts, ticks, gauges)."""
    ensemble = Starts(world, threads=None).of(f"mosaic {purpose}", starts)
    return ensemble.tails([program.dials for program in programs], TAIL)


def play_reshuffled(world: World, programs: Sequence[Candidate]) -> Singles:
    """As `play` from one start, but the programs are dealt to several starts with other cells.

    A start or a layout that changes everything may be one in five, and must not be missed.
    """
    tails = np.empty((len(programs), 1, TAIL, world.gauges), np.float32)
    for number in range(_RESHUFFLES):
        own = slice(number, None, _RESHUFFLES)
        tails[own] = play(reshuffled_world(world, f"pilot {number}"), programs[own], 1)
    return tails


def play_twice(world: World, programs: Sequence[Candidate]) -> Singles:
    """The two samples differ by all that no observer can know."""
    return np.hstack([play(world, programs, 1), play_reshuffled(world, programs)])


def shift(changed: Floats, true: Floats) -> Floats:
    """How much further a changed world's draws lie from the true ones than those from each other.

    The draws are on the last axis, and the changed world may have only one.
    """
    across = np.abs(changed[..., :, None] - true[..., None, :]).mean(axis=(-2, -1))
    return np.asarray(np.maximum(across - 2 * floor(true), 0))


def spans_of(values: Floats) -> Floats:
    """For each measure, the range of its means over the programs, but for the most extreme."""
    return np.asarray(np.ptp(np.quantile(values.mean(axis=-1), [0.03, 0.97], axis=0), axis=0))


@dataclass(frozen=True)
class Response:
    """What one probe read under the pilot programs."""

    tails: Singles
    """With one gauge."""
    measures: list[Measure]

    @classmethod
    def each(cls, mosaic: Mosaic, tails: Singles) -> list["Response"]:
        recipes = mosaic.level.contracts.questions
        measures = [Measure(channel=0, stat=each.stat, window=each.window) for each in recipes]
        return [cls(tails[..., [probe]], measures) for probe in range(tails.shape[-1])]

    @cached_property
    def pilot(self) -> Pilot:
        return Pilot(self.measures, measured(self.tails, self.measures))

    @property
    def spans(self) -> Floats:
        return spans_of(self.pilot.values)

    def calibration(self, name: str) -> Calibration:
        means = self.tails.reshape(*self.tails.shape[:2], -1, 50).mean(axis=-1, dtype=float)
        rest = float(means[0].mean())
        low, high = np.quantile(means - rest, [0.02, 0.98]).tolist()
        return Calibration(name, rest, _USUAL * (high if high > -0.8 * low else low))

    def share_moved(self, calibration: Calibration) -> float:
        """The share of programs that take it half way to its reach."""
        levels = (self.tails.mean(axis=(1, 2, 3)) - calibration.rest) / calibration.reach
        return float((np.abs(levels) > 0.5).mean())

    @property
    def clarity(self) -> float:
        """How many times more its level differs between programs than between samples."""
        pilot, level = (
            self.pilot,
            int(np.argmax([m.window * (m.stat == "mean") for m in self.measures])),
        )
        return float(pilot.scales[level] / (pilot.floors[level] + 1e-12))
