"""`vf-eval ca-gas`, for verifiers 0.4."""

import verifiers.v1 as vf

from physim.adapters.verifiers.harness import EpisodeTask, EpisodeTaskset, taskset_config
from physim.environments.ca_gas import GasEnvironment

GasConfig = taskset_config("GasConfig", GasEnvironment.Settings)


class GasTaskset(EpisodeTaskset, vf.Taskset[EpisodeTask, GasConfig]):
    kind = GasEnvironment
