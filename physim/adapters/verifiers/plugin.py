"""What verifiers looks for in the module `physim`. For CA Gas it looks in `ca_gas`."""

from typing import Any


def load_environment(**settings: Any) -> Any:
    """The worlds, for verifiers 0.3.1."""
    from physim.adapters.verifiers.legacy import EpisodeEnv
    from physim.environments.tasks import tasks_of
    from physim.environments.worlds import WorldEnvironment

    # A metric there must be a number, so the score of a theory, which may be absent, is not one.
    metrics = ("preparation", "answered", "ticks_used", "failed_calls")
    return EpisodeEnv(tasks_of(WorldEnvironment, **settings), metrics)
