"""The family that a preset's equations state."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats, Singles
from physim.engine.family import Clock, Family, Fields, Layout, Parameter, View
from physim.engine.geometry import nearest, scatter
from physim.engine.state import State
from physim.engine.symbols import DeclaredRule, Number, Role, Value, clip
from physim.engine.world import World
from physim.equations import blowups
from physim.equations.evaluation import Evaluator, symbolic
from physim.equations.schema import Regions
from physim.equations.syntax import Expression, Name
from physim.equations.system import System
from physim.equations.typesetting import typeset
from physim.equations.views import field_views
from physim.errors import PhysimError

_ENGINE_ROLES: Mapping[str, Role] = {
    "field": "field",
    "input": "drive",
    "parameter": "constant",
    "mechanism": "constant",
    "clock": "clock",
    "map": "map",
    "region constant": "map",
    "coordinate": "map",
}


class EquationFamily(Family):
    """Explicit Euler steps of the rates, on all fields at once."""

    max_drive = 1000.0

    def __init__(self, system: System, title: str, settle: int, strength: float) -> None:
        """`settle` and the dials' `strength` serve only to measure the views' ranges."""
        self.system, self._trial, tables = system, (settle, strength), system.tables
        self.title, self.description = title, _description(system)
        self.substeps = system.stepping.substeps
        reads = {name: system.reads(rate) for name, rate in system.rates.items()}
        self.parameters = {
            name: Parameter(_meaning(name, reads), span.low, span.high)
            for name, span in tables.ranges.items()
        } | {
            name: Parameter(f"{mechanism.title or name}: on or off", 0, 1, default=1)
            for name, mechanism in tables.mechanisms.items()
        }
        # A field with n substeps of its own moves in the first n sweeps of each substep.
        counts = {name: field.substeps for name, field in tables.fields.items()}
        moving = [tuple(n for n in counts if counts[n] > k) for k in range(max(counts.values()))]
        rules = {fields: self._rule(fields) for fields in dict.fromkeys(moving)}
        self.rules = [rules[fields] for fields in moving]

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
        return blowups.explain(world, state, dials)

    def _rule(self, fields: tuple[str, ...]) -> DeclaredRule:
        system = self.system
        expressions = [table[name] for name in fields for table in (system.rates, system.noises)]
        read = system.reads(*expressions)
        inputs = {
            name: _ENGINE_ROLES[role]
            for name, role in system.roles.items()
            if role == "field" or (name in read and role in _ENGINE_ROLES)
        }
        for owner, node in system.random_numbers(*expressions):
            inputs[_draw_name(owner, node)] = "bell" if node.name == "normal" else "chance"
        inputs |= {f"{name} noise": "bell" for name in fields if system.is_noisy(name)}
        return DeclaredRule("fields", inputs, partial(self._update, fields))

    def _update(self, fields: tuple[str, ...], given: Mapping[str, Value]) -> dict[str, Number]:
        system, updates = self.system, {}
        functions = symbolic(system.stepping.dx, system.stepping.stencil)
        evaluate = Evaluator(system, given, functions, lambda *place: given[_draw_name(*place)])
        for name in fields:
            field = system.tables.fields[name]
            dt = system.stepping.dt / field.substeps
            value = given[name] + dt * evaluate(system.rates[name])
            if system.is_noisy(name):
                value += math.sqrt(dt) * evaluate(system.noises[name]) * given[f"{name} noise"]
            updates[name] = clip(value, *field.limits) if field.limits else value
        return updates

    def lay_out(
        self, parameters: Mapping[str, float], side: int, rng: np.random.Generator
    ) -> Layout:
        system, tables = self.system, self.system.tables
        regions, sites = _regions(tables.regions, side, rng)
        maps = {"region": regions.astype(float)}
        maps["row"], maps["column"] = np.indices((side, side), float)
        maps = {name: maps[name] for name in system.named("coordinate")}
        for name in tables.regions.constants:
            numbers = [parameters[f"{name}[{region}]"] for region in range(tables.regions.count)]
            maps[name] = np.take(numbers, regions)
        maps |= self._planes(system.maps, {**parameters, **maps}, regions, rng)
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
        values = {**world.parameters, **world.layout.maps}
        starts = self._planes(self.system.starts, values, world.partition("region"), rng)
        for name, field in self.system.tables.fields.items():
            starts[name] = np.clip(starts[name], *field.limits) if field.limits else starts[name]
        return starts

    def _planes(
        self,
        expressions: Mapping[str, Expression],
        values: Mapping[str, Any],
        regions: NDArray[np.intp],
        rng: np.random.Generator,
    ) -> dict[str, Floats]:
        """Evaluates expressions in every cell. Each may use those before it."""

        def draw(_: Expression, node: Name) -> Any:
            if node.name == "lattice_uniform":
                return rng.random()
            if node.name == "region_uniform":
                return rng.random(self.system.tables.regions.count)[regions]
            if node.name == "uniform":
                return rng.random(regions.shape)
            # Box and Muller's method, which a browser can repeat without NumPy's tables.
            radius, angle = rng.random((2, *regions.shape))
            return np.sqrt(-2 * np.log(1 - radius)) * np.cos(2 * np.pi * angle)

        evaluate, planes = Evaluator(self.system, values, draw=draw), {}
        for name, expression in expressions.items():
            plane = np.full(regions.shape, evaluate(expression), float)
            for row, column in np.argwhere(~(abs(plane) <= np.finfo(np.float32).max))[:1]:
                raise PhysimError(
                    f"{expression.key}: is not a finite number at row {row}, column {column}"
                )
            planes[name] = evaluate.values[name] = plane
        return planes

    def modes(self, world: World, fields: Fields) -> Mapping[str, NDArray[Any]]:
        """Each field's mean and spread, or with several regions its mean in each."""
        regions = world.partition("region")
        if regions.max() > 0:
            return {
                f"{name}: region {region}": values[..., regions == region].mean(axis=-1)
                for name, values in fields.items()
                for region in np.unique(regions)
            }
        spreads = {f"spread: {name}": values.std(axis=(-2, -1)) for name, values in fields.items()}
        return {**super().modes(world, fields), **spreads}


