"""The kinds of mechanism. A kind is drawn only by the levels that list it."""

from physim.generator.kinds import logic, memory, populations, response, rhythm, space
from physim.generator.kinds.kind import Kind

_MODULES = memory, rhythm, response, logic, space, populations
KINDS = {kind.name: kind for module in _MODULES for kind in module.KINDS}

__all__ = ["KINDS", "Kind", "named"]


def named(names: str) -> tuple[Kind, ...]:
    return tuple(KINDS[name] for name in names.split())
