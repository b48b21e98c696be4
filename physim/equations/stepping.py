"""From a preset's rates to the engine's rules: explicit Euler steps, on all fields at once."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from physim.engine.symbols import DeclaredRule, Number, Role, Value, choose, clip
from physim.equations.evaluation import Evaluator, symbolic
from physim.equations.schema import EquationTables
from physim.equations.scope import Scope
from physim.equations.syntax import Expression, Name
from physim.equations.system import System

# No expression can spell these names.
RULE_MAP, REGION_MAP = "each cell's rule", "each cell's region"
_ENGINE_ROLES: Mapping[str, Role] = {
    "input": "drive",
    "parameter": "constant",
    "mechanism": "constant",
    "clock": "clock",
    "map": "map",
    "region constant": "map",
    "coordinate": "map",
}

Moving = tuple[tuple[str, ...], ...]
"""For each scope, the fields that a sweep moves."""


def rules_of(system: System) -> list[DeclaredRule]:
    """A field with n substeps of its own moves in the first n sweeps of each substep."""
    counts = [{n: f.substeps for n, f in scope.tables.fields.items()} for scope in system.scopes]
    sweeps = [
        tuple(tuple(name for name in own if own[name] > number) for own in counts)
        for number in range(max(count for own in counts for count in own.values()))
    ]
    rules = {
        moving: DeclaredRule("fields", _inputs(system, moving), partial(_update, system, moving))
        for moving in dict.fromkeys(sweeps)
    }
    return [rules[moving] for moving in sweeps]


def seen_by(rule: str, tables: EquationTables, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values, with the rule's parameters under the short names by which it knows them."""
    names = {name: f"{rule}.{name}" for name in tables.rules[rule].parameters}
    return {**values, **{short: values[full] for short, full in names.items() if full in values}}


def _expressions(scope: Scope, fields: tuple[str, ...]) -> list[Expression]:
    return [table[name] for name in fields for table in (scope.rates, scope.noises)]


def _offered(system: System, moving: Moving) -> list[str]:
    """The rules' definitions that the lattice's moving fields read."""
    read = system.reads(*_expressions(system, moving[-1]))
    return [name for name in system.named("regional definition") if name in read]


def _inputs(system: System, moving: Moving) -> dict[str, Role]:
    inputs: dict[str, Role] = dict.fromkeys(system.tables.all_fields, "field")
    offered = _offered(system, moving)
    *rules, lattice = zip([*system.rules, ""], system.scopes, moving, strict=True)
    # With the lattice's inputs first, its compiled code stays the same when a rule changes.
    for key, scope, fields in (lattice, *rules):
        expressions = _expressions(scope, fields)
        expressions += [scope.definitions[name] for name in offered if name in scope.definitions]
        read, own = scope.reads(*expressions), system.tables.rules[key].parameters if key else {}
        for name, role in scope.roles.items():
            if name in read and role in _ENGINE_ROLES:
                inputs[f"{key}.{name}" if name in own else name] = _ENGINE_ROLES[role]
        for owner, node in scope.random_numbers(*expressions):
            inputs[_draw_name(owner, node)] = "bell" if node.name == "normal" else "chance"
        inputs |= {f"{name} noise": "bell" for name in fields if scope.is_noisy(name)}
    return inputs | (dict.fromkeys((RULE_MAP, REGION_MAP), "map") if system.rules else {})


def _update(system: System, moving: Moving, given: Mapping[str, Value]) -> dict[str, Number]:
    def evaluator(scope: Scope, values: Mapping[str, Any], walls: Value | None) -> Evaluator:
        functions = symbolic(system.stepping.dx, system.stepping.stencil, walls)
        return Evaluator(scope, values, functions, lambda *place: given[_draw_name(*place)])

    lattice, offered = evaluator(system, given, None), _offered(system, moving)
    changed = list(dict.fromkeys(name for fields in moving[:-1] for name in fields))
    options: dict[str, list[Number]] = {name: [] for name in changed + offered}
    for (key, scope), fields in zip(system.rules.items(), moving, strict=False):
        own = [scope.definitions[name] for name in offered if name in scope.definitions]
        # The lattice's definitions mean the same everywhere, so their derivatives cross walls.
        shared = {
            name: lattice.defined(name)
            for name in scope.needs(*_expressions(scope, fields), *own)
            if name in system.definitions
        }
        evaluate = evaluator(scope, seen_by(key, system.tables, given) | shared, given[REGION_MAP])
        values = {name: given[name] for name in scope.rates} | _steps(
            scope, fields, evaluate, given
        )
        values |= {n: evaluate.defined(n) for n in offered if n in scope.definitions}
        for name, listed in options.items():
            listed.append(values.get(name, 0.0))
    chosen = {name: choose(given[RULE_MAP], listed) for name, listed in options.items()}
    lattice.values |= {name: chosen.pop(name) for name in offered}
    return {**chosen, **_steps(system, moving[-1], lattice, given)}


def _steps(
    scope: Scope, fields: tuple[str, ...], evaluate: Evaluator, given: Mapping[str, Value]
) -> dict[str, Value]:
    updates = {}
    for name in fields:
        field = scope.tables.fields[name]
        dt = scope.stepping.dt / field.substeps
        value = given[name] + dt * evaluate(scope.rates[name])
        if scope.is_noisy(name):
            value += math.sqrt(dt) * evaluate(scope.noises[name]) * given[f"{name} noise"]
        updates[name] = clip(value, *field.limits) if field.limits else value
    return updates


def _draw_name(owner: Expression, node: Name) -> str:
    """Each mention of a random number is a draw of its own."""
    return f"{owner.key} {node.at}"
