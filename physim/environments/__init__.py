"""What agents play, behind the one protocol that the runner and the adapters use.

A module of this package that names an `ENVIRONMENT` is found by its file name, with "-" for "_".
"""

import pkgutil
from functools import cache
from importlib import import_module

from physim.environments.protocol import Environment
from physim.errors import PhysimError, quoted, suggestion


def find_environment(name: str) -> type[Environment] | None:
    if (module := _modules().get(name.lower().replace("_", "-"))) is None:
        return None
    return getattr(import_module(f"{__name__}.{module}"), "ENVIRONMENT", None)


def all_environments() -> dict[str, type[Environment]]:
    return {name: found for name in _modules() if (found := find_environment(name))}


def environment_named(name: str) -> type[Environment]:
    if found := find_environment(name):
        return found
    raise PhysimError(f"no environment {quoted(name)}.{suggestion(name, all_environments())}")


def environment_of(id: str) -> type[Environment]:
    """The environment of a record or of `--worlds`. An id that names none is a world's."""
    return find_environment(id) or environment_named("worlds")


@cache
def _modules() -> dict[str, str]:
    return {each.name.replace("_", "-"): each.name for each in pkgutil.iter_modules(__path__)}
