"""CA Gas under the name that verifiers imports for `vf-eval ca-gas`."""

from importlib import import_module
from typing import Any

# verifiers 0.4 looks through these. They load on first use, since 0.3.1 cannot import them.
HOMES = {
    "GasTaskset": "physim.adapters.verifiers.gas",
    "LocalEnv": "physim.adapters.verifiers.harness",
    "ToolsOnlyHarness": "physim.adapters.verifiers.harness",
}
__all__ = list(HOMES)


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'ca_gas' has no attribute {name!r}")
    return getattr(import_module(HOMES[name]), name)


def load_environment(**settings: Any) -> Any:
    """CA Gas for verifiers 0.3.1. Takes its settings, and `num_tasks`."""
    from physim.adapters.verifiers.legacy import EpisodeEnv
    from physim.environments.ca_gas import GasEnvironment
    from physim.environments.tasks import tasks_of

    metrics = (*GasEnvironment.metrics, "failed_calls")
    return EpisodeEnv(tasks_of(GasEnvironment, **settings), metrics)
