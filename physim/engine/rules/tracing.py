"""Turns a family's rules into straight-line code, from which every back end is made."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, get_args, get_type_hints

from physim.engine.rules.staging import staged
from physim.engine.symbols import MOMENTS, DeclaredRule, Role, Rule, Value, as_value, operands_first
from physim.errors import PhysimError


class Instruction(NamedTuple):
    """One operation. `operands` are positions of earlier steps.

    Steps without operands read something, which `detail` identifies: `number` (the number),
    `field` and `map` (name, down, right), `drive`, `constant`, `clock` and `moment` (name), `mean`
    (field name, "region" or "lattice"), `bell` and `chance` (which draw of the sweep), `chosen`
    (which `choose` of the plan).
    """

    op: str
    operands: tuple[int, ...]
    detail: Any


@dataclass(frozen=True)
class Sweep:
    """One visit to every cell. All reads see the fields as they were before the visit."""

    steps: tuple[Instruction, ...]
    results: tuple[int, ...]  # For each of the plan's planes, the step that holds its next value.

    def __hash__(self) -> int:
        return hash((len(self.steps), self.results))

    def details(self, op: str) -> list[Any]:
        return [step.detail for step in self.steps if step.op == op]


@dataclass(frozen=True)
class TickPlan:
    """The sweeps of one tick, in order, and the names of all that they read."""

    sweeps: tuple[Sweep, ...]
    fields: tuple[str, ...]
    maps: tuple[str, ...]
    drives: tuple[str, ...]
    constants: tuple[str, ...]
    clocks: tuple[str, ...]
    means: tuple[tuple[str, str], ...]
    carried: tuple[str, ...]
    scratch: tuple[str, ...]
    """Planes that hold nothing from one rule to the next."""
    rule_numbers: tuple[int, ...]
    """For each sweep of a substep, the rule that it belongs to."""

    def __hash__(self) -> int:
        """Cheap, since a kernel is looked up by its plan for every new world."""
        return hash((self.fields, self.constants, len(self.sweeps), self.sweeps[0].results))

    @cached_property
    def scalars(self) -> tuple[str, ...]:
        return self.clocks + self.constants + self.moments

    @cached_property
    def moments(self) -> tuple[str, ...]:
        return MOMENTS if any(sweep.details("moment") for sweep in self.distinct_sweeps) else ()

    @cached_property
    def planes(self) -> tuple[str, ...]:
        """All that sweeps write."""
        return self.fields + self.carried + self.scratch

    @property
    def substeps(self) -> int:
        return len(self.sweeps) // len(self.rule_numbers)

    @cached_property
    def inputs(self) -> tuple[tuple[str, object], ...]:
        """What each plane that is not a field holds. Drives come first."""
        chosen = range(sum(len(sweep.details("choose")) for sweep in self.distinct_sweeps))
        kinds = {"drive": self.drives, "map": self.maps, "mean": self.means, "chosen": chosen}
        return tuple((kind, name) for kind, names in kinds.items() for name in names)

    @cached_property
    def distinct_sweeps(self) -> tuple[Sweep, ...]:
        return tuple(dict.fromkeys(self.sweeps))

    @cached_property
    def chooser(self) -> tuple[str, int] | None:
        """The map by which its rules choose, and among how many options, if they do."""
        found = {
            (sweep.steps[step.operands[0]].detail[0], len(step.operands) - 1)
            for sweep in self.distinct_sweeps
            for step in sweep.steps
            if step.op == "choose"
        }
        if len(found) > 1:
            raise PhysimError("rules must all choose by one map, among as many options")
        return next(iter(found), None)

    @cached_property
    def field_reads(self) -> set[tuple[str, int, int]]:
        return {read for sweep in self.distinct_sweeps for read in sweep.details("field")}

    def place(self, read: Instruction) -> tuple[int, int, int]:
        """The plane that it reads, among the fields or the inputs, and how far down and right."""
        name, down, right = read.detail if read.op in ("field", "map") else (read.detail, 0, 0)
        if read.op == "field":
            return self.planes.index(name), down, right
        return self.inputs.index((read.op, name)), down, right


def trace(rules: Sequence[Rule], substeps: int) -> TickPlan:
    """A tick applies `rules` in order, `substeps` times over."""
    declared = [rule if isinstance(rule, DeclaredRule) else _declare(rule) for rule in rules]
    roles: dict[str, Role] = {}
    for rule in declared:
        for name, role in rule.inputs.items():
            if role not in get_args(Role):
                raise PhysimError(
                    f"{rule.name}: annotate {name} as "
                    "Field, Map, Drive, Constant, Beat, Chance, Bell or Kick"
                )
            if roles.setdefault(name, role) != role:
                raise PhysimError(f"{rule.name}: {name} is a {roles[name]} in another rule")

    def named(role: str) -> tuple[str, ...]:
        return tuple(name for name in roles if roles[name] == role)

    kept = named("field") + named("carried")
    updates = cache(lambda rule, has_kick: staged(_updates(rule, kept, has_kick)))
    first = [(rule, "kick" in rule.inputs.values()) for rule in declared]
    later = [(rule, False) for rule in declared if substeps > 1]
    written = (name for key in first + later for stage in updates(*key) for name in stage)
    scratch = tuple(name for name in dict.fromkeys(written) if name not in kept)
    recorded = {
        key: [_sweep(stage, kept + scratch) for stage in updates(*key)]
        for key in dict.fromkeys(first + later)
    }
    means = (mean for own in recorded.values() for sweep in own for mean in sweep.details("mean"))
    return TickPlan(
        tuple(sweep for key in first + later * (substeps - 1) for sweep in recorded[key]),
        fields=named("field"),
        maps=named("map"),
        drives=named("drive"),
        constants=named("constant"),
        clocks=named("clock"),
        means=tuple(dict.fromkeys(means)),
        carried=named("carried"),
        scratch=scratch,
        rule_numbers=tuple(number for number, key in enumerate(first) for _ in recorded[key]),
    )


def record(results: Sequence[Value]) -> Sweep:
    """The steps that compute the results, with equal steps merged."""
    positions: dict[Instruction, int] = {}
    found: dict[Value, int] = {}
    for value in operands_first(results):
        step = Instruction(value.op, tuple(found[used] for used in value.operands), value.detail)
        found[value] = positions.setdefault(step, len(positions))
    return Sweep(tuple(positions), tuple(found[result] for result in results))


def _declare(function: Any) -> DeclaredRule:
    hints = get_type_hints(function, include_extras=True)
    inputs: dict[str, Any] = {
        name: getattr(hints.get(name), "__metadata__", ("",))[0]
        for name in inspect.signature(function).parameters
    }
    return DeclaredRule(function.__name__, inputs, lambda values: function(**values))


def _symbols(inputs: Iterable[tuple[str, Role]], is_first: bool) -> dict[str, Value]:
    symbols: dict[str, Value] = {}
    draws = 0
    for name, role in inputs:
        if role in ("field", "carried", "map"):
            symbols[name] = Value("map" if role == "map" else "field", detail=(name, 0, 0))
        elif role in ("drive", "constant", "clock"):
            symbols[name] = Value(role, detail=name)
        else:
            draw = Value("bell" if role == "bell" else "chance", detail=draws)
            if role == "kick":
                draw = draw * 12**0.5 - 3**0.5 if is_first else as_value(0)
            symbols[name] = draw
            draws += 1
    return symbols


def _updates(rule: DeclaredRule, fields: tuple[str, ...], is_first: bool) -> dict[str, Value]:
    updates = rule.update(_symbols(rule.inputs.items(), is_first))
    if strangers := sorted(set(updates) - set(fields)):
        raise PhysimError(f"{rule.name}: returns {strangers[0]}, which is not a Field")
    return {name: as_value(value) for name, value in updates.items()}


def _sweep(updates: Mapping[str, Value], planes: tuple[str, ...]) -> Sweep:
    return record([updates.get(name, Value("field", detail=(name, 0, 0))) for name in planes])
