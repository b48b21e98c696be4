"""From a preset's rates to the engine's rules: explicit steps, on all fields at once."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

from physim.engine.symbols import (
    DeclaredRule,
    Number,
    Role,
    Value,
    as_value,
    choose,
    clip,
    stored,
    where,
)
from physim.equations import timing
from physim.equations.derivatives import Derivatives
from physim.equations.evaluation import Evaluator, symbolic
from physim.equations.schema import EquationTables, FieldEquation
from physim.equations.scope import Scope
from physim.equations.syntax import Expression, Name
from physim.equations.system import System

STABLE_DECAY = {"euler": 2.0, "rk4": 2.785}
"""The most that dt times a rate of decay may be."""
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
Outputs = Callable[[Scope, str, Evaluator], Mapping[str, Number]]
"""What to work out for one moving field, by name."""


def rules_of(system: System) -> list[DeclaredRule]:
    """A field with n substeps of its own moves in the first n sweeps of each substep."""
    counts = [{n: f.substeps for n, f in scope.tables.fields.items()} for scope in system.scopes]
    sweeps = [
        tuple(tuple(name for name in own if own[name] > number) for own in counts)
        for number in range(system.most_own_substeps)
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
    for name, tables in system.tables.all_fields.items():
        if any(table.compensated for table in tables):
            inputs[_remainder(name)] = "carried"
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
    if system.stepping.method == "rk4":
        return _runge_kutta(system, moving, given)

    def step(scope: Scope, name: str, evaluate: Evaluator) -> Mapping[str, Number]:
        dt = scope.stepping.dt / scope.tables.fields[name].substeps
        change = dt * evaluate(scope.rates[name])
        return _moved(scope, name, given, change, _noise(scope, name, evaluate, given))

    later = timing.RULE_NUMBER * (system.stepping.dt / system.most_own_substeps)
    return _everywhere(system, moving, given, later, step)


def _runge_kutta(system: System, moving: Moving, start: Mapping[str, Value]) -> dict[str, Number]:
    """The classical method of fourth order. Noise is added once, at its first strength."""
    dt, noises = system.stepping.dt, dict[tuple[Scope, str], Number]()
    # In the guard's trial it is the Euler step that flips just where this method turns unstable.
    weight = 1 - timing.IS_TRIAL
    last_share = where(weight, dt / 6, dt * STABLE_DECAY["euler"] / STABLE_DECAY["rk4"])
    # All four stages must see the same random numbers.
    given = {
        name: stored(value) if value.op in ("bell", "chance") and name[-6:] != " noise" else value
        for name, value in start.items()
    }

    def stage(number: int, scope: Scope, name: str, evaluate: Evaluator) -> Mapping[str, Number]:
        rate, total = evaluate(scope.rates[name]), f"{name} total"
        if number == 3:
            change = last_share * (given[total] + weight * rate)
            return _moved(scope, name, start, change, noises[scope, name])
        if number == 0:
            noises[scope, name] = _noise(scope, name, evaluate, start)
        ahead = start[name] + (dt if number == 2 else dt / 2) * rate
        return {
            name: _limited(scope.tables.fields[name], ahead),
            total: given[total] + 2 * weight * rate if number else rate,
        }

    for number, later in enumerate((0, dt / 2, dt / 2)):
        outputs = _everywhere(system, moving, given, later, partial(stage, number))
        given |= {name: stored(value) for name, value in outputs.items()}
    return _everywhere(system, moving, given, dt, partial(stage, 3))


def _everywhere(
    system: System, moving: Moving, given: Mapping[str, Value], later: Number, outputs: Outputs
) -> dict[str, Number]:
    """The outputs of every moving field, each by its own rule, this much later than the substep."""
    stepping, offered = system.stepping, _offered(system, moving)
    derivatives = Derivatives(stepping.dx, stepping.stencil)
    time = dict.fromkeys(system.named("time"), timing.time_after(stepping.dt, later))

    def evaluator(scope: Scope, values: Mapping[str, Any], own: Derivatives) -> Evaluator:
        return Evaluator(scope, values, symbolic(own), lambda *place: given[_draw_name(*place)])

    def of(scope: Scope, fields: tuple[str, ...], evaluate: Evaluator) -> dict[str, Number]:
        return {n: value for name in fields for n, value in outputs(scope, name, evaluate).items()}

    lattice, options = evaluator(system, {**given, **time}, derivatives), []
    for at, ((key, scope), fields) in enumerate(zip(system.rules.items(), moving, strict=False)):
        own = {name: scope.definitions[name] for name in offered if name in scope.definitions}
        # The lattice's definitions mean the same everywhere, so their derivatives cross walls.
        shared = {
            name: lattice.defined(name)
            for name in scope.needs(*_expressions(scope, fields), *own.values())
            if name in system.definitions
        }
        store = cache(partial(_stored_by_rule, given[RULE_MAP], at, len(system.rules)))
        walled = replace(derivatives, walls=given[REGION_MAP], store=store)
        evaluate = evaluator(scope, seen_by(key, system.tables, given) | time | shared, walled)
        values = of(scope, fields, evaluate)
        options.append(values | {name: evaluate(expression) for name, expression in own.items()})

    def idle(scope: Scope, name: str) -> Number:
        is_waiting = any(name in (field, _remainder(field)) for field in scope.rates)
        return given[name] if is_waiting else 0.0

    rules = list(zip(system.rules.values(), options, strict=True))
    chosen = {
        name: choose(given[RULE_MAP], [o[name] if name in o else idle(s, name) for s, o in rules])
        for name in dict.fromkeys(name for option in options for name in option)
    }
    lattice.values |= {name: chosen.pop(name) for name in offered}
    return {**chosen, **of(system, moving[-1], lattice)}


def _stored_by_rule(rule_map: Value, at: int, rules: int, value: Value) -> Value:
    return stored(choose(rule_map, [value if rule == at else 0.0 for rule in range(rules)]))


def _noise(scope: Scope, name: str, evaluate: Evaluator, given: Mapping[str, Value]) -> Number:
    if not scope.is_noisy(name):
        return 0.0
    dt = scope.stepping.dt / scope.tables.fields[name].substeps
    return as_value(math.sqrt(dt) * evaluate(scope.noises[name]) * given[f"{name} noise"])


def _moved(
    scope: Scope, name: str, given: Mapping[str, Value], change: Number, noise: Number
) -> dict[str, Value]:
    field, old = scope.tables.fields[name], given[name]
    if not field.compensated:
        return {name: _limited(field, old + change + noise)}
    # Kahan's sum.
    change = given[_remainder(name)] + change + noise
    new = _limited(field, free := old + change)
    return {name: new, _remainder(name): where(new == free, change - (free - old), 0)}


def _limited(field: FieldEquation, value: Value) -> Value:
    return clip(value, *field.limits) if field.limits else value


def _remainder(field: str) -> str:
    return f"{field} remainder"


def _draw_name(owner: Expression, node: Name) -> str:
    """Each mention of a random number is a draw of its own."""
    return f"{owner.key} {node.at}"
