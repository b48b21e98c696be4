"""Takes the options of `choose` out of a sweep, so that each is worked out only where it counts.

A sweep then has two passes. In the first, each option's case visits that option's cells, and writes
a `chosen` plane for each `choose`. The second visits all cells, and reads those planes.
"""

from dataclasses import dataclass

from physim.engine.rules.lowering import lower
from physim.engine.rules.tracing import Sweep, TickPlan, record
from physim.engine.symbols import Value
from physim.errors import PhysimError

_CHANGING = ("bell", "chance", "mean", "moment")


@dataclass(frozen=True)
class Case:
    sweep: Sweep
    planes: tuple[int, ...]
    """Among the inputs, the plane of each result. Those that it leaves out stay at 0."""


@dataclass(frozen=True)
class Passes:
    """A sweep in primitives."""

    cases: dict[int, Case]
    """By option. One that is 0 throughout has none."""
    rest: Sweep
    kept: frozenset[str]
    """The fields that it leaves as they are."""

    @property
    def can_reuse_cases(self) -> bool:
        """Whether the cases would give the same again, if the sweep were repeated at once."""
        return all(
            detail[0] in self.kept if op == "field" else op not in _CHANGING
            for case in self.cases.values()
            for op, _, detail in case.sweep.steps
        )


def passes_of(plan: TickPlan) -> dict[Sweep, Passes]:
    passes, first = {}, 0
    for sweep in plan.distinct_sweeps:
        passes[sweep] = _split(lower(sweep), plan, first)
        first += len(sweep.details("choose"))
    return passes


def _split(sweep: Sweep, plan: TickPlan, first: int) -> Passes:
    ends = zip(plan.planes, (sweep.steps[at] for at in sweep.results), strict=True)
    kept = frozenset(name for name, end in ends if end == ("field", (), (name, 0, 0)))
    if not sweep.details("choose"):
        return Passes({}, sweep, kept)
    values: list[Value] = []
    options: dict[int, dict[int, Value]] = {}
    for op, operands, detail in sweep.steps:
        if op != "choose":
            values.append(Value(op, tuple(values[used] for used in operands), detail))
            continue
        for option, value in enumerate(values[used] for used in operands[1:]):
            if (value.op, value.detail) != ("number", 0):
                options.setdefault(option, {})[plan.inputs.index(("chosen", first))] = value
        values.append(Value("chosen", detail=first))
        first += 1
    cases = {n: Case(record([*own.values()]), (*own,)) for n, own in sorted(options.items())}
    if any(case.sweep.details("chosen") for case in cases.values()):
        raise PhysimError("an option of choose cannot hold another choose")
    return Passes(cases, record([values[result] for result in sweep.results]), kept)
