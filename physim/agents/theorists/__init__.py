"""Agents that fit a known law through the ports.

Each holds the true form of its track's rule, and starts from constants near the hidden ones. So
their scores show that a known form can be fitted, not that it can be discovered. A generated world
has no known form, and gets the most general model, that of bulk matter.
"""

import numpy as np

from physim.agents.briefing import Briefing
from physim.agents.survey import record
from physim.agents.theorists import bulk, ecology, objects, waves
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.program import hold

_LOOK_TICKS = 500


def theorist(lab: Client, briefing: Briefing) -> None:
    rng = np.random.default_rng(0)
    if briefing.track == "chemistry":
        rest = record(lab, hold(_LOOK_TICKS, np.zeros(lab.status().dials)))
        (waves if _is_pulsing(rest) else objects).study(lab, briefing, rest, rng)
    else:
        # A variant's share and a trait's mean obey the same equation, so two tracks share a model.
        (ecology if briefing.track in ("ecology", "evolution") else bulk).study(lab, briefing, rng)


def _is_pulsing(rest: Floats) -> bool:
    """Whether most gauges change far more in eight ticks than in one, which noise does not."""
    slow, quick = ((rest[gap:] - rest[:-gap]).std(axis=0) for gap in (8, 1))
    return bool(np.mean(slow > 1.5 * quick) > 0.5)
