"""The scripted agents by name, weakest first."""

from collections.abc import Callable
from typing import Any

from physim.agents.baselines import displaced, guess, pooled, resting
from physim.agents.lookup import lookup
from physim.agents.scientist import scientist
from physim.agents.theorists import theorist

BASELINES: dict[str, Callable[..., Any]] = {
    agent.__name__: agent
    for agent in (guess, resting, pooled, displaced, lookup, theorist, scientist)
}
