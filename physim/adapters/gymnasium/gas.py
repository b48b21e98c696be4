"""CA Gas for Gymnasium."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from physim.adapters.gymnasium.checks import checked_mode, finite_vector
from physim.display.film import enlarge
from physim.errors import PhysimError, quoted
from physim.interface import lenient
from physim.life import CAGas, Settings
from physim.life.settings import MAX_SEED

Viewport = NDArray[np.uint8]
_COLOURS = np.array([(16, 20, 28), (245, 183, 66)], np.uint8)


class GasEnv(gymnasium.Env[Viewport, NDArray[np.int64]]):
    """A step is one generation. The action has a slot for each flip that is allowed.

    A slot holds 0 for no flip, or 1 + y * grid_size + x. The reward comes at the last step. If
    `dense`, each step pays the change in the running reward instead, which has the same sum.
    """

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 15}  # noqa: RUF012

    def __init__(
        self, render_mode: str | None = None, dense: bool = False, **settings: Any
    ) -> None:
        if "seed" in settings:
            raise PhysimError("seed: give it to reset(), as in env.reset(seed=1)")
        self.render_mode = checked_mode(render_mode, self.metadata["render_modes"])
        self.game = CAGas(Settings(**settings))
        self._dense = dense
        self._paid = 0.0
        side, flips = self.game.settings.grid_size, self.game.settings.max_flips_per_turn
        self._choices = [side * side + 1] * flips or [1]
        self.observation_space = spaces.Box(0, 1, (side, side), np.uint8)
        self.action_space = spaces.MultiDiscrete(self._choices)

    @property
    def time_left(self) -> float:
        """As a share of the episode."""
        return 1 - self.game.universe.generation / self.game.settings.num_generations

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Viewport, dict[str, Any]]:
        """With a seed, the start is the one that every other harness has for that seed."""
        super().reset(seed=seed)
        lenient.record(options or {}, "options", known=())
        chosen = int(self.np_random.integers(MAX_SEED)) if seed is None else seed
        self.game, self._paid = CAGas(self.game.settings, seed=chosen), 0.0
        return self._viewport(), self.game.figures()

    def step(self, action: Any) -> tuple[Viewport, float, bool, bool, dict[str, Any]]:
        game = self.game
        if game.done:
            raise ResetNeeded("The episode is over. Call reset().")
        slots, top = finite_vector(action, len(self._choices)), self._choices[0] - 1
        if (slots % 1).any() or slots.min() < 0 or slots.max() > top:
            raise PhysimError(f"action: must be whole numbers from 0 to {top}: {quoted(action)}")
        game.step([divmod(int(slot) - 1, game.settings.grid_size)[::-1] for slot in slots if slot])
        due = game.reward if self._dense or game.done else 0.0
        reward, self._paid = due - self._paid, due
        return self._viewport(), reward, game.done, False, game.figures()

    def render(self) -> Any:
        if self.render_mode == "ansi":
            return self.game.observation()
        return enlarge(_COLOURS[self._viewport()]) if self.render_mode else None

    def _viewport(self) -> Viewport:
        return self.game.viewport().astype(np.uint8)
