"""A world: one family's rule, with drawn constants, layout and wiring."""

from __future__ import annotations

import hmac
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physim.arrays import Singles
from physim.display.notebook import html_of
from physim.engine.backends.grid import Grid
from physim.engine.backends.kernel.stepper import Stepper
from physim.engine.backends.machine import Machine, pack
from physim.engine.family import Clock, Family, Fields, Layout
from physim.engine.guard import Guard
from physim.engine.ports import Wiring
from physim.engine.rules.tracing import TickPlan
from physim.engine.run import Run, check_size, record_run, record_tail
from physim.engine.serialising import form_text, ports_text
from physim.engine.state import State
from physim.errors import PhysimError, quoted, suggestion
from physim.host.processors import in_threads
from physim.interface.program import Program, parse_program

MAX_TICKS = 20_000_000


def derive(secret: bytes, *purpose: object) -> bytes:
    """A new secret for one purpose, which tells nothing of the one that it came from."""
    return hmac.digest(secret, "/".join(map(str, purpose)).encode(), "sha256")


def stream(secret: bytes, *purpose: object) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(derive(secret, *purpose)))


@dataclass(frozen=True, eq=False)
class World:
    """Immutable laws and wiring. States are passed in and returned."""

    id: str
    version: int
    seed: int
    side: int
    family: Family = field(repr=False)
    parameters: Mapping[str, float] = field(repr=False)
    wiring: Wiring = field(repr=False)
    settle: int = field(repr=False)
    secret: bytes = field(repr=False)
    redraws: int = field(default=0, repr=False)
    """How many unhealthy draws of this seed came before it."""
    is_guarded: bool = field(default=True, repr=False)
    """Whether a run stops when its steps no longer follow the family's equations."""

    @property
    def dials(self) -> int:
        return len(self.wiring.dials)

    @property
    def gauges(self) -> int:
        return len(self.wiring.gauges)

    @property
    def field_names(self) -> tuple[str, ...]:
        return self.family.plan.fields

    @cached_property
    def mode_names(self) -> tuple[str, ...]:
        return tuple(self.family.modes(self, self.named(self.unsettled_start(0).fields[None])))

    def start(self, name: int | str = 0) -> State:
        """A settled random start. The same name always gives the same one."""
        rest = np.zeros((self.settle, self.dials), np.float32)
        return record_tail(self, self.unsettled_start(name), rest, 0)[1]

    def starts(self, names: Iterable[int | str], threads: int | None = None) -> list[State]:
        return in_threads(self.start, names, threads)

    def run(
        self,
        state: State,
        program: object,
        *,
        mode_stride: int | None = None,
        frame_stride: int | None = None,
    ) -> Run:
        """Runs a program, or an array of ticks by dials. Strides ask for modes and frames."""
        dials = self.expand(program, 1, mode_stride, frame_stride)
        return record_run(self, state, dials, mode_stride, frame_stride)

    def ensemble(
        self,
        states: Iterable[State],
        program: object,
        threads: int | None = None,
        *,
        mode_stride: int | None = None,
    ) -> list[Run]:
        """The same program from each state, on all cores unless `threads` says otherwise."""
        states = list(states)
        dials = self.expand(program, len(states), mode_stride, None)
        return in_threads(
            lambda state: record_run(self, state, dials, mode_stride, None), states, threads
        )

    def stepper(self, state: State) -> Stepper:
        return Stepper(self, state)

    def altered(self, **parameters: float) -> World:
        """The same wiring and starts under other parameters, for control experiments."""
        for name in parameters.keys() - self.parameters.keys():
            raise PhysimError(f"no parameter {quoted(name)}.{suggestion(name, self.parameters)}")
        return replace(self, parameters={**self.parameters, **parameters})

    def modes(self, frames: Singles) -> NDArray[Any]:
        """The collective modes of a stack of frames, as frames by modes."""
        return np.stack(list(self.family.modes(self, self.named(frames)).values()), axis=-1)

    def named(self, fields: NDArray[Any]) -> Fields:
        """A state's fields, or a stack of frames, by field name."""
        return {name: fields[..., n, :, :] for n, name in enumerate(self.field_names)}

    def _repr_html_(self) -> str:
        return html_of(self)

    # The rest serves the engine, families and the evaluator.

    def stream(self, *purpose: object) -> np.random.Generator:
        return stream(self.secret, *purpose)

    def unguarded(self) -> World:
        """The same world, whose steps are taken as they come."""
        return replace(self, is_guarded=False) if self.guard else self

    @cached_property
    def guard(self) -> Guard | None:
        return self.family.guard(self) if self.is_guarded else None

    @cached_property
    def fingerprint(self) -> str:
        """Differs between any two worlds, and reveals neither salt nor laws."""
        form = form_text(self.version, self.side, self.settle, self.plan, self.wiring)
        ports = ports_text(self.wiring)
        return derive(self.secret, "fingerprint", dict(self.parameters), form, ports).hex()

    @cached_property
    def layout(self) -> Layout:
        layout = self.family.lay_out(self.parameters, self.side, self.stream("layout"))
        plan = self.family.plan
        needed = {*plan.maps, *plan.clocks, *plan.constants}
        for name in needed - {*layout.maps, *layout.clocks, *layout.constants, *self.parameters}:
            raise PhysimError(f"family: the rule reads {name}, but no parameter or layout gives it")
        return layout

    @property
    def plan(self) -> TickPlan:
        return self.family.plan

    @property
    def constants(self) -> Mapping[str, float]:
        return {**self.parameters, **self.layout.constants}

    @property
    def clocks(self) -> list[Clock]:
        return [self.layout.clocks[name] for name in self.family.plan.clocks]

    @cached_property
    def machine(self) -> Machine:
        """Its tables with columns in their natural order, as the browser takes them."""
        return pack(self, Grid(self.side))

    def partition(self, scope: str) -> NDArray[np.intp]:
        return self.layout.partition(scope, self.side)

    def unsettled_start(self, name: int | str) -> State:
        rng = self.stream("start", name)
        first, second = rng.integers(0, 2**32, 2).tolist()
        phases = [clock.phase + clock.jitter * rng.uniform(-1, 1) for clock in self.clocks]
        drawn = self.family.start(self, rng)
        for missing in set(self.field_names).difference(drawn):
            raise PhysimError(f"family: its start gives no {missing}")
        fields = [np.broadcast_to(drawn[name], (self.side, self.side)) for name in self.field_names]
        return State(
            np.array(fields, np.float32),
            np.array([device.rest for device in self.wiring.devices]),
            np.array(phases),
            -self.settle,
            (first, second),
            self._identity,
        )

    def check_state(self, state: State) -> None:
        shapes = state.fields.shape, state.apparatus.shape, state.clock_phases.shape
        lattice = len(self.field_names), self.side, self.side
        expected = lattice, (len(self.wiring.devices),), (len(self.clocks),)
        carried = len(self.plan.carried), self.side, self.side
        fits = shapes == expected and (state.carried is None or state.carried.shape == carried)
        if state.identity != self._identity or not fits:
            raise PhysimError("the state comes from another world, seed, salt or world version")

    def dial_table(self, dials: ArrayLike) -> Singles:
        """Dials as the kernel takes them: finite float32 rows, clipped to [-1, 1]."""
        try:
            table = np.array(dials, np.float32, ndmin=2, copy=None, order="C")
        except (TypeError, ValueError):
            raise PhysimError(f"dials: must be an array of numbers, not {quoted(dials)}") from None
        if table.shape[1:] != (self.dials,):
            raise PhysimError(f"dials: must be shaped (ticks, {self.dials}), not {table.shape}")
        if table.size and not (table.min() >= -1 and table.max() <= 1):
            if not np.isfinite(table).all():
                raise PhysimError("dials: must be finite, but hold NaN or infinity")
            return np.clip(table, -1, 1)
        return table

    @cached_property
    def _identity(self) -> str:
        return derive(self.secret, "identity", self.version).hex()[:32]

    def expand(self, program: Any, runs: int = 0, *strides: int | None) -> Singles:
        """A row of dials for each tick, if they and the output of so many runs fit in memory."""
        if isinstance(program, np.ndarray):
            dials = self.dial_table(program)
            check_size(self, len(dials), runs, *strides)
            return dials
        if not isinstance(program, Program):
            program = parse_program(program, self.dials, MAX_TICKS)
        check_size(self, program.ticks, runs, *strides)
        return self.dial_table(program.expand())
