"""Agents that fit a compact model through the ports. Each knows only its track's kind of law."""

from importlib import import_module

from physim.agents.briefing import Briefing
from physim.interface.client import Client


def theorist(lab: Client, briefing: Briefing) -> None:
    import_module(f"{__name__}.{briefing.track}").theorist(lab, briefing)
