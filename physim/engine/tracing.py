"""Turns a family's rules into straight-line code, from which every back end is made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, get_type_hints

from physim.engine.symbols import Plane, Rule, Value, as_value
from physim.errors import PhysimError

ROLES = ("field", "map", "drive", "constant", "clock", "chance", "bell", "kick")


class Step(NamedTuple):
    """One operation. `operands` are positions of earlier steps.

    Steps without operands read something, which `detail` identifies: `number` (the number),
    `field` and `map` (name, down, right), `drive`, `constant` and `clock` (name), `mean` (field
    name, "region" or "lattice"), `bell` and `chance` (which draw of the sweep).
    """

    op: str
    operands: tuple[int, ...]
    detail: Any


@dataclass(frozen=True)
class Sweep:
    """One visit to every cell. All reads see the fields as they were before the visit."""

    steps: tuple[Step, ...]
    results: tuple[int, ...]  # For each field, the step that holds its next value.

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


def trace(rules: Sequence[Rule], substeps: int) -> TickPlan:
    """A tick applies `rules` in order, `substeps` times over."""
    roles: dict[str, str] = {}
    for rule in rules:
        for name, role in _roles(rule).items():
            if roles.setdefault(name, role) != role:
                raise PhysimError(f"{rule.__name__}: {name} is a {roles[name]} in another rule")

    def named(role: str) -> tuple[str, ...]:
        return tuple(name for name in roles if roles[name] == role)

    fields = named("field")
    sweeps = tuple(
        _sweep(rule, fields, is_first=substep == 0) for substep in range(substeps) for rule in rules
    )
    means = tuple(dict.fromkeys(mean for sweep in sweeps for mean in sweep.details("mean")))
    return TickPlan(
        sweeps, fields, named("map"), named("drive"), named("constant"), named("clock"), means
    )


def _roles(rule: Rule) -> dict[str, str]:
    hints = get_type_hints(rule, include_extras=True)
    roles = {}
    for name in rule.__code__.co_varnames[: rule.__code__.co_argcount]:
        roles[name] = getattr(hints.get(name), "__metadata__", ("",))[0]
        if roles[name] not in ROLES:
            raise PhysimError(
                f"{rule.__name__}: annotate {name} as "
                "Field, Map, Drive, Constant, Beat, Chance, Bell or Kick"
            )
    return roles


def _plane(role: str, name: str) -> Plane:
    return Plane(role, detail=(name, 0, 0), name=name)


def _arguments(rule: Rule, is_first: bool) -> dict[str, Value]:
    arguments: dict[str, Value] = {}
    draws = 0
    for name, role in _roles(rule).items():
        if role in ("field", "map"):
            arguments[name] = _plane(role, name)
        elif role in ("drive", "constant", "clock"):
            arguments[name] = Value(role, detail=name)
        else:
            draw = Value("bell" if role == "bell" else "chance", detail=draws)
            if role == "kick":
                draw = draw * 12**0.5 - 3**0.5 if is_first else as_value(0)
            arguments[name] = draw
            draws += 1
    return arguments


def _sweep(rule: Rule, fields: tuple[str, ...], is_first: bool) -> Sweep:
    updates = rule(**_arguments(rule, is_first))
    if strangers := sorted(set(updates) - set(fields)):
        raise PhysimError(f"{rule.__name__}: returns {strangers[0]}, which is not a Field")
    positions: dict[Step, int] = {}
    visited: dict[Value, int] = {}

    def record(value: Value) -> int:
        if value not in visited:
            step = Step(value.op, tuple(map(record, value.operands)), value.detail)
            visited[value] = positions.setdefault(step, len(positions))
        return visited[value]

    results = tuple(record(as_value(updates.get(name, _plane("field", name)))) for name in fields)
    return Sweep(tuple(positions), results)
