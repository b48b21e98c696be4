"""A preset's equations, parsed, with every name checked against the place that uses it."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from physim.equations.schema import MAX_SWEEPS, EquationTables
from physim.equations.syntax import (
    MEANS,
    NAME,
    STENCILS,
    Call,
    Expression,
    Name,
    Node,
    Number,
    parse,
)
from physim.errors import PhysimError, quoted, suggestion

MAX_NAME_LENGTH = 40
MAX_NODES = 20_000
_TOO_MANY = f"over the limit of {MAX_NODES:,} numbers, names and operations"
BUILT_IN = {
    **dict.fromkeys(("pi", "side", "dt", "dx"), "number"),
    **dict.fromkeys(("row", "column", "region"), "coordinate"),
    **dict.fromkeys(("uniform", "normal"), "random number"),
    **dict.fromkeys(("lattice_uniform", "region_uniform"), "shared random number"),
}
"""Their roles. A preset that gives one of these names a meaning of its own gets that meaning."""
_FIXED = {"number", "coordinate", "parameter", "mechanism", "region constant", "map"}
_DRAWN = {"random number", "shared random number"}
ALLOWED = {
    "a map": _FIXED | _DRAWN,
    "a start": _FIXED | _DRAWN | {"field"},
    "a rate": _FIXED | {"field", "input", "clock", "random number", "derivative", "mean"},
    "a derivative": _FIXED | {"field", "clock"},
}
"""The roles that may appear in each place."""


class System:
    def __init__(self, tables: EquationTables, side: int) -> None:
        if tables.equations is None:
            raise PhysimError("equations: is missing")
        self.tables, self.stepping, self.side = tables, tables.equations, side
        declared = self._declared_roles()
        self.roles = declared | {name: BUILT_IN[name] for name in BUILT_IN if name not in declared}
        numbers = {"pi": math.pi, "side": side, "dt": self.stepping.dt, "dx": self.stepping.dx}
        self.numbers = {name: float(numbers[name]) for name in self.named("number")}
        self.definitions = self._parsed("definitions.{}", tables.definitions)
        self.maps = self._parsed("maps.{}", tables.maps)
        self.rates, self.starts, self.noises = (
            self._parsed(
                f"fields.{{}}.{key}", {n: getattr(f, key) for n, f in tables.fields.items()}
            )
            for key in ("rate", "start", "noise")
        )
        self._check_sizes()
        self._repeated_nodes = 0
        self._needs: dict[str, set[str]] = {}
        for name, definition in self.definitions.items():
            self._check_known(definition, set(self.definitions).difference(self._needs))
            self._needs[name] = {name, *self.needs(definition)}
        for place, table in (("a map", self.maps), ("a start", self.starts)):
            for number, expression in enumerate(table.values()):
                self._check_place(expression, place, set(list(table)[number:]))
        for expression in (*self.rates.values(), *self.noises.values()):
            self._check_place(expression, "a rate", set())
        self._check_uses()

    def named(self, role: str) -> list[str]:
        return [name for name, own in self.roles.items() if own == role]

    def needs(self, *expressions: Expression) -> list[str]:
        """The definitions that expressions rest on, each after those that it rests on itself."""
        names = (name for expression in expressions for name in expression.names)
        needed = set().union(*(self._needs.get(name, ()) for name in names))
        return [name for name in self.definitions if name in needed] if needed else []

    def reads(self, *expressions: Expression) -> set[str]:
        """The names that expressions read, directly or through definitions."""
        needed = self.needs(*expressions)
        every = (*expressions, *(self.definitions[name] for name in needed))
        return set().union(*(expression.names for expression in every)).difference(needed)

    def random_numbers(self, *expressions: Expression) -> Iterator[tuple[Expression, Name]]:
        for owner, node in self._reached(*expressions):
            if isinstance(node, Name) and self.roles[node.name] in _DRAWN:
                yield owner, node

    def is_noisy(self, field: str) -> bool:
        return self.noises[field].tree != Number(0)

    def _declared_roles(self) -> dict[str, str]:
        tables, roles = self.tables, dict[str, str]()
        for key, role, names in (
            ("fields", "field", tables.fields),
            ("parameters", "parameter", tables.parameters),
            ("definitions", "definition", tables.definitions),
            ("maps", "map", tables.maps),
            ("regions.constants", "region constant", tables.regions.constants),
            ("clocks", "clock", tables.clocks),
            ("mechanisms", "mechanism", tables.mechanisms),
            ("equations.inputs", "input", self.stepping.inputs),
        ):
            for name in names:
                if len(name) > MAX_NAME_LENGTH or not re.fullmatch(NAME, name):
                    raise PhysimError(
                        f"{key}: {quoted(name)} is not a name. A name is up to {MAX_NAME_LENGTH} "
                        "Latin or Greek letters, digits and underscores, and starts with no digit"
                    )
                if name in roles:
                    raise PhysimError(f"{key}: {name} is already the name of {_one(roles[name])}")
                roles[name] = role
        return roles

    @staticmethod
    def _parsed(key: str, texts: Mapping[str, str]) -> dict[str, Expression]:
        return {name: parse(text, key.format(name)) for name, text in texts.items()}

    def _check_sizes(self) -> None:
        if not self.rates:
            raise PhysimError("fields: is missing. Give each field a table, such as [fields.u]")
        nodes = 0
        for table in (self.definitions, self.maps, self.rates, self.starts, self.noises):
            for expression in table.values():
                nodes += len(expression.nodes)
                if nodes > MAX_NODES:
                    raise PhysimError(f"{expression.key}: takes the preset {_TOO_MANY}")
        for name, field in self.tables.fields.items():
            if field.substeps * self.stepping.substeps > MAX_SWEEPS:
                raise PhysimError(
                    f"fields.{name}.substeps: times equations.substeps, "
                    f"it is over the limit of {MAX_SWEEPS:,} steps in a tick"
                )
        regions = self.tables.regions
        if regions.count > self.side:
            raise PhysimError(f"regions.count: must be at most the side, {self.side}")
        for name, spans in regions.constants.items():
            if len(spans) != regions.count:
                raise PhysimError(
                    f"regions.constants.{name}: needs one entry for each of the "
                    f"{regions.count} regions, not {len(spans)}"
                )

    def _check_known(self, expression: Expression, later: set[str]) -> None:
        for node in expression.nodes:
            if isinstance(node, Name):
                self._check_name(expression, node, later)

    def _check_name(self, expression: Expression, node: Name, later: set[str]) -> None:
        if node.name not in self.roles:
            hint = suggestion(node.name, self.roles) or " Give it a value under [parameters]"
            expression.refuse(node, f"unknown name {quoted(node.name)}.{hint}")
        if node.name in later:
            expression.refuse(node, f"{node.name} is used before it is given. Give it further up")

    def _reached(self, *expressions: Expression) -> Iterator[tuple[Expression, Node]]:
        for owner in (*expressions, *(self.definitions[name] for name in self.needs(*expressions))):
            yield from ((owner, node) for node in owner.nodes)

    def _check_place(self, expression: Expression, place: str, later: set[str]) -> None:
        for owner, node in self._reached(expression):
            # A derivative repeats its argument in each neighbour, definitions included.
            self._repeated_nodes += place == "a derivative"
            if self._repeated_nodes > MAX_NODES:
                expression.refuse(expression.tree, f"the derivatives hold {_TOO_MANY}")
            if isinstance(node, Name):
                self._check_name(owner, node, later)
                name, role = node.name, self.roles[node.name]
            elif isinstance(node, Call) and node.function in STENCILS + MEANS:
                name, role = node.function, "mean" if node.function in MEANS else "derivative"
            else:
                continue
            if role != "definition" and role not in ALLOWED[place]:
                user = (
                    ""
                    if owner.key == expression.key
                    else f" ({expression.key} uses this definition)"
                )
                owner.refuse(node, f"{name} is {_one(role)}, which {place} cannot hold{user}")
            if isinstance(node, Call):
                inner = node.arguments[0]
                if role == "derivative":
                    self._check_place(replace(owner, tree=inner), "a derivative", set())
                elif not (isinstance(inner, Name) and inner.name in self.rates):
                    owner.refuse(node, f"{name} takes the name of a field")

    def _check_uses(self) -> None:
        read = self.reads(*self.rates.values(), *self.noises.values())
        for name in self.stepping.inputs:
            if name not in read and "inputs" in self.stepping.model_fields_set:
                raise PhysimError(f"equations.inputs: no rate uses {name}")
        read |= self.reads(*self.maps.values(), *self.starts.values())
        for name, mechanism in self.tables.mechanisms.items():
            if name not in read:
                raise PhysimError(
                    f"mechanisms.{name}: no expression uses it. Multiply its terms by {name}"
                )
            for field in mechanism.fields:
                if field not in self.rates:
                    hint = suggestion(field, self.rates)
                    raise PhysimError(f"mechanisms.{name}.fields: no field {quoted(field)}.{hint}")


def _one(role: str) -> str:
    return f"an {role}" if role == "input" else f"a {role}"
