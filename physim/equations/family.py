"""The family that a preset's equations state."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats, Singles
from physim.engine.family import Clock, Family, Fields, Layout, Parameter, View
from physim.engine.geometry import blue_noise, nearest, scatter
from physim.engine.guard import Guard
from physim.engine.state import State
from physim.engine.world import World
from physim.equations import blowups
from physim.equations.evaluation import Evaluator
from physim.equations.guard import StepGuard
from physim.equations.schema import Regions
from physim.equations.scope import Scope
from physim.equations.stepping import REGION_MAP, RULE_MAP, rules_of, seen_by
from physim.equations.syntax import Expression, Name
from physim.equations.system import System
from physim.equations.typesetting import typeset
from physim.equations.views import field_views
from physim.errors import PhysimError


class EquationFamily(Family):
    """Explicit steps of the rates, on all fields at once."""

    max_drive = 1000.0

    def __init__(
        self, system: System, title: str, settle: int, strength: float, is_map: bool = True
    ) -> None:
        """`settle` and the dials' `strength` serve only to measure the views' ranges.

        The steps of a map are the model itself, so nothing guards them.
        """
        self.system, self._trial, tables = system, (settle, strength), system.tables
        self._is_map, self._variants = is_map, dict[tuple[int, bool], EquationFamily]()
        self.title, self.description = title, _description(system)
        self.substeps = system.stepping.substeps
        users = _users(system)
        self.parameters = {
            name: Parameter(_meaning(name, users, system), span.low, span.high)
            for name, span in tables.ranges.items()
        } | {
            name: Parameter(f"{mechanism.title or name}: on or off", 0, 1, default=1)
            for name, mechanism in tables.mechanisms.items()
        }
        self.rules = rules_of(system)

    @property
    def name(self) -> str:
        return "equations"

    @cached_property
    def equations(self) -> Sequence[str]:  # type: ignore[override]
        return typeset(self.system)

    @cached_property
    def views(self) -> Sequence[View]:  # type: ignore[override]
        return field_views(self, self.system, *self._trial)

    def explain_explosion(self, world: World, state: State, dials: Singles) -> str | None:
        return blowups.explain(self.system, world, state, dials, partial(self._variant, world))

    def guard(self, world: World) -> Guard | None:
        compensated = partial(self._variant, world, is_compensated=True)
        return None if self._is_map else StepGuard(self.system, world, compensated)

    def _variant(self, world: World, split: int = 1, is_compensated: bool = False) -> World:
        """The same world, with each step split in so many, or with every field compensated."""
        if (key := (split, is_compensated)) not in self._variants:
            system = System(self.system.tables.refined(*key), self.system.side)
            family = EquationFamily(system, self.title, *self._trial, is_map=is_compensated)
            family.substeps *= split
            self._variants[key] = family
        return replace(world, family=self._variants[key])

    def lay_out(
        self, parameters: Mapping[str, float], side: int, rng: np.random.Generator
    ) -> Layout:
        system, tables = self.system, self.system.tables
        regions, sites = _regions(tables.regions, side, rng)
        maps = {"region": regions.astype(float)}
        maps["row"], maps["column"] = np.indices((side, side), float)
        maps["y"], maps["x"] = system.stepping.dx * np.indices((side, side), float)
        maps = {name: maps[name] for name in system.named("coordinate")}
        if tables.rules:
            owners = {n: at for at, rule in enumerate(tables.rules.values()) for n in rule.regions}
            maps[RULE_MAP] = np.take(
                [owners.get(n, -1.0) for n in range(tables.regions.count)], regions
            )
            maps[REGION_MAP] = regions.astype(float)
        for name in tables.regions.constants:
            numbers = [parameters[f"{name}[{region}]"] for region in range(tables.regions.count)]
            maps[name] = np.take(numbers, regions)
        maps |= _planes(system, system.maps, {**parameters, **maps}, regions, rng)
        clocks = {
            name: Clock(
                parameters[f"{name}.period"],
                parameters[f"{name}.width"],
                parameters[f"{name}.phase"],
                clock.jitter,
            )
            for name, clock in tables.clocks.items()
        }
        return Layout(maps=maps, clocks=clocks, regions=regions, sites=sites)

    def start(self, world: World, rng: np.random.Generator) -> Mapping[str, Floats | float]:
        system, regions = self.system, world.partition("region")
        values = {
            **world.parameters,
            **world.layout.maps,
            **dict.fromkeys(system.named("time"), 0.0),
        }
        starts = _starts(system, values, regions, rng)
        values |= starts
        for name in system.named("regional field"):
            starts[name] = np.zeros(regions.shape)
        for at, (key, scope) in enumerate(system.rules.items()):
            cells = np.flatnonzero(world.layout.maps[RULE_MAP] == at)
            own = seen_by(key, system.tables, values)
            seen = {n: own[n] for n in scope.reads(*scope.starts.values()) if n in own}
            seen = {n: x.take(cells) if np.ndim(x) else x for n, x in seen.items()}
            for name, start in _starts(scope, seen, regions, rng, cells).items():
                starts[name].flat[cells] = start
        return starts

    def modes(self, world: World, fields: Fields) -> Mapping[str, NDArray[Any]]:
        """Each field's mean and spread, or with several regions its mean in each."""
        regions = world.partition("region")
        if self.system.rules:
            return self._regional_modes(world, fields)
        if regions.max() > 0:
            return {
                f"{name}: region {region}": values[..., regions == region].mean(axis=-1)
                for name, values in fields.items()
                for region in np.unique(regions)
            }
        spreads = {f"spread: {name}": values.std(axis=(-2, -1)) for name, values in fields.items()}
        return {**super().modes(world, fields), **spreads}

    def _regional_modes(self, world: World, fields: Fields) -> Mapping[str, NDArray[Any]]:
        """A regional field's mean in each region that has it, and each other field's mean."""
        regions, tables = world.partition("region").ravel(), self.system.tables
        order = np.argsort(regions, kind="stable")
        present, firsts, sizes = np.unique(regions[order], return_index=True, return_counts=True)
        held = {region: rule.fields for rule in tables.rules.values() for region in rule.regions}
        modes = {}
        for name in self.system.named("regional field"):
            cells = fields[name].reshape(*fields[name].shape[:-2], -1).take(order, axis=-1)
            means = np.add.reduceat(cells, firsts, axis=-1) / sizes
            for at, region in enumerate(present):
                if name in held.get(region, ()):
                    modes[f"{name}: region {region}"] = means[..., at]
        return modes | dict(super().modes(world, {name: fields[name] for name in tables.fields}))


