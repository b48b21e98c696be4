"""The `[instance]` table, which pins a preset to one world: its wiring, noise and contracts."""

from collections.abc import Collection, Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from physim.engine.geometry import bump
from physim.engine.ports import Device, Dial, Gauge, Wiring
from physim.engine.rules.tracing import TickPlan
from physim.equations.schema import Point
from physim.equations.sections import Section
from physim.errors import PhysimError, quoted
from physim.interface.contracts import STATISTICS, Measure, Preparation, Stat
from physim.interface.program import parse_program
from physim.interface.recipes import Stratum


def _in_order(ends: list[float]) -> list[float]:
    if ends[0] > ends[1]:
        raise ValueError("is written [least, most]")
    return ends


Interval = Annotated[Point, AfterValidator(_in_order)]
Index = Annotated[int, Field(ge=0)]
MAX_PROGRAM_TICKS = 100_000
"""Of any contract, whether it is listed or drawn."""
MAX_QUESTIONS = 128
FEEDBACK_PERIOD = 4
"""Ticks between a witness's moves."""


class FieldDial(Section):
    """Adds `strength` times its setting to an input, over a bump."""

    input: str
    centre: Point
    radius: float = Field(ge=1, le=1024)
    strength: float = Field(ge=-1000, le=1000)


class DeviceDial(Section):
    """Turns a gauge's gain, or its switch."""

    device: Literal["gain", "switch"]
    gauge: Index
    rate: float = Field(ge=-1, le=1)


class FixedGauge(Section):
    """One that senses nothing is dead."""

    senses: dict[str, float]
    centre: Point
    radius: float = Field(ge=1, le=16)
    gain: float
    offset: float
    noise: float = Field(ge=0, le=10)


class Coupling(Section):
    """How one mechanism acts on another. It describes the equations, and changes nothing."""

    source: str
    target: str
    kind: Literal["drives", "gates", "paces", "carries"]
    inverted: bool = False
    messenger: str | None = None
    """The field that carries it, in a mosaic."""
    later_keys = ("messenger",)


class FixedMeasure(Section):
    channel: Index
    stat: Stat
    window: int = Field(ge=2, le=100_000)
    threshold: float | None = None

    @model_validator(mode="after")
    def _has_its_threshold(self) -> Self:
        if STATISTICS[self.stat].has_threshold and self.threshold is None:
            raise ValueError(f"{self.stat} needs a threshold")
        return self

    @property
    def measure(self) -> Measure:
        return Measure(
            channel=self.channel, stat=self.stat, window=self.window, threshold=self.threshold
        )


class FixedQuestion(FixedMeasure):
    mechanism: str | None = None
    """The one that all its contracts test."""
    later_keys = ("mechanism",)


class FixedProgram(Section):
    stratum: Stratum
    mechanism: str | None = None
    """The one that it tests."""
    questions: list[Index] = Field(default=[], max_length=16)
    """Those whose answers change most without that mechanism."""
    asks: list[Index] | None = Field(default=None, min_length=1, max_length=MAX_QUESTIONS)
    """The questions that follow it, if not all."""
    segments: list[dict[str, Any]]
    later_keys = ("asks",)


class Feedback(Section):
    """A policy: the dial is `gain` times the amount by which a gauge falls short of `level`."""

    dial: Index
    gauge: Index
    level: float
    gain: float

    def setting(self, reading: float) -> float:
        return min(1.0, max(-1.0, self.gain * (self.level - reading)))

    def code(self, dials: int) -> str:
        """The same policy, as an agent would submit it."""
        return (
            "def policy(t, y, mem):\n"
            f"    dials = mem.setdefault('dials', [0.0] * {dials})\n"
            f"    mem['sum'] = mem['sum'] + y[{self.gauge}] if t else 0.0\n"
            f"    if t and t % {FEEDBACK_PERIOD} == 0:\n"
            f"        short = {self.level} - mem['sum'] / {FEEDBACK_PERIOD}\n"
            f"        dials[{self.dial}] = min(1.0, max(-1.0, {self.gain} * short))\n"
            "        mem['sum'] = 0.0\n"
            "    return dials\n"
        )


class FixedPreparation(FixedMeasure):
    band: Interval
    ticks: int = Field(ge=1, le=100_000)
    hold: int = Field(ge=1, le=100_000)
    witness: Feedback

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.window > self.hold:
            raise ValueError("window must not be longer than hold")
        low, high = self.measure.range
        if self.band[1] < low or self.band[0] > high:
            raise ValueError(f"band must reach into {low:g} to {high:g}, where {self.stat} lies")
        return self

    def contract(self, id: int) -> Preparation:
        goal = vars(self.measure)
        return Preparation(id=id, band=self.band, ticks=self.ticks, hold=self.hold, **goal)


class FixedContracts(Section):
    questions: list[FixedQuestion] = Field(min_length=1, max_length=MAX_QUESTIONS)
    programs: list[FixedProgram] = Field(min_length=2, max_length=32)
    held_out: list[FixedProgram] = Field(min_length=1, max_length=32)
    preparations: list[FixedPreparation] = Field(default=[], max_length=8)

    @model_validator(mode="after")
    def _each_question_has_a_scale(self) -> Self:
        for at in range(len(self.questions)):
            if sum(program.asks is None or at in program.asks for program in self.programs) < 2:
                raise ValueError(f"question {at} must be asked after at least 2 programs")
        return self


