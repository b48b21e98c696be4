"""All of a preset's equations: those of the whole lattice, and those of each regional rule."""

import re
from collections.abc import Collection, Iterable

from physim.equations.schema import MAX_FIELDS, EquationTables, RegionalRule
from physim.equations.scope import BUILT_IN, LETTERS, Scope, with_article
from physim.equations.syntax import NAME, Expression
from physim.errors import PhysimError, quoted, suggestion

MAX_NAME_LENGTH = 40


class System(Scope):
    def __init__(self, tables: EquationTables, side: int) -> None:
        if tables.equations is None:
            raise PhysimError("equations: is missing")
        roles = _declared(
            {},
            ("fields", "field", tables.fields),
            ("parameters", "parameter", tables.parameters),
            ("definitions", "definition", tables.definitions),
            ("maps", "map", tables.maps),
            ("regions.constants", "region constant", tables.regions.constants),
            ("clocks", "clock", tables.clocks),
            ("mechanisms", "mechanism", tables.mechanisms),
            ("equations.inputs", "input", tables.equations.inputs),
        )
        _declared(dict.fromkeys(tables.clocks, "clock"), ("rules", "rule", tables.rules))
        rule_roles = {name: _rule_roles(roles, name, rule) for name, rule in tables.rules.items()}
        super().__init__(tables, side, roles | _shared_roles(tables), "", None)
        self.rules: dict[str, Scope] = {}
        for name, rule in tables.rules.items():
            self.rules[name] = self._rule_scope(name, rule, rule_roles[name])
            self.nodes = self.rules[name].nodes
        self._check_regions()
        self._check_uses()

    @property
    def scopes(self) -> list[Scope]:
        return [*self.rules.values(), self]

    @property
    def most_own_substeps(self) -> int:
        return max(field.substeps for each in self.tables.all_fields.values() for field in each)

    def motions(self, scope: Scope) -> list[Expression]:
        """The rates and noises of a scope, and those of its definitions that the lattice reads."""
        read = set() if scope is self else self.reads(*self.rates.values(), *self.noises.values())
        offered = (value for name, value in scope.own_definitions.items() if name in read)
        return [*scope.rates.values(), *scope.noises.values(), *offered]

    def _rule_scope(self, name: str, rule: RegionalRule, roles: dict[str, str]) -> Scope:
        own = {"fields": rule.fields, "definitions": rule.definitions, "maps": {}}
        own["parameters"] = self.tables.parameters | rule.parameters
        scope = Scope(self.tables.model_copy(update=own), self.side, roles, f"rules.{name}.", self)
        for expression in self.motions(scope)[2 * len(rule.fields) :]:
            scope.check_place(expression, "a rate", set())
        return scope

    def _check_regions(self) -> None:
        regions, owners = self.tables.regions, dict[int, str]()
        if regions.count > self.side and regions.layout == "stripes":
            raise PhysimError(f"regions.count: must be at most the side, {self.side}")
        if regions.centres and regions.layout != "patches":
            raise PhysimError('regions.centres: need layout = "patches"')
        lists: dict[str, Collection[object]] = (
            {"centres": regions.centres} if regions.centres else {}
        )
        lists |= {f"constants.{name}": spans for name, spans in regions.constants.items()}
        for key, entries in lists.items():
            if len(entries) != regions.count:
                raise PhysimError(
                    f"regions.{key}: needs one entry for each of the "
                    f"{regions.count} regions, not {len(entries)}"
                )
        for name, rule in self.tables.rules.items():
            for region in rule.regions:
                if region >= regions.count:
                    raise PhysimError(
                        f"rules.{name}.regions: there is no region {region}. With regions.count = "
                        f"{regions.count}, they are numbered from 0 to {regions.count - 1}"
                    )
                if owners.setdefault(region, name) != name:
                    raise PhysimError(
                        f"rules.{name}.regions: region {region} already obeys {owners[region]}"
                    )

    def _check_uses(self) -> None:
        fields = self.tables.all_fields
        if not fields:
            raise PhysimError("fields: is missing. Give each field a table, such as [fields.u]")
        if len(fields) > MAX_FIELDS:
            raise PhysimError(
                f"rules: the fields have {len(fields)} names, over the limit of {MAX_FIELDS}. "
                "Use the same names in each rule"
            )
        read = set().union(*(scope.reads(*self.motions(scope)) for scope in self.scopes))
        for name in self.stepping.inputs:
            if name not in read and "inputs" in self.stepping.model_fields_set:
                raise PhysimError(f"equations.inputs: no rate uses {name}")
        read = read.union(*(s.reads(*s.maps.values(), *s.starts.values()) for s in self.scopes))
        for name, mechanism in self.tables.mechanisms.items():
            if name not in read:
                raise PhysimError(
                    f"mechanisms.{name}: no expression uses it. Multiply its terms by {name}"
                )
            for field in mechanism.fields:
                if field not in fields:
                    hint = suggestion(field, fields)
                    raise PhysimError(f"mechanisms.{name}.fields: no field {quoted(field)}.{hint}")


def _declared(known: dict[str, str], *tables: tuple[str, str, Iterable[str]]) -> dict[str, str]:
    """The known names' roles, and those of each table: its key, its role and its names."""
    roles = dict(known)
    for key, role, names in tables:
        for name in names:
            if len(name) > MAX_NAME_LENGTH or not re.fullmatch(NAME, name):
                raise PhysimError(
                    f"{key}: {quoted(name)} is not a name. A name is up to {MAX_NAME_LENGTH} "
                    "Latin or Greek letters, digits and underscores, and starts with no digit"
                )
            if name in roles:
                raise PhysimError(
                    f"{key}: {name} is already the name of {with_article(roles[name])}"
                )
            roles[name] = role
    return roles


def _rule_roles(outer: dict[str, str], name: str, rule: RegionalRule) -> dict[str, str]:
    return _declared(
        outer | {n: role for n, role in BUILT_IN.items() if n not in outer and n not in LETTERS},
        (f"rules.{name}.fields", "field", rule.fields),
        (f"rules.{name}.parameters", "parameter", rule.parameters),
        (f"rules.{name}.definitions", "definition", rule.definitions),
    )


def _shared_roles(tables: EquationTables) -> dict[str, str]:
    """What the whole lattice sees of the rules. Each name is 0 in a region whose rule lacks it."""
    fields = {name: "regional field" for rule in tables.rules.values() for name in rule.fields}
    definitions: dict[str, str] = {}
    for key, rule in tables.rules.items():
        definitions |= _declared(
            fields, (f"rules.{key}.definitions", "regional definition", rule.definitions)
        )
    return fields | definitions
