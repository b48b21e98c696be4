"""The live system that an agent experiments on, and the budget that it spends."""

from physim.engine.state import State
from physim.engine.world import World
from physim.evaluator.starts import Readings, fresh_start
from physim.evaluator.steering import PolicyRun, steer
from physim.interface.program import check_length
from physim.interface.tools import RESET_COST
from physim.sandbox import Sandbox


class ExperimentSession:
    def __init__(self, world: World, budget: int) -> None:
        self.world = world
        self.budget_left = budget
        self._resets = 0
        self._begin()

    def run(self, dials: Readings) -> Readings:
        run = self.world.run(self._state, dials)
        self._charge(run.state, run.gauges)
        return run.gauges

    def steer(self, sandbox: Sandbox, code: str, ticks: int) -> PolicyRun:
        purpose = f"explore/{self.budget_left}"
        run = steer(self.world, self._state, self._reading, sandbox, code, ticks, purpose)
        self._charge(run.state, run.gauges)
        return run

    def reset(self) -> None:
        check_length(RESET_COST, self.budget_left, "reset")
        self._resets += 1
        self._begin()
        self.budget_left -= RESET_COST

    def _begin(self) -> None:
        start = fresh_start(self.world, f"explore/{self._resets}")
        self._state, self._reading = start.state, start.history[-1]

    def _charge(self, state: State, gauges: Readings) -> None:
        if len(gauges):
            self._state, self._reading = state, gauges[-1].copy()
            self.budget_left -= len(gauges)
