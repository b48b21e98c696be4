"""Programs that may become contracts, drawn from the public recipes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats
from physim.interface.program import DialRows, Segment, parse_program
from physim.interface.recipes import Dials, Recipe, Stratum, draw_program

_MEMORIES = (20, 100, 400)


@dataclass(frozen=True, eq=False)
class Candidate:
    stratum: Stratum
    segments: list[Segment]
    dials: DialRows
    mechanism: str | None = None

    @property
    def recent(self) -> Floats:
        """Each dial's setting over the last while, by a short, a middling and a long memory."""
        ages = np.arange(len(self.dials))[::-1, None]
        return np.array([(self.dials / (1 + ages / t) ** 2).sum(axis=0) / t for t in _MEMORIES])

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
