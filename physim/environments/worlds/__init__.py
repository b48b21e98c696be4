"""The lattice worlds."""

from physim.environments.worlds.environment import WorldEnvironment

__all__ = ["WorldEnvironment"]
ENVIRONMENT = WorldEnvironment
