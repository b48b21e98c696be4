"""Lattice worlds with hidden laws.

Names load on first use, so that importing the agent's side of the package loads no engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from physim.engine.run import Run as Run
    from physim.engine.state import State as State
    from physim.engine.world import World as World
    from physim.errors import PhysimError as PhysimError
    from physim.film import write_film as write_film
    from physim.interface.program import hold as hold
    from physim.interface.program import ramp as ramp
    from physim.interface.program import repeat as repeat
    from physim.presets import builtin_ids as builtin_ids
    from physim.presets import load_preset as load_preset
    from physim.presets import load_world as load_world

_HOMES = {
    "PhysimError": "errors",
    "Run": "engine.run",
    "State": "engine.state",
    "World": "engine.world",
    "builtin_ids": "presets",
    "hold": "interface.program",
    "load_preset": "presets",
    "load_world": "presets",
    "ramp": "interface.program",
    "repeat": "interface.program",
    "write_film": "film",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'physim' has no attribute {name!r}")
    return getattr(import_module(f"physim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
