"""One agent for every world, which is told nothing about it and searches for its equations.

It experiments, reduces the gauges to a few variables, and grows several systems of differential
equations for them, with hidden variables where those help. It then experiments where the systems
disagree. The guide "The scientist" in the docs says what its equations can and cannot express.
"""

from typing import Any

from physim.interface.client import Client


def scientist(lab: Client) -> dict[str, Any]:
    """Returns the size of its best model, and that model's skill on its own experiments."""
    # Imported here, so that listing the agents does not load numba.
    from physim.agents.scientist.study import study

    return study(lab)
