"""The public grammar of contract programs: recipes, and how a program is drawn from one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from physim.interface.program import Segment, hold, ramp, repeat

Stratum = Literal["rest", "sustained", "pulse", "history", "law"]
Ticks = Annotated[int, Field(ge=1, le=1_000_000, strict=True)]
_End = TypeVar("_End")


def _as_pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _in_order(span: tuple[Any, Any]) -> tuple[Any, Any]:
    if span[0] > span[1]:
        raise ValueError("a range is written [least, most]")
    return span


Span = Annotated[tuple[_End, _End], BeforeValidator(_as_pair), AfterValidator(_in_order)]
Level = Annotated[float, Field(ge=-1, le=1)]


class StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class RecipeStep(StrictModel):
    """A stretch of a program. A range is drawn from evenly. Without a level, the dials rest."""

    ticks: Span[Ticks]
    level: Span[Level] | None = None
    to: Span[Level] | None = None
    """Ramp from `level` to this."""
    dials: str = Field("any", pattern=r"^(any|same|others|plain|device|stage|site|drive:\w+)$")
    count: Span[Ticks] | None = None
    """How many dials of that role are used. All of them by default."""
    flip: float = Field(0, ge=0, le=1)
    """The chance that each dial takes the opposite sign."""
    period: Span[Ticks] | None = None
    width: Span[Ticks] | None = None
    """With `period`: pulses of this many ticks, with rest between them."""

    @model_validator(mode="after")
    def _is_one_shape(self) -> "RecipeStep":
        if self.level is None and self.model_fields_set - {"ticks"}:
            raise ValueError("a step without a level is a rest, and takes only ticks")
        if (self.period is None) != (self.width is None) or (self.period and self.to):
            raise ValueError("pulses need both period and width, and cannot ramp")
        if self.period and self.width and self.width[1] >= self.period[0]:
            raise ValueError("width must be less than period")
        if self.period and self.period[1] > self.ticks[0]:
            raise ValueError("ticks must hold at least one period")
        return self


class Steps(StrictModel):
    steps: tuple[RecipeStep, ...] = Field(min_length=1, max_length=12)
    mirror: bool = False
    """Half of the time, turn every dial the other way."""

    @property
    def shortest(self) -> int:
        return sum(step.ticks[0] for step in self.steps)

    @property
    def longest(self) -> int:
        return sum(step.ticks[1] for step in self.steps)


class Recipe(Steps):
    stratum: Stratum
    copies: int = Field(1, ge=1, le=32)


@dataclass(frozen=True)
class Dials:
    """What is known of the dials. An agent knows their number; the evaluator knows it all."""

    count: int
    roles: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The dials in each role. A role that is absent or empty stands for any dial."""
    signs: Sequence[float] | None = None
    """-1 for a dial that is wired backward."""


def draw_program(recipe: Steps, dials: Dials, rng: np.random.Generator) -> list[Segment]:
    sign = rng.choice([-1, 1]) if recipe.mirror else 1
    pattern = np.ones(dials.count)
    program = []
    for step in recipe.steps:
        ticks = _whole(step.ticks, rng)
        if step.level is None:
            program.append(hold(ticks, np.zeros(dials.count)))
            continue
        pattern = _pattern(step, pattern, dials, rng)
        program += _driven(step, ticks, sign * pattern * np.asarray(dials.signs or 1), rng)
    return program


def _pattern(
    step: RecipeStep, last: NDArray[np.float64], dials: Dials, rng: np.random.Generator
) -> NDArray[np.float64]:
    """1 or -1 for each dial that the step uses, and 0 for the rest."""
    roles = {**dials.roles, "same": np.flatnonzero(last), "others": np.flatnonzero(last == 0)}
    pool = list(roles.get(step.dials, ())) or list(range(dials.count))
    chosen = rng.permutation(pool)[: _whole(step.count, rng) if step.count else None]
    pattern = np.zeros(dials.count)
    pattern[chosen] = last[chosen] if step.dials == "same" else 1
    return np.where(rng.random(dials.count) < step.flip, -pattern, pattern)


def _driven(
    step: RecipeStep, ticks: int, pattern: NDArray[np.float64], rng: np.random.Generator
) -> list[Segment]:
    def setting(span: tuple[float, float]) -> NDArray[np.float64]:
        # Adding zero turns -0.0 into 0.0, which would otherwise show the recipe's sign.
        return round(rng.uniform(*span), 2) * pattern + 0.0

    assert step.level is not None
    level, rest = setting(step.level), np.zeros(len(pattern))
    if step.to is not None:
        return [ramp(ticks, level, setting(step.to))]
    if step.period is None or step.width is None:
        return [hold(ticks, level)]
    period, width = _whole(step.period, rng), _whole(step.width, rng)
    pulses = repeat(ticks // period, [hold(width, level), hold(period - width, rest)])
    return [hold(ticks % period, rest), pulses] if ticks % period else [pulses]


def _whole(span: tuple[int, int], rng: np.random.Generator) -> int:
    return int(rng.integers(span[0], span[1] + 1))
