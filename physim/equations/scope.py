"""Equations, parsed, with every name checked against the place that uses it."""

import math
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace

from physim.equations.functions import MEANS, STENCILS
from physim.equations.schema import MAX_SWEEPS, EquationTables
from physim.equations.syntax import Call, Expression, Name, Node, Number, parse, renamed
from physim.errors import PhysimError, quoted, suggestion

MAX_NODES = 20_000
_TOO_MANY = f"over the limit of {MAX_NODES:,} numbers, names and operations"
LETTERS = {"t": "time", "x": "coordinate", "y": "coordinate", "π": "number"}
"""Built-in names that a rule too may take for its own. They are then built in nowhere."""
BUILT_IN = {
    **dict.fromkeys(("pi", "side", "dt", "dx"), "number"),
    **dict.fromkeys(("row", "column", "region"), "coordinate"),
    **dict.fromkeys(("uniform", "normal"), "random number"),
    **dict.fromkeys(("lattice_uniform", "region_uniform", "blue_noise"), "shared random number"),
    **LETTERS,
}
"""Their roles. A preset that gives one of these names a meaning of its own gets that meaning."""
_FIXED = {"number", "coordinate", "parameter", "mechanism", "region constant", "map"}
_DRAWN = {"random number", "shared random number"}
_FIELDS = ("field", "regional field")
_RATE = _FIXED | {
    "field",
    "regional field",
    "input",
    "clock",
    "time",
    "random number",
    "derivative",
    "mean",
}
ALLOWED = {
    "a map": _FIXED | _DRAWN,
    "a start": _FIXED | _DRAWN | {"field", "time"},
    "a rate": _RATE | {"regional definition"},
    "a derivative": _RATE - {"random number"},
}
"""The roles that may appear in each place."""


