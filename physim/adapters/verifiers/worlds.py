"""`vf-eval physim`, for verifiers 0.4."""

import verifiers.v1 as vf
from pydantic import Field

from physim.adapters.verifiers.harness import EpisodeTask, EpisodeTaskset, taskset_config
from physim.environments.worlds import WorldEnvironment

_MIX = Field(None, description="Each world's share of the tasks, such as 3,2,1.")
WorldsConfig = taskset_config(
    "WorldsConfig", WorldEnvironment.Settings, mix=(str | list[int] | None, _MIX)
)


class WorldsTaskset(EpisodeTaskset, vf.Taskset[EpisodeTask, WorldsConfig]):
    kind = WorldEnvironment
