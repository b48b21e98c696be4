"""A preparation contract for Gymnasium, one tick at a step."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from physim.adapters.gymnasium.checks import checked_mode, finite_vector
from physim.adapters.gymnasium.frames import draw_frame
from physim.contracts.preparations import trial_starts
from physim.display.film import paint
from physim.engine.backends.kernel.stepper import Stepper
from physim.engine.ensemble import Start, fresh_start
from physim.errors import PhysimError
from physim.evaluator.truth import TruthCache
from physim.interface import lenient
from physim.interface.contracts import READING_LIMIT
from physim.presets import draw_preset, draw_world

Vector = NDArray[np.float32]


class PreparationEnv(gymnasium.Env[Vector, Vector]):
    """Set the dials for `goal.ticks` steps, seeing only the gauges.

    In the last step the dials are let go for `goal.hold` ticks, and the reward is 1 if the goal's
    statistic ends in its band. `world_seed` and PHYSIM_SALT draw the laws, which a reset keeps.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012

    def __init__(
        self,
        world: str | Path = "D0",
        world_seed: int = 0,
        goal: int = 0,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = checked_mode(render_mode, self.metadata["render_modes"])
        preset = draw_preset(world, world_seed)
        self._world = draw_world(preset, world_seed)
        self._truth_cache = TruthCache(self._world, preset, threads=1)
        contract_set, goal = self._truth_cache.contract_set(), lenient.integer(goal, "goal")
        if goal >= (count := len(contract_set.goals)):
            raise PhysimError(
                f"goal: {preset.id} with world_seed {world_seed} has {count} "
                f"preparation goals, numbered from 0, so there is no goal {goal}"
            )
        self.goal = contract_set.goals[goal].contract
        self._first_scored = contract_set.goals[goal].first_start
        gauges, dials = self._world.gauges, self._world.dials
        self.observation_space = spaces.Box(-READING_LIMIT, READING_LIMIT, (gauges,), np.float32)
        self.action_space = spaces.Box(-1, 1, (dials,), np.float32)
        self._stepper: Stepper | None = None
        self._trace: list[float] = []

    @property
    def time_left(self) -> float:
        """As a share of the steps for which the dials are set."""
        return max(0.0, 1 - (len(self._trace) - 1) / self.goal.ticks)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """A fresh start, or with `options={"scored_start": k}` one that an episode is graded on."""
        super().reset(seed=seed)
        start = self._start(**lenient.record(options or {}, "options", ["scored_start"]))
        self._stepper = self._world.stepper(start.state)
        self._trace = [float(start.history[-1, self.goal.channel])]
        return _observation(start.history), {"tick": 0}

    def step(self, action: Any) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        if self._stepper is None or len(self._trace) > self.goal.ticks:
            raise ResetNeeded("No episode is under way. Call reset().")
        dials = np.clip(finite_vector(action, self._world.dials), -1, 1)
        readings = self._advance(dials[np.newaxis])
        if len(self._trace) <= self.goal.ticks:
            return _observation(readings), 0.0, False, False, {"tick": len(self._trace) - 1}
        readings = self._advance(np.zeros((self.goal.hold, self._world.dials)))
        passed = bool(self.goal.passes(readings))
        info = {
            "tick": len(self._trace) - 1,
            "value": float(self.goal.measure(readings)),
            "is_success": passed,
        }
        return _observation(readings), float(passed), True, False, info

    def render(self) -> Any:
        """The hidden world beside the goal's gauge. It is for people: a policy must not see it."""
        if self.render_mode is None:
            return None
        if self._stepper is None:
            raise ResetNeeded("There is nothing to draw. Call reset().")
        fields = self._world.named(self._stepper.state().fields)
        return draw_frame(paint(self._world.family.views[0], fields), self.goal, self._trace)

    def _start(self, scored_start: Any = None) -> Start:
        if scored_start is None:
            return fresh_start(self._world, f"gymnasium/{self.np_random.integers(2**63)}")
        starts = trial_starts(self._truth_cache.starts, self._first_scored).starts
        if (number := lenient.integer(scored_start, "scored_start")) >= len(starts):
            raise PhysimError(f"scored_start: must be from 0 to {len(starts) - 1}, not {number}")
        return starts[number]

    def _advance(self, dials: NDArray[np.float64]) -> Vector:
        assert self._stepper is not None
        readings = self._stepper.advance(dials.astype(np.float32))
        self._trace += readings[:, self.goal.channel].tolist()
        return readings


def _observation(readings: Vector) -> Vector:
    return np.array(readings[-1], np.float32).clip(-READING_LIMIT, READING_LIMIT)
