"""`vf-eval physim`, for verifiers 0.4."""

from collections.abc import Iterable

import verifiers.v1 as vf

from physim.adapters.verifiers.harness import EpisodeTask, episode_tasks, taskset_config
from physim.environments.worlds import WorldEnvironment

WorldsConfig = taskset_config("WorldsConfig", WorldEnvironment.Settings)


class WorldsTaskset(vf.Taskset[EpisodeTask, WorldsConfig]):
    def load(self) -> Iterable[EpisodeTask]:
        return episode_tasks(WorldEnvironment, self.config)
