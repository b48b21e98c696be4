"""A law, the experiment that shows it, and the control in which it must vanish."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from physim.engine.world import World
from physim.laws.claims import Claim

Style = Literal["line", "points", "dashed"]


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    style: Style = "line"


def series(name: str, x: ArrayLike, y: ArrayLike, style: Style = "line") -> Series:
    return Series(name, np.asarray(x, float).tolist(), np.asarray(y, float).tolist(), style)


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    bands: Sequence[tuple[float, float, str]] = ()


@dataclass(frozen=True)
class Finding:
    """The outcome of one experiment. `summary` gives the measured numbers in a sentence."""

    holds: bool
    summary: str
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Phase:
    """One captioned part of a film. `claims` hold what the caption says of the outcome."""

    caption: str
    program: list[dict[str, Any]]
    claims: Sequence[Claim] = ()


def program_of(story: Sequence[Phase]) -> list[dict[str, Any]]:
    return [segment for phase in story for segment in phase.program]


@dataclass(frozen=True)
class Law:
    """The experiment may read hidden values, but acts on a world through its dials alone."""

    statement: str
    story: Callable[[World], list[Phase]]
    experiment: Callable[[World], Finding]
    control_description: str
    control: Callable[[World], World]
    mechanism: str = ""
    """What the control takes away, in a few words."""


@dataclass(frozen=True)
class Verdict:
    finding: Finding
    control: Finding

    @property
    def holds(self) -> bool:
        return bool(self.finding.holds and not self.control.holds)


def examine(law: Law, world: World) -> Verdict:
    """Runs the same experiment on the world and on its control."""
    return Verdict(law.experiment(world), law.experiment(law.control(world)))
