"""Agents that play through the public client. Nothing here can reach a world's hidden state.

An agent is a callable `agent(lab, **options)`, where `lab` is a `Client`. If it has a parameter
named `briefing`, it is also given the world's `Briefing`. It may return a mapping of plain data,
which goes into the episode's record.
"""

from physim.errors import PhysimError


class Unavailable(PhysimError):
    """Something that the agent relies on is down. The episode gets no score, and is run again."""
