"""What a family of worlds must say about itself. The engine does the rest."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from physim.engine.geometry import Floats
from physim.engine.layout import Clock as Clock
from physim.engine.layout import Layout as Layout
from physim.engine.rules.tracing import TickPlan, trace
from physim.engine.state import State
from physim.engine.symbols import Rule
from physim.errors import PhysimError

if TYPE_CHECKING:
    from physim.engine.world import World

Fields: TypeAlias = Mapping[str, NDArray[Any]]
"""Arrays by field name. The last two axes are the lattice; any before them count frames."""


@dataclass(frozen=True)
class Parameter:
    """A number that a preset sets, and the range in which the rule is sound and stable."""

    meaning: str
    low: float
    high: float
    default: float | None = None
    whole: bool = False


@dataclass(frozen=True)
class View:
    """A way to see the lattice.

    Each layer is a weighted sum of fields, shown from `low` to `high`. A "pair" has two layers,
    each in a colour of its own. Cells where the field `mask` is under `mask_level` are left blank.
    """

    title: str
    layers: tuple[Mapping[str, float], ...]
    low: float
    high: float
    colours: Literal["diverging", "sequential", "pair"] = "sequential"
    labels: tuple[str, ...] = ()
    """The names of a pair's layers."""
    mask: str | None = None
    mask_level: float = 0.0

    def picture(self, fields: Fields) -> Floats:
        """Rows by columns, with a last axis of two for a pair. Blank cells are NaN."""
        layers = [sum(w * fields[name] for name, w in layer.items()) for layer in self.layers]
        picture = np.stack(layers, axis=-1).astype(float)
        if self.mask:
            picture[fields[self.mask] < self.mask_level] = np.nan
        return picture if self.colours == "pair" else picture[..., 0]


class Family(ABC):
    """A module defines one subclass, and an instance of it named FAMILY."""

    title: str
    description: str
    """The rule in plain words, and what emerges from it."""
    equations: Sequence[str] = ()
    """The rule in LaTeX, one equation each."""
    rules: Sequence[Rule]
    """Applied to the whole lattice one after another, `substeps` times per tick."""
    substeps: int = 1
    parameters: Mapping[str, Parameter]
    views: Sequence[View]
    max_drive: float = 1.0
    """The most input that all dials together may put on a cell."""
    mode_stride: int = 10
    """Ticks between samples of the modes, unless the caller chooses."""

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    @cached_property
    def plan(self) -> TickPlan:
        return trace(self.rules, self.substeps)

    def check(self) -> None:
        """Traces the rules, so that a slip in a user's module shows when it is loaded."""
        for name in ("title", "description", "rules", "parameters", "views"):
            if not hasattr(self, name):
                raise PhysimError(f"the family has no {name}")
        if not self.plan.fields:
            raise PhysimError("the rules take no Field")

    def lay_out(
        self, parameters: Mapping[str, float], side: int, rng: np.random.Generator
    ) -> Layout:
        return Layout()

    @abstractmethod
    def start(self, world: World, rng: np.random.Generator) -> Mapping[str, Floats | float]:
        """Every field before settling. A number stands for a uniform field."""

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        """One gauge's mixture of fields, scaled so that its signal spans about 1."""
        return {self.plan.fields[0]: 1.0}

    def modes(self, world: World, fields: Fields) -> Mapping[str, NDArray[Any]]:
        """Collective modes, one value per frame. Those named "group: label" share a chart."""
        return {f"mean: {name}": values.mean(axis=(-2, -1)) for name, values in fields.items()}

    def explain_explosion(self, world: World, state: State, dials: NDArray[Any]) -> str | None:
        """Where this run stopped being finite, if the family can tell."""
        return None

    def rejection_reason(self, world: World, start: State) -> str | None:
        """Why these laws lack the family's phenomenon and must be redrawn, if they do."""
        return None

    ailment = rejection_reason  # Its name in release 0.1.

    def __init_subclass__(cls) -> None:
        """A subclass may override that method under either name, and call it by either."""
        super().__init_subclass__()
        names = "rejection_reason", "ailment"
        for name, other in (names, names[::-1]):
            if name in vars(cls):
                setattr(cls, other, vars(cls)[name])
