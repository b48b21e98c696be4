"""Trial steps in float64, which tell a step that is too long from noise and from thresholds."""

from typing import Any

import numpy as np

from physim.arrays import Floats, Singles
from physim.engine.backends.machine import Runnable
from physim.engine.backends.reference import ReferenceStepper
from physim.engine.rules.tracing import Sweep
from physim.engine.state import State

_JUMPS = ("less", "less_equal", "equal", "floor")


class TrialStepper(ReferenceStepper):
    """Repeats the first rule, with the time, the noise and each comparison held as they first were.

    A field that chatters about a threshold then moves one way, and only an unstable one flips.
    """

    def __init__(self, world: Runnable, state: State, dials: Singles) -> None:
        super().__init__(world, state)
        self._inputs = self._given(dials.astype(float))
        self._held: dict[tuple[Sweep, int], Any] = {}

    def change(self) -> Floats:
        """Takes a step, and returns what it added to each field."""
        plan = self._plan
        before = self._stack(plan.fields)
        with np.errstate(all="ignore"):
            for number, sweep in enumerate(plan.sweeps[: plan.rule_numbers.count(0)]):
                self._sweep(sweep, self._inputs | self._moments(number, True), self._key(number))
            return self._stack(plan.fields) - before

    def _compute(self, sweep: Sweep, at: int, operands: list[Any]) -> Any:
        if sweep.steps[at].op not in _JUMPS:
            return super()._compute(sweep, at, operands)
        if (sweep, at) not in self._held:
            self._held[sweep, at] = super()._compute(sweep, at, operands)
        return self._held[sweep, at]