def _starts(
    scope: Scope,
    values: Mapping[str, Any],
    regions: NDArray[np.intp],
    rng: np.random.Generator,
    cells: NDArray[np.intp] | None = None,
) -> dict[str, Floats]:
    starts = _planes(scope, scope.starts, values, regions, rng, cells)
    for name, field in scope.tables.fields.items():
        starts[name] = np.clip(starts[name], *field.limits) if field.limits else starts[name]
    return starts


def _planes(
    scope: Scope,
    expressions: Mapping[str, Expression],
    values: Mapping[str, Any],
    regions: NDArray[np.intp],
    rng: np.random.Generator,
    cells: NDArray[np.intp] | None = None,
) -> dict[str, Floats]:
    """Evaluates expressions in every cell, or in those listed. Each may use those before it."""
    regions = regions if cells is None else regions.take(cells)

    def draw(_: Expression, node: Name) -> Any:
        if node.name == "lattice_uniform":
            return rng.random()
        if node.name == "region_uniform":
            return rng.random(scope.tables.regions.count)[regions]
        if node.name == "blue_noise":
            noise = blue_noise(scope.side, rng)
            return noise if cells is None else noise.take(cells)
        if node.name == "uniform":
            return rng.random(regions.shape)
        # Box and Muller's method, which a browser can repeat without NumPy's tables.
        radius, angle = rng.random((2, *regions.shape))
        return np.sqrt(-2 * np.log(1 - radius)) * np.cos(2 * np.pi * angle)

    evaluate, planes = Evaluator(scope, values, draw=draw), {}
    for name, expression in expressions.items():
        plane = np.full(regions.shape, evaluate(expression), float)
        for at in np.flatnonzero(~(abs(plane) <= np.finfo(np.float32).max))[:1]:
            row, column = divmod(at if cells is None else cells[at], scope.side)
            raise PhysimError(
                f"{expression.key}: is not a finite number at row {row}, column {column}"
            )
        planes[name] = evaluate.values[name] = plane
    return planes


def _description(system: System) -> str:
    stepping, mechanisms = system.stepping, system.tables.mechanisms
    step = "Runge–Kutta step" if stepping.method == "rk4" else "Euler step"
    steps = f"one {step}" if stepping.substeps == 1 else f"{stepping.substeps} {step}s"
    sentences = [stepping.description, f"A tick is {steps} of {stepping.dt:g} in time."]
    if any(scope.is_noisy(name) for scope in system.scopes for name in scope.rates):
        sentences.append("ξ is white noise, independent in each cell and field.")
    if mechanisms:
        names = ", ".join(mechanisms)
        sentences.append(f"A mechanism's name ({names}) stands for 1, and for 0 in its control.")
    return " ".join(filter(None, sentences))


def _users(system: System) -> dict[str, list[str]]:
    """For each parameter, the fields whose rates read it."""
    users: dict[str, dict[str, None]] = {}
    for key, scope in (*system.rules.items(), ("", system)):
        own = system.tables.rules[key].parameters if key else {}
        for field, rate in scope.rates.items():
            for name in scope.reads(rate):
                users.setdefault(f"{key}.{name}" if name in own else name, {})[field] = None
    return {name: list(fields) for name, fields in users.items()}


def _meaning(parameter: str, users: Mapping[str, list[str]], system: System) -> str:
    owner, _, key = parameter.partition(".")
    if parameter.endswith("]"):
        return parameter[:-1].replace("[", " in region ")
    if owner in system.tables.clocks:
        return f"the {key} of the clock {owner}, in ticks"
    return f"in the rate of {', '.join(users[parameter])}" if parameter in users else "in no rate"


def _regions(spec: Regions, side: int, rng: np.random.Generator) -> tuple[NDArray[np.intp], Floats]:
    """Each cell's region, and the regions' centres."""
    if spec.count == 1:
        return np.zeros((side, side), np.intp), np.zeros((0, 2))
    if spec.layout == "patches":
        sites = np.array(spec.centres) if spec.centres else scatter(side, spec.count, rng)
        return nearest(side, sites), sites
    columns = (np.arange(spec.count) + 0.5) * side / spec.count - 0.5
    sites = np.column_stack([np.full(spec.count, side / 2), columns])
    return np.tile(np.arange(side) * spec.count // side, (side, 1)), sites
