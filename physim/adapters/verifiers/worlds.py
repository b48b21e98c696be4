"""`vf-eval physim`, for verifiers 0.4."""

from collections.abc import Iterable

import verifiers.v1 as vf

from physim.adapters.verifiers.harness import EpisodeTask, settings_of, taskset_config
from physim.adapters.worlds import WorldTask, world_tasks

WorldsConfig = taskset_config("WorldsConfig", WorldTask)


class WorldEpisode(EpisodeTask):
    def described(self) -> WorldTask:
        return WorldTask(**self.data.episode)


class WorldsTaskset(vf.Taskset[WorldEpisode, WorldsConfig]):
    def load(self) -> Iterable[EpisodeTask]:
        return WorldEpisode.from_tasks(world_tasks(**settings_of(self.config)), self.config.task)