class Instance(Section):
    secret: str = Field(pattern=r"^[0-9a-f]{64}$")
    """Starts and noise derive from it, in place of the seed and the salt."""
    redraws: Index = 0
    """How many draws of the same seed were rejected before it."""
    dials: list[FieldDial | DeviceDial] = Field(default=[], max_length=64)
    gauges: list[FixedGauge] = Field(default=[], max_length=256)
    """Without these two lists, the wiring is drawn from the secret."""
    couplings: list[Coupling] = Field(default=[], max_length=1024)
    ranges: dict[str, Interval] = Field(default={}, max_length=4096)
    """The public range from which each constant was drawn."""
    contracts: FixedContracts | None = None

    def check(self, plan: TickPlan, mechanisms: Collection[str]) -> None:
        """Refuses names and numbers that point at nothing."""
        if bool(self.dials) != bool(self.gauges) or (self.contracts and not self.dials):
            raise ValueError("instance: dials and gauges go together, and contracts need both")
        for place, value, known in self._references(plan, mechanisms):
            if value not in known:
                options = (
                    f"{known[0]} to {known[-1]}" if isinstance(known, range) else ", ".join(known)
                )
                raise ValueError(f"instance.{place}: must be one of {options}, not {quoted(value)}")
        for key in ("programs", "held_out") if self.contracts else ():
            for number, program in enumerate(getattr(self.contracts, key)):
                self._check_program(f"instance.contracts.{key}.{number}.segments", program)

    def _check_program(self, place: str, program: FixedProgram) -> None:
        assert self.contracts
        try:
            ticks = parse_program(program.segments, len(self.dials), MAX_PROGRAM_TICKS).ticks
        except PhysimError as error:
            raise ValueError(f"{place}: {error}") from None
        if ticks < (window := max(question.window for question in self.contracts.questions)):
            raise ValueError(f"{place}: its {ticks} ticks are fewer than a window of {window}")

    def _references(
        self, plan: TickPlan, mechanisms: Collection[str]
    ) -> Iterator[tuple[str, object, Any]]:
        gauges = range(len(self.gauges))
        for n, dial in enumerate(self.dials):
            if isinstance(dial, FieldDial):
                yield f"dials.{n}.input", dial.input, plan.drives
            else:
                yield f"dials.{n}.gauge", dial.gauge, gauges
        for n, gauge in enumerate(self.gauges):
            yield from ((f"gauges.{n}.senses", name, plan.fields) for name in gauge.senses)
        for n, link in enumerate(self.couplings):
            yield from ((f"couplings.{n}", name, mechanisms) for name in (link.source, link.target))
            if link.messenger:
                yield f"couplings.{n}.messenger", link.messenger, plan.fields
        if fixed := self.contracts:
            for key in ("questions", "preparations"):
                for n, question in enumerate(getattr(fixed, key)):
                    yield f"contracts.{key}.{n}.channel", question.channel, gauges
            for n, question in enumerate(fixed.questions):
                if question.mechanism:
                    yield f"contracts.questions.{n}.mechanism", question.mechanism, mechanisms
            for n, goal in enumerate(fixed.preparations):
                place = f"contracts.preparations.{n}.witness"
                yield f"{place}.dial", goal.witness.dial, range(len(self.dials))
                yield f"{place}.gauge", goal.witness.gauge, gauges
            for key in ("programs", "held_out"):
                for n, program in enumerate(getattr(fixed, key)):
                    place, asked = f"contracts.{key}.{n}", range(len(fixed.questions))
                    yield from ((f"{place}.questions", at, asked) for at in program.questions)
                    yield from ((f"{place}.asks", at, asked) for at in program.asks or ())
                    if program.mechanism:
                        yield f"{place}.mechanism", program.mechanism, mechanisms

    def described_couplings(self) -> list[dict[str, Any]]:
        """A preset lists every trait as lowering its population's growth, but some can raise it."""
        traits = {(link.target, link.source) for link in self.couplings if link.kind == "carries"}
        either_way = {"kind": "alters", "inverted": False}
        return [
            link.model_dump() | (either_way if (link.source, link.target) in traits else {})
            for link in self.couplings
        ]

    def wiring(self, side: int) -> Wiring:
        dials, devices = [], list[Device]()
        for number, dial in enumerate(self.dials):
            if isinstance(dial, FieldDial):
                dials.append(Dial(dial.strength * bump(side, dial.centre, dial.radius), dial.input))
            else:
                dials.append(Dial(np.zeros((side, side)), device=len(devices)))
                rest = 0.5 if dial.device == "gain" else 0.75
                devices.append(Device(dial.device, number, dial.gauge, dial.rate, rest))
        gauges = tuple(
            Gauge(
                (g.centre[0], g.centre[1]),
                g.radius,
                g.senses,
                g.gain,
                g.offset,
                g.noise,
                not g.senses,
            )
            for g in self.gauges
        )
        return Wiring(tuple(dials), gauges, tuple(devices))
