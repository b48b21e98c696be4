"""Agents that fit a compact model through the ports. Each knows only its track's kind of law."""

from importlib import import_module

from physim.agents.briefing import Briefing
from physim.interface.client import Client

# A variant's share and a trait's mean obey the same equation, so two tracks share a model.
_MODULES = {"bulk": "bulk", "chemistry": "chemistry", "ecology": "ecology", "evolution": "ecology"}


def theorist(lab: Client, briefing: Briefing) -> None:
    import_module(f"{__name__}.{_MODULES[briefing.track]}").theorist(lab, briefing)
