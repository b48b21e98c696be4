"""Lattice worlds with hidden laws.

Names load on first use, so that importing the agent's side of the package loads no engine.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from physim.host.release import __version__ as __version__

if TYPE_CHECKING:
    from physim.engine.filming import write_film as write_film
    from physim.engine.run import Run as Run
    from physim.engine.state import State as State
    from physim.engine.world import World as World
    from physim.errors import PhysimError as PhysimError
    from physim.interface.program import hold as hold
    from physim.interface.program import ramp as ramp
    from physim.interface.program import repeat as repeat
    from physim.presets import builtin_ids as builtin_ids
    from physim.presets import draw_preset as draw_preset
    from physim.presets import level_ids as level_ids
    from physim.presets import load_preset as load_preset
    from physim.presets import load_world as load_world
    from physim.presets import parse_preset as parse_preset
    from physim.runs.evaluation import evaluate as evaluate
    from physim.runs.reports.results import load_results as load_results

_HOMES = {
    "PhysimError": "errors",
    "Run": "engine.run",
    "State": "engine.state",
    "World": "engine.world",
    "builtin_ids": "presets",
    "draw_preset": "presets",
    "evaluate": "runs.evaluation",
    "hold": "interface.program",
    "level_ids": "presets",
    "load_preset": "presets",
    "load_results": "runs.reports.results",
    "load_world": "presets",
    "parse_preset": "presets",
    "ramp": "interface.program",
    "repeat": "interface.program",
    "write_film": "engine.filming",
}
# `vf-eval physim` imports this module. verifiers 0.4 looks through `__all__` for these classes,
# and 0.3.1 calls `load_environment`.
_FOR_VERIFIERS = {
    "LocalEnv": "adapters.verifiers.harness",
    "ToolsOnlyHarness": "adapters.verifiers.harness",
    "WorldsTaskset": "adapters.verifiers.worlds",
    "load_environment": "adapters.verifiers.plugin",
}


def __getattr__(name: str) -> Any:
    homes = _HOMES | _FOR_VERIFIERS if "verifiers" in sys.modules else _HOMES
    if name == "__all__":
        return list(homes)
    if name not in homes:
        raise AttributeError(f"module 'physim' has no attribute {name!r}")
    return getattr(import_module(f"physim.{homes[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
