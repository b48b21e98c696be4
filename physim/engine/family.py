"""What a family of worlds must say about itself. The engine does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats
from physim.display.views import Fields as Fields
from physim.display.views import View as View
from physim.engine.guard import Guard
from physim.engine.layout import Clock as Clock
from physim.engine.layout import Layout as Layout
from physim.engine.rules.tracing import TickPlan, trace
from physim.engine.state import State
from physim.engine.symbols import Rule
from physim.errors import PhysimError

World: TypeAlias = Any
"""A `physim.World`. It holds its family, so only a subclass can name that type."""
StartFields: TypeAlias = Mapping[str, Floats | float]
Modes: TypeAlias = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Parameter:
    """A number that a preset sets, and the range in which the rule is sound and stable."""

    meaning: str
    low: float
    high: float
    default: float | None = None
    whole: bool = False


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
    def start(self, world: World, rng: np.random.Generator) -> StartFields:
        """Every field before settling. A number stands for a uniform field."""

    def senses(self, rng: np.random.Generator) -> Mapping[str, float]:
        """One gauge's mixture of fields, scaled so that its signal spans about 1."""
        return {self.plan.fields[0]: 1.0}

    def modes(self, world: World, fields: Fields) -> Modes:
        """Collective modes, one value per frame. Those named "group: label" share a chart."""
        return {f"mean: {name}": values.mean(axis=(-2, -1)) for name, values in fields.items()}

    def guard(self, world: World) -> Guard | None:
        """A rule that only approximates some equations has one. Most rules are the law itself."""
        return None

    def explain_explosion(self, world: World, state: State, dials: NDArray[Any]) -> str | None:
        """Where this run stopped being finite, if the family can tell."""
        return None

    def rejection_reason(self, world: World, start: State) -> str | None:
        """Why these laws lack the family's phenomenon and must be redrawn, if they do."""
        return None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Ignoring it would silently draw other worlds than its author meant.
        if hasattr(cls, "ailment"):
            raise PhysimError(f"{cls.__name__}.ailment: rename this method to rejection_reason")
