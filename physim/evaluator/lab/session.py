"""The live system that an agent experiments on, and the budget that it spends."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from physim.arrays import Singles
from physim.engine.ensemble import fresh_start
from physim.engine.state import State
from physim.engine.world import World
from physim.errors import ExplodedError
from physim.evaluator.lab.steering import PolicyExploded, PolicyRun, steer
from physim.interface.lenient import Refusal
from physim.interface.program import check_length
from physim.interface.tools import RESET_COST
from physim.sandbox import Sandbox

_DIVERGED = (
    "These dials drove the system beyond all bounds, so the experiment was undone. {}. "
    "Push less hard, or for less long."
)
# An overflow's own words name the world and what it is made of, so they go to this log alone.
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    """One paid run. The arrays are shaped (ticks, ports)."""

    number: int
    fresh_start: bool
    """True of the first experiment, and of the first after each reset."""
    dials: Singles
    gauges: Singles


@dataclass(frozen=True)
class Stretch:
    """The experiments between two resets, end to end."""

    start: str
    """The name of the start from which they set out."""
    dials: Singles
    gauges: Singles


class PolicyDiverged(Refusal):
    """The one refusal with a cost: a policy can pass on what it read, if only by its timing."""

    def __init__(self, ticks: int, budget_left: int) -> None:
        cost = f"The {ticks:,} ticks that the policy saw are charged, and {budget_left:,} are left"
        super().__init__(_DIVERGED.format(cost), "diverged")
        self.ticks = ticks


class ExperimentSession:
    def __init__(self, world: World, budget: int) -> None:
        self.world = world
        self.budget_left = budget
        self.experiments: list[Experiment] = []
        self._resets = 0
        self._by_start: dict[str, list[Experiment]] = {}
        self._begin()

    def run(self, dials: Singles) -> Singles:
        try:
            run = self.world.run(self._state, dials)
        except ExplodedError as error:
            _log.warning("%s", error)
            raise Refusal(_DIVERGED.format("It cost nothing"), "diverged") from None
        self._charge(run.state, run.dials, run.gauges)
        return run.gauges

    def steer(self, sandbox: Sandbox, code: str, ticks: int) -> PolicyRun:
        purpose = f"explore/{self.budget_left}"
        try:
            run = steer(self.world, self._state, self._reading, sandbox, code, ticks, purpose)
        except PolicyExploded as error:
            _log.warning("%s", error)
            self.forfeit(error.ticks)
            raise PolicyDiverged(error.ticks, self.budget_left) from None
        self._charge(run.state, run.dials, run.gauges)
        return run

    def forfeit(self, ticks: int) -> None:
        check_length(ticks, self.budget_left, "charged")
        self.budget_left -= ticks

    def reset(self) -> None:
        check_length(RESET_COST, self.budget_left, "reset")
        self._resets += 1
        self._begin()
        self.budget_left -= RESET_COST

    def stretches(self) -> Iterator[Stretch]:
        for start, own in self._by_start.items():
            dials, gauges = [each.dials for each in own], [each.gauges for each in own]
            yield Stretch(start, np.concatenate(dials), np.concatenate(gauges))

    def _begin(self) -> None:
        self._start = f"explore/{self._resets}"
        start = fresh_start(self.world, self._start)
        self._state, self._reading = start.state, start.history[-1]

    def _charge(self, state: State, dials: Singles, gauges: Singles) -> None:
        if len(gauges):
            self._state, self._reading = state, gauges[-1].copy()
            self.budget_left -= len(gauges)
            number, earlier = len(self.experiments), self._by_start.setdefault(self._start, [])
            # Copies, since a policy that failed early filled only the start of its arrays.
            self.experiments.append(Experiment(number, not earlier, dials.copy(), gauges.copy()))
            earlier.append(self.experiments[-1])