class Scope:
    """The equations of the whole lattice, or those of one rule with all else that it can see."""

    def __init__(
        self,
        tables: EquationTables,
        side: int,
        roles: dict[str, str],
        prefix: str,
        outer: "Scope | None",
    ) -> None:
        assert tables.equations
        self.tables, self.stepping, self.side, self.prefix = tables, tables.equations, side, prefix
        self.built_in: dict[str, str] = outer.built_in if outer else built_in(tables)
        self.roles = roles | {name: own for name, own in self.built_in.items() if name not in roles}
        numbers = {"side": side, "dt": self.stepping.dt, "dx": self.stepping.dx}
        numbers |= dict.fromkeys(("pi", "π"), math.pi)
        self.numbers = {name: float(numbers[name]) for name in self.named("number")}
        self.own_definitions = self._parsed("definitions.{}", tables.definitions)
        self.definitions: dict[str, Expression] = (
            outer.definitions if outer else {}
        ) | self.own_definitions
        self.maps = self._parsed("maps.{}", tables.maps)
        self.rates, self.starts, self.noises = (
            self._parsed(
                f"fields.{{}}.{key}", {n: getattr(f, key) for n, f in tables.fields.items()}
            )
            for key in ("rate", "start", "noise")
        )
        self.nodes: int = outer.nodes if outer else 0
        self._check_sizes()
        self._outer = outer
        self._repeated_nodes = 0
        self._needs: dict[str, set[str]] = dict(outer._needs) if outer else {}
        for name, definition in self.own_definitions.items():
            self._check_known(definition, set(self.definitions).difference(self._needs))
            self._needs[name] = {name, *self.needs(definition)}
        for place, table in (("a map", self.maps), ("a start", self.starts)):
            for number, expression in enumerate(table.values()):
                self.check_place(expression, place, set(list(table)[number:]))
        for expression in (*self.rates.values(), *self.noises.values()):
            self.check_place(expression, "a rate", set())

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

    def functions(self, *expressions: Expression) -> set[str]:
        """Those that expressions call, directly or through definitions."""
        every = (*expressions, *(self.definitions[name] for name in self.needs(*expressions)))
        return set().union(*(expression.functions for expression in every))

    def random_numbers(self, *expressions: Expression) -> Iterator[tuple[Expression, Name]]:
        for owner, node in self._reached(*expressions):
            if isinstance(node, Name) and self.roles[node.name] in _DRAWN:
                yield owner, node

    def is_noisy(self, field: str) -> bool:
        return self.noises[field].tree != Number(0)

    def _parsed(self, key: str, texts: Mapping[str, str]) -> dict[str, Expression]:
        parsed = {name: parse(text, self.prefix + key.format(name)) for name, text in texts.items()}
        return {name: self._respelt(expression) for name, expression in parsed.items()}

    def _respelt(self, expression: Expression) -> Expression:
        """Unicode has two codes for µ and for some other letters, and keyboards differ."""
        if not (unknown := [name for name in expression.names if name not in self.roles]):
            return expression
        known = {unicodedata.normalize("NFKC", name): name for name in self.roles}
        names = {name: known.get(unicodedata.normalize("NFKC", name), name) for name in unknown}
        return replace(expression, tree=renamed(expression.tree, names))

    def _check_sizes(self) -> None:
        for table in (self.own_definitions, self.maps, self.rates, self.starts, self.noises):
            for expression in table.values():
                self.nodes += len(expression.nodes)
                if self.nodes > MAX_NODES:
                    raise PhysimError(f"{expression.key}: takes the preset {_TOO_MANY}")
        for name, field in self.tables.fields.items():
            if field.substeps > 1 and self.stepping.method == "rk4":
                raise PhysimError(
                    f"{self.prefix}fields.{name}.substeps: rk4 moves all fields together. "
                    "Remove this key, and shorten equations.dt instead"
                )
            if field.substeps * self.stepping.substeps > MAX_SWEEPS:
                raise PhysimError(
                    f"{self.prefix}fields.{name}.substeps: times equations.substeps, "
                    f"it is over the limit of {MAX_SWEEPS:,} steps in a tick"
                )

    def _check_known(self, expression: Expression, later: set[str]) -> None:
        for node in expression.nodes:
            if isinstance(node, Name):
                self._check_name(expression, node, later)

    def _check_name(self, expression: Expression, node: Name, later: set[str]) -> None:
        is_borrowed = self._outer and not expression.key.startswith(self.prefix)
        if self._outer and is_borrowed and self._outer.roles[node.name] == "regional definition":
            circle = f"so {self.prefix[:-1]} cannot use this definition"
            expression.refuse(node, f"{node.name} comes from the rules, {circle}")
        if node.name not in self.roles:
            # A built-in name of a letter or two is like too many others.
            likely = [name for name in self.roles if name not in BUILT_IN or len(name) > 2]
            hint = suggestion(node.name, likely) or " Give it a value under [parameters]"
            if node.name == "time" and self.roles.get("t") == "time":
                hint = " The time is t"
            expression.refuse(node, f"unknown name {quoted(node.name)}.{hint}")
        if node.name in later:
            expression.refuse(node, f"{node.name} is used before it is given. Give it further up")

    def _reached(self, *expressions: Expression) -> Iterator[tuple[Expression, Node]]:
        for owner in (*expressions, *(self.definitions[name] for name in self.needs(*expressions))):
            yield from ((owner, node) for node in owner.nodes)

    def check_place(self, expression: Expression, place: str, later: set[str]) -> None:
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
                owner.refuse(
                    node, f"{name} is {with_article(role)}, which {place} cannot hold{user}"
                )
            if isinstance(node, Call):
                inner = node.arguments[0]
                if role == "derivative":
                    self.check_place(replace(owner, tree=inner), "a derivative", set())
                elif not (isinstance(inner, Name) and self.roles.get(inner.name) in _FIELDS):
                    owner.refuse(node, f"{name} takes the name of a field")


def built_in(tables: EquationTables) -> dict[str, str]:
    own = (each for r in tables.rules.values() for each in (r.fields, r.parameters, r.definitions))
    taken = {name for names in own for name in LETTERS if name in names}
    return {name: role for name, role in BUILT_IN.items() if name not in taken}


def with_article(role: str) -> str:
    return {"input": "an input", "time": "the time"}.get(role, f"a {role}")