def _description(system: System) -> str:
    stepping, mechanisms = system.stepping, system.tables.mechanisms
    steps = "one Euler step" if stepping.substeps == 1 else f"{stepping.substeps} Euler steps"
    sentences = [stepping.description, f"A tick is {steps} of {stepping.dt:g} in time."]
    if any(map(system.is_noisy, system.rates)):
        sentences.append("ξ is white noise, independent in each cell and field.")
    if mechanisms:
        names = ", ".join(mechanisms)
        sentences.append(f"A mechanism's name ({names}) stands for 1, and for 0 in its control.")
    return " ".join(filter(None, sentences))


def _meaning(parameter: str, reads: Mapping[str, set[str]]) -> str:
    if parameter.endswith("]"):
        return parameter[:-1].replace("[", " in region ")
    if "." in parameter:
        return "the {1} of the clock {0}, in ticks".format(*parameter.split("."))
    users = [field for field, names in reads.items() if parameter in names]
    return f"in the rate of {', '.join(users)}" if users else "in no rate"


def _draw_name(owner: Expression, node: Name) -> str:
    """Each mention of a random number is a draw of its own."""
    return f"{owner.key} {node.at}"


def _regions(spec: Regions, side: int, rng: np.random.Generator) -> tuple[NDArray[np.intp], Floats]:
    """Each cell's region, and the regions' centres."""
    if spec.count == 1:
        return np.zeros((side, side), np.intp), np.zeros((0, 2))
    if spec.layout == "patches":
        sites = scatter(side, spec.count, rng)
        return nearest(side, sites), sites
    columns = (np.arange(spec.count) + 0.5) * side / spec.count - 0.5
    sites = np.column_stack([np.full(spec.count, side / 2), columns])
    return np.tile(np.arange(side) * spec.count // side, (side, 1)), sites
