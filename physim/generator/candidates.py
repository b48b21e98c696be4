"""Programs that may become contracts, drawn from the public recipes."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from physim.engine.geometry import Floats
from physim.engine.world import World
from physim.generator.composing import Composition, Planted
from physim.generator.recipes import GRAMMAR
from physim.interface.program import DialRows, Segment, parse_program
from physim.interface.recipes import Dials, Recipe, Stratum, draw_program

_CANDIDATES, _PLAIN_CANDIDATES = 108, 6


@dataclass(frozen=True, eq=False)
class Candidate:
    stratum: Stratum
    segments: list[Segment]
    dials: DialRows
    mechanism: str | None = None

    @classmethod
    def drawn(
        cls, recipe: Recipe, signs: Floats, rng: np.random.Generator, mechanism: str | None = None
    ) -> "Candidate":
        """`signs` says which way each dial is turned for a positive level. At 0 it is not used."""
        used = np.flatnonzero(signs)
        drawn = draw_program(recipe, Dials(len(used), signs=signs[used].tolist()), rng)
        segments = [_widened(segment, used, len(signs)) for segment in drawn]
        rows = parse_program(segments, len(signs), recipe.longest).expand()
        return cls(recipe.stratum, segments, rows, mechanism)


def _widened(segment: Segment, used: NDArray[np.intp], dials: int) -> Segment:
    widened = dict(segment)
    for key, value in segment.items():
        if key == "program":
            widened[key] = [_widened(inner, used, dials) for inner in value]
        elif isinstance(value, list):
            widened[key] = np.bincount(used, value, dials).tolist()
    return widened


def plain_candidates(world: World, rng: np.random.Generator) -> list[Candidate]:
    recipes = rng.choice(len(GRAMMAR.programs), _PLAIN_CANDIDATES, replace=False)
    return [Candidate.drawn(GRAMMAR.programs[n], _signs(world), rng) for n in recipes]


def _signs(world: World) -> Floats:
    """The way to turn each dial so that it adds input."""
    return np.array([dial.sign or 1.0 for dial in world.wiring.dials])


def aimed_candidates(
    world: World, laws: Composition, mechanism: Planted, rng: np.random.Generator
) -> list[Candidate]:
    """From the public recipes, on dials that reach the mechanism."""
    strata = ("law",) if mechanism.cue else mechanism.kind.shown_by
    recipes = [recipe for recipe in GRAMMAR.programs if recipe.stratum in strata]
    order = np.resize(rng.permutation(len(recipes)), _CANDIDATES // len(laws.mechanisms))
    return [
        Candidate.drawn(recipes[n], _aimed_signs(world, laws, mechanism, rng), rng, mechanism.name)
        for n in order
    ]


def _aimed_signs(
    world: World, laws: Composition, mechanism: Planted, rng: np.random.Generator
) -> Floats:
    """A dial on each of its own inputs, often one on an input upstream, and at times any other."""
    drives = np.array([dial.drive for dial in world.wiring.dials])
    ways = dict(zip(mechanism.inputs, mechanism.waking_signs or repeat(1), strict=False))
    ways = {name: 1 for name in laws.reach(mechanism) if rng.random() < 0.7} | ways
    chosen = np.zeros(world.dials)
    if rng.random() < (0.2 if mechanism.cue else 0.5):
        chosen[rng.integers(world.dials)] = 1
    for name, way in ways.items():
        chosen[rng.choice(np.flatnonzero(drives == name))] = way
    return chosen * _signs(world)
