"""The time that is left, as part of an observation."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs


class TimeLeft(gymnasium.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
    """Episodes end at a fixed horizon, so without this no observation is a Markov state."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        share = spaces.Box(0, 1, (1,), np.float32)
        self.observation_space = spaces.Dict(observation=env.observation_space, time_left=share)

    def observation(self, observation: Any) -> dict[str, Any]:
        share = np.array([self.get_wrapper_attr("time_left")], np.float32)
        return {"observation": observation, "time_left": share}
