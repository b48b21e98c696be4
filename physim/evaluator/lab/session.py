"""The live system that an agent experiments on, and the budget that it spends."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass

from physim.arrays import Singles
from physim.engine.ensemble import fresh_start
from physim.engine.state import State
from physim.engine.world import World
from physim.errors import ExplodedError
from physim.evaluator.lab.steering import PolicyRun, steer
from physim.interface.lenient import Refusal
from physim.interface.program import check_length
from physim.interface.tools import RESET_COST
from physim.sandbox import Sandbox


@dataclass(frozen=True)
class Experiment:
    """One paid run. The arrays are shaped (ticks, ports)."""

    number: int
    fresh_start: bool
    """True of the first experiment, and of the first after each reset."""
    dials: Singles
    gauges: Singles


@contextlib.contextmanager
def _refusing_divergence() -> Iterator[None]:
    try:
        yield
    except ExplodedError as error:
        # Its words name the world and what it is made of, so they go to the evaluator's log alone.
        logging.getLogger(__name__).warning("%s", error)
        raise Refusal(
            "These dials drove the system beyond all bounds, so the experiment was undone and cost "
            "nothing. Push less hard, or for less long.",
            "diverged",
        ) from None


class ExperimentSession:
    def __init__(self, world: World, budget: int) -> None:
        self.world = world
        self.budget_left = budget
        self.experiments: list[Experiment] = []
        self._resets = 0
        self._begin()

    def run(self, dials: Singles) -> Singles:
        with _refusing_divergence():
            run = self.world.run(self._state, dials)
        self._charge(run.state, run.dials, run.gauges)
        return run.gauges

    def steer(self, sandbox: Sandbox, code: str, ticks: int) -> PolicyRun:
        purpose = f"explore/{self.budget_left}"
        with _refusing_divergence():
            run = steer(self.world, self._state, self._reading, sandbox, code, ticks, purpose)
        self._charge(run.state, run.dials, run.gauges)
        return run

    def reset(self) -> None:
        check_length(RESET_COST, self.budget_left, "reset")
        self._resets += 1
        self._begin()
        self.budget_left -= RESET_COST

    def _begin(self) -> None:
        start = fresh_start(self.world, f"explore/{self._resets}")
        self._state, self._reading = start.state, start.history[-1]
        self._is_fresh = True

    def _charge(self, state: State, dials: Singles, gauges: Singles) -> None:
        if len(gauges):
            self._state, self._reading = state, gauges[-1].copy()
            self.budget_left -= len(gauges)
            number, is_fresh, self._is_fresh = len(self.experiments), self._is_fresh, False
            # Copies, since a policy that failed early filled only the start of its arrays.
            self.experiments.append(Experiment(number, is_fresh, dials.copy(), gauges.copy()))
