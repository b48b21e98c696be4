"""`vf-eval ca-gas`, for verifiers 0.4."""

from collections.abc import Iterable

import verifiers.v1 as vf

from physim.adapters.gas import GasTask, gas_tasks
from physim.adapters.verifiers.harness import EpisodeTask, settings_of, taskset_config
from physim.life import Settings

GasConfig = taskset_config("GasConfig", Settings)


class GasEpisode(EpisodeTask):
    def described(self) -> GasTask:
        return GasTask(**self.data.episode)


class GasTaskset(vf.Taskset[GasEpisode, GasConfig]):
    def load(self) -> Iterable[EpisodeTask]:
        return GasEpisode.from_tasks(gas_tasks(**settings_of(self.config)), self.config.task)
