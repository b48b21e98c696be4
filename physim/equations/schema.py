"""What the tables of an equation preset may say."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, WithJsonSchema

from physim.equations.sections import Range, Section, Span, Within
from physim.errors import quoted

MAX_FIELDS = 32
MAX_NAMES = 512
"""Of parameters, and of definitions."""
MAX_SWEEPS = 1000
MAX_REGIONS = 64


def _read_formula(value: Any) -> str:
    if type(value) not in (str, int, float):
        raise ValueError(f"must be a number, or an expression in quotes, not {quoted(value)}")
    if type(value) is float and not math.isfinite(value):
        raise ValueError(f"must be a finite number, not {value}")
    return str(value)


Formula = Annotated[str, PlainValidator(_read_formula), WithJsonSchema({"format": "formula"})]
Point = Annotated[list[float], Field(min_length=2, max_length=2)]
Interval = Annotated[Span, Within(is_wide=True)]


class Stepping(Section):
    """`[equations]`: how the rates are integrated."""

    dt: float = Field(ge=1e-12, le=1e12)
    substeps: int = Field(default=1, ge=1, le=MAX_SWEEPS)
    dx: float = Field(default=1.0, ge=1e-9, le=1e9)
    stencil: Literal[5, 9] = 5
    inputs: list[str] = Field(default=["input"], min_length=1, max_length=16)
    description: str = Field(default="", max_length=4000)
    method: Literal["euler", "rk4", "map"] = "euler"
    """A map takes Euler's steps, but they are the model itself, so nothing checks them."""
    later_keys = ("method",)


class FieldEquation(Section):
    """`[fields.NAME]`"""

    rate: Formula
    start: Formula = "0"
    noise: Formula = "0"
    limits: Interval | None = None
    substeps: int = Field(default=1, ge=1, le=64)
    """Steps that this field takes within each substep."""
    title: str = Field(default="", max_length=200)
    range: Interval | None = None
    """Its usual values, which its view spans."""
    compensated: bool = False
    """Whether what float32 rounds off each step is kept, and added to the next."""
    later_keys = ("compensated",)


class Regions(Section):
    count: int = Field(default=1, ge=1, le=MAX_REGIONS)
    layout: Literal["stripes", "patches"] = "stripes"
    constants: dict[str, list[Span]] = Field(default={}, max_length=64)
    """For each name, a number or a range for each region."""
    centres: list[Point] = Field(default=[], max_length=MAX_REGIONS)
    """Those of the patches, which the seed draws otherwise."""
    later_keys = ("centres",)


class RegionalRule(Section):
    """`[rules.NAME]`: fields that live in some regions, with names that only this rule sees."""

    regions: list[Annotated[int, Field(ge=0)]] = Field(min_length=1, max_length=MAX_REGIONS)
    parameters: dict[str, Span] = Field(default={}, max_length=64)
    fields: dict[str, FieldEquation] = Field(default={}, max_length=MAX_FIELDS)
    definitions: dict[str, Formula] = Field(default={}, max_length=64)


class Pulse(Section):
    """`[clocks.NAME]`: 1 for `width` ticks in every `period`, and otherwise 0."""

    period: Annotated[Span, Within(1, 1e7)]
    width: Annotated[Span, Within(0, 1e7)]
    phase: Annotated[Span, Within(0, 1e7)] = Range(0, 0)
    jitter: float = Field(default=0.0, ge=0, le=1e7)
    """The most by which a start shifts the phase."""


class Mechanism(Section):
    """`[mechanisms.NAME]`: NAME is 1 in the expressions, and 0 in the control experiment."""

    kind: str = Field(default="", max_length=60)
    title: str = Field(default="", max_length=200)
    description: str = Field(default="", max_length=4000)
    fields: list[str] = Field(default=[], max_length=MAX_FIELDS)
    dormant: bool = False
    """Whether it sleeps until a deliberate experiment wakes it."""
    depth: int | None = Field(default=None, ge=0, le=MAX_REGIONS)
    """In a mosaic, the messengers between it and the dials."""
    program: list[dict[str, Any]] | None = None
    """A dial program that shows it."""
    caption: str = Field(default="", max_length=400)
    """What that program does, for its film."""
    later_keys = ("depth",)


class EquationTables(Section):
    """The tables of a preset that state its physics."""

    parameters: dict[str, Span] = Field(default={}, max_length=MAX_NAMES)
    equations: Stepping | None = None
    fields: dict[str, FieldEquation] = Field(default={}, max_length=MAX_FIELDS)
    definitions: dict[str, Formula] = Field(default={}, max_length=MAX_NAMES)
    maps: dict[str, Formula] = Field(default={}, max_length=64)
    regions: Regions = Regions()
    clocks: dict[str, Pulse] = Field(default={}, max_length=16)
    mechanisms: dict[str, Mechanism] = Field(default={}, max_length=2 * MAX_REGIONS)
    rules: dict[str, RegionalRule] = Field(default={}, max_length=MAX_REGIONS)

    @property
    def all_fields(self) -> dict[str, list[FieldEquation]]:
        """Each field's table, or for a regional field its table in each rule that has it."""
        found: dict[str, list[FieldEquation]] = {}
        for fields in (*(rule.fields for rule in self.rules.values()), self.fields):
            for name, field in fields.items():
                found.setdefault(name, []).append(field)
        return found

    def refined(self, split: int, is_compensated: bool) -> Self:
        """With `dt` so many times shorter, and perhaps with every field compensated."""
        assert self.equations

        def changed(owner: Any, **more: Any) -> Any:
            update = {"compensated": True} if is_compensated else {}
            fields = {name: each.model_copy(update=update) for name, each in owner.fields.items()}
            return owner.model_copy(update={"fields": fields, **more})

        stepping = self.equations.model_copy(update={"dt": self.equations.dt / split})
        rules = {name: changed(rule) for name, rule in self.rules.items()}
        tables: Self = changed(self, equations=stepping, rules=rules)
        return tables

    @property
    def ranges(self) -> dict[str, Range]:
        """All that a seed draws: the parameters, each region's constants and the clocks' times."""
        ranges = dict(self.parameters)
        for key, rule in self.rules.items():
            ranges |= {f"{key}.{name}": span for name, span in rule.parameters.items()}
        for name, spans in self.regions.constants.items():
            ranges |= {f"{name}[{region}]": span for region, span in enumerate(spans)}
        for name, clock in self.clocks.items():
            ranges |= {f"{name}.{key}": getattr(clock, key) for key in ("period", "width", "phase")}
        return ranges
