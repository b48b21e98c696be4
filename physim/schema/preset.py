"""What a preset file may say."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from physim.engine.family import Family
from physim.engine.world import MAX_TICKS
from physim.equations.family import EquationFamily
from physim.equations.schema import EquationTables
from physim.equations.sections import Range, Section, Share, Span, Within
from physim.equations.stability import check_step
from physim.equations.system import System
from physim.equations.views import trial_world
from physim.errors import PhysimError, quoted, suggestion
from physim.families import find_family
from physim.interface.grammar import Grammar
from physim.interface.program import parse_program
from physim.schema.instance import MAX_PROGRAM_TICKS, Instance

FORMAT = 1
_EQUATION_KEYS = tuple(key for key in EquationTables.model_fields if key != "parameters")
MAX_SEED = 2**63 - 1
MAX_TRUTH_WORK = 10**13
"""Cells times ticks, over all the programs and starts of one truth. It would take hours."""
Track = Literal["bulk", "chemistry", "ecology", "evolution"]
"""The tracks of the built-in worlds. A preset may name any other."""


class Dials(Section):
    count: int = Field(ge=1, le=64)
    placement: Literal["scatter", "tile", "regions"] = "scatter"
    radius: Annotated[Span, Within(2, 512)]
    strength: Annotated[Span, Within(1e-9, 1000)]
    inverted: Share = 0.0
    near: Share = 0.5


class Gauges(Section):
    count: int = Field(ge=1, le=256)
    dead: int = Field(default=0, ge=0)
    radius: Annotated[Span, Within(1, 16)] = Range(2.5, 4.0)
    gain: Annotated[Span, Within(0.01, 100)] = Range(0.6, 1.5)
    inverted: Share = 0.4
    offset: Annotated[Span, Within(-100, 100)] = Range(-0.4, 0.4)
    noise: Annotated[Span, Within(0, 10)] = Range(0.03, 0.06)
    near: Share = 0.5
    senses: list[dict[str, float]] = Field(default=[], max_length=256)
    """Mixtures of fields, dealt to the gauges in turn."""
    later_keys = ("senses",)


class Apparatus(Section):
    devices: list[Literal["stage", "gain", "switch", "any"]] = Field(default=[], max_length=16)
    ticks: Annotated[Span, Within(1, 100_000)] = Range(120, 200)
    travel: Annotated[Span, Within(1, 256)] = Range(36, 44)


class Preset(EquationTables):
    """A kind of world. A seed and a salt draw one world from it."""

    format: int = FORMAT
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$")
    version: int = Field(default=1, ge=1, le=10**6)
    track: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,31}$")
    family: str = Field(default="", max_length=1000)
    title: str = Field(default="", max_length=200)
    summary: str = Field(default="", max_length=4000)
    law: str | None = Field(default=None, max_length=200)
    showcase_seed: int = Field(default=0, ge=0, le=MAX_SEED)
    side: int = Field(ge=8, le=512)
    budget: int = Field(ge=1, le=10_000_000)
    settle: int = Field(ge=0, le=100_000)
    dials: Dials
    gauges: Gauges
    apparatus: Apparatus = Apparatus()
    contracts: Grammar = Field(default=Grammar.model_validate({}), strict=False)
    instance: Instance | None = Field(default=None, repr=False)
    source: str = Field(default="", repr=False)
    """The text of its file."""
    folder: Path = Field(default=Path(), repr=False)
    """Where its file is, which a family's path is relative to."""
    later_keys = (*_EQUATION_KEYS, "instance")

    @property
    def physics(self) -> Family:
        return find_family(self.family, self.folder) if self.family else self._equation_family

    @cached_property
    def _equation_family(self) -> EquationFamily:
        system, strength = System(self, self.side), self.dials.strength.high
        # A generated world is defined by its steps, and has been vetted as it is.
        is_generated = bool(self.instance and self.instance.dials)
        is_stated = "method" in system.stepping.model_fields_set
        is_map = system.stepping.method == "map" if is_stated else is_generated
        family = EquationFamily(system, self.title or self.id, self.settle, strength, is_map)
        check_step(system, lambda: trial_world(family, self.side, self.settle, strength))
        return family

    @property
    def system(self) -> System | None:
        """Its parsed equations, unless it names a family."""
        return None if self.family else self._equation_family.system

    @property
    def mixtures(self) -> list[dict[str, float]]:
        """What the gauges sense, in turn. With none, the family draws a mixture for each."""
        return self.gauges.senses or [{name: 1.0} for name in self.all_fields]

    @model_validator(mode="after")
    def _check_physics(self) -> Self:
        if not self.family and self.equations is None:
            raise ValueError("family: is missing. A preset has either a family or [equations]")
        if self.family:
            for key in _EQUATION_KEYS:
                if key in self.model_fields_set:
                    raise ValueError(f"{key}: a preset has either a family or equations, not both")
        elif self.law is not None:
            raise ValueError("law: an equation preset states its laws under [mechanisms]")
        fields = self.physics.plan.fields
        for number, mixture in enumerate(self.gauges.senses):
            if not mixture:
                raise ValueError(f"gauges.senses.{number}: must name a field")
            for name in mixture:
                if name not in fields:
                    hint = suggestion(name, fields)
                    raise ValueError(f"gauges.senses.{number}: no field {quoted(name)}.{hint}")
        for name, mechanism in self.mechanisms.items():
            try:
                if mechanism.program is not None:
                    parse_program(mechanism.program, self.dials.count, MAX_TICKS)
            except PhysimError as error:
                raise ValueError(f"mechanisms.{name}.program: {error}") from None
        return self

    @model_validator(mode="after")
    def _check_instance(self) -> Self:
        if self.instance:
            self.instance.check(self.physics.plan, self.mechanisms)
            for key, spec in (("dials", self.dials), ("gauges", self.gauges)):
                if (listed := len(getattr(self.instance, key))) not in (0, spec.count):
                    raise ValueError(f"{key}.count: must be {listed}, as many as instance.{key}")
        return self

    @model_validator(mode="after")
    def _check_work(self) -> Self:
        grammar = self.contracts
        if grammar.longest > MAX_PROGRAM_TICKS:
            raise ValueError(
                f"contracts: one can take {grammar.longest:,} ticks, over the limit of "
                f"{MAX_PROGRAM_TICKS:,}"
            )
        if self.instance and (listed := self.instance.contracts):
            ticks = sum(
                parse_program(program.segments, self.dials.count, MAX_PROGRAM_TICKS).ticks
                for program in listed.programs + listed.held_out
            )
        else:
            ticks = sum(recipe.copies * recipe.longest for recipe in grammar.programs)
            ticks += grammar.held_out * grammar.longest
        starts = grammar.truth_starts + grammar.pilot_starts
        if (self.settle + ticks) * starts * self.side**2 > MAX_TRUTH_WORK:
            raise ValueError(
                f"contracts: {self.settle + ticks:,} ticks from each of {starts:,} starts on "
                f"{self.side**2:,} cells are over the limit of {MAX_TRUTH_WORK:.0e} in all. "
                "Shorten the programs, or lower truth_starts."
            )
        return self

    @model_validator(mode="after")
    def _check_ports(self) -> Self:
        devices = len(self.apparatus.devices)
        if self.gauges.dead >= self.gauges.count:
            raise ValueError("gauges.dead: must be fewer than gauges.count")
        if devices >= self.dials.count or devices > self.gauges.count - self.gauges.dead:
            raise ValueError(
                "apparatus.devices: each takes a dial and a live gauge, and one dial must be left"
            )
        if self.dials.strength.high > self.physics.max_drive:
            raise ValueError(
                f"dials.strength: the rule is unstable above {self.physics.max_drive:g}"
            )
        return self

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        known, ranges = self.physics.parameters, self.ranges
        for name in self.parameters:
            if name not in known:
                raise ValueError(
                    f"parameters: the family has no {quoted(name)}.{suggestion(name, known)}"
                )
        for name, rule in known.items():
            span = ranges.get(name)
            if span is None and rule.default is None:
                raise ValueError(f"parameters.{name}: is missing ({rule.meaning})")
            if span and (span.low < rule.low or span.high > rule.high):
                raise ValueError(
                    f"parameters.{name}: must lie between {rule.low:g} and {rule.high:g}, "
                    "where the rule is stable and makes sense"
                )
            if span and rule.whole and not (span.low.is_integer() and span.high.is_integer()):
                raise ValueError(f"parameters.{name}: must be a whole number")
        return self
