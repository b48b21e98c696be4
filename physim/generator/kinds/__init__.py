"""The kinds of mechanism from which laws are composed."""

from physim.generator.kinds import logic, memory, response, rhythm, space
from physim.generator.kinds.kind import Kind
from physim.generator.kinds.life import POPULATIONS, TRAITS

LOCAL = (*memory.KINDS, *rhythm.KINDS, *response.KINDS, *logic.KINDS)
"""Those that work within one cell."""
CARRIERS = space.KINDS
KINDS = {kind.name: kind for kind in (*LOCAL, *CARRIERS, *POPULATIONS, *TRAITS)}

__all__ = ["CARRIERS", "KINDS", "LOCAL", "POPULATIONS", "TRAITS", "Kind"]
