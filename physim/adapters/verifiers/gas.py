"""`vf-eval ca-gas`, for verifiers 0.4."""

from collections.abc import Iterable

import verifiers.v1 as vf

from physim.adapters.verifiers.harness import EpisodeTask, episode_tasks, taskset_config
from physim.environments.ca_gas import GasEnvironment

GasConfig = taskset_config("GasConfig", GasEnvironment.Settings)


class GasTaskset(vf.Taskset[EpisodeTask, GasConfig]):
    def load(self) -> Iterable[EpisodeTask]:
        return episode_tasks(GasEnvironment, self.config)
