"""The same tick in plain NumPy and float64: slow, readable, and a check on the kernel."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from physim.arrays import Floats
from physim.engine import noise
from physim.engine.backends.machine import Runnable
from physim.engine.rules.operations import OPERATIONS
from physim.engine.rules.tracing import Instruction, Sweep
from physim.engine.state import State


class ReferenceStepper:
    """Stands in for `Stepper`."""

    def __init__(self, world: Runnable, state: State) -> None:
        self._world, self._origin, self._tick = world, state, state.tick
        self._plan, self._side = world.plan, world.side
        self._fields = dict.fromkeys(self._plan.planes, np.zeros((self._side, self._side)))
        self._fields.update(zip(self._plan.fields, state.fields.astype(float), strict=True))
        if state.carried is not None:
            self._fields.update(zip(self._plan.carried, state.carried.astype(float), strict=True))
        self._settings = state.apparatus.copy()
        self._patches = [gauge.patch(self._side) for gauge in world.wiring.gauges]

    def advance(self, dials: ArrayLike) -> Floats:
        return np.array([self._step(row) for row in self._world.dial_table(dials).astype(float)])

    def state(self) -> State:
        fields, carried = self._stack(self._plan.fields), self._stack(self._plan.carried)
        changes: dict[str, Any] = {"fields": fields, "carried": carried if len(carried) else None}
        return replace(self._origin, apparatus=self._settings, tick=self._tick, **changes)

    def _stack(self, names: tuple[str, ...]) -> Floats:
        return np.array([self._fields[name] for name in names])

    def _step(self, dials: Floats) -> Floats:
        world, plan = self._world, self._plan
        moves = [device.rate * dials[device.dial] for device in world.wiring.devices]
        self._settings = np.clip(self._settings + moves, 0, 1)
        given = self._given(dials)
        for number, sweep in enumerate(plan.sweeps):
            self._sweep(sweep, given | self._moments(number), self._key(number))
        draws = noise.bell(self._key(len(plan.sweeps)), 0, len(world.wiring.gauges))
        self._tick += 1
        return np.array(
            [
                self._signal(number) + gauge.offset + gauge.noise * draws[number]
                for number, gauge in enumerate(world.wiring.gauges)
            ]
        )

    def _given(self, dials: Floats) -> dict[str, Any]:
        world, plan = self._world, self._plan
        given: dict[str, Any] = {**world.constants, **dict.fromkeys(plan.drives, 0.0)}
        for dial, setting in zip(world.wiring.dials, dials, strict=True):
            if dial.drive:
                given[dial.drive] = given[dial.drive] + setting * dial.footprint
        for name, phase in zip(plan.clocks, self._origin.clock_phases, strict=True):
            clock = world.layout.clocks[name]
            given[name] = float((self._tick + phase) % clock.period < clock.width)
        return given

    def _moments(self, sweep: int, is_trial: bool = False) -> dict[str, float]:
        plan = self._plan
        substep, place = divmod(sweep, len(plan.rule_numbers))
        substeps = (self._tick + self._world.settle) * plan.substeps + substep
        numbers = substeps, 0, plan.rule_numbers[place], is_trial
        return dict(zip(plan.moments, map(float, numbers), strict=False))

    def _compute(self, sweep: Sweep, at: int, operands: list[Any]) -> Any:
        compute = OPERATIONS[sweep.steps[at].op].reference
        assert compute
        return compute(*operands)

    def _key(self, sweep: int) -> tuple[int, int]:
        return noise.sweep_key(self._origin.noise_key, self._tick, sweep)

    def _sweep(self, sweep: Sweep, given: Mapping[str, Any], key: tuple[int, int]) -> None:
        last_use = {used: at for at, step in enumerate(sweep.steps) for used in step.operands}
        values: dict[int, Any] = {}
        for at, step in enumerate(sweep.steps):
            if step.op == "choose":
                index, *options = (values[used] for used in step.operands)
                values[at] = np.select([index == n for n in range(len(options))], options)
            elif step.operands:
                values[at] = self._compute(sweep, at, [values[used] for used in step.operands])
            else:
                values[at] = self._read(step, given, key)
            # Freeing arrays early, as hand-written NumPy would, keeps the comparison fair.
            for used in set(step.operands).difference(sweep.results):
                if last_use[used] == at:
                    del values[used]
        shape = self._side, self._side
        for name, result in zip(self._plan.planes, sweep.results, strict=True):
            self._fields[name] = np.broadcast_to(values[result], shape)

    def _read(self, step: Instruction, given: Mapping[str, Any], key: tuple[int, int]) -> Any:
        side = self._side
        match step.op:
            case "number":
                return step.detail
            case "field" | "map":
                name, down, right = step.detail
                plane = (self._fields if step.op == "field" else self._world.layout.maps)[name]
                return np.roll(plane, (-down, -right), (0, 1)) if down or right else plane
            case "mean":
                name, scope = step.detail
                groups = self._world.layout.partition(scope, side)
                sums = np.bincount(groups.ravel(), self._fields[name].ravel())
                return sums[groups] / np.bincount(groups.ravel())[groups]
            case "bell" | "chance":
                draw = noise.bell if step.op == "bell" else noise.chance
                return draw(key, step.detail * side**2, side**2).reshape(side, side)
            case _:
                return given[step.detail]

    def _signal(self, number: int) -> float:
        wiring = self._world.wiring
        gauge, patch = wiring.gauges[number], self._patches[number]
        attached = wiring.device_on(number)
        if gauge.dead:
            return 0.0
        if attached is None:
            return gauge.signal(self._fields, patch)
        device, setting = wiring.devices[attached], float(self._settings[attached])
        if device.kind == "stage":
            position = setting * (len(device.stops) - 1)
            shares = np.maximum(1 - np.abs(np.arange(len(device.stops)) - position), 0)
            stops = np.flatnonzero(shares)
            patches = [gauge.patch(self._side, device.stops[stop]) for stop in stops]
            patch = np.average(patches, axis=0, weights=shares[stops])
        factor = {"stage": 1.0, "gain": 2 * setting, "switch": float(setting > 0.5)}[device.kind]
        return factor * gauge.signal(self._fields, patch)
