"""The theorist of chemistry: it watches the world at rest, to tell waves from lasting objects."""

import numpy as np

from physim.agents.briefing import Briefing
from physim.agents.survey import Floats
from physim.agents.theorists import objects, timing
from physim.interface.client import Client
from physim.interface.program import hold

_LOOK_TICKS = 500


def theorist(lab: Client, briefing: Briefing) -> None:
    rest = lab.run(hold(_LOOK_TICKS, np.zeros(lab.status().dials)), series=True).series
    assert rest is not None
    study = timing.study if _is_pulsing(rest) else objects.study
    study(lab, briefing, rest, np.random.default_rng(0))


def _is_pulsing(rest: Floats) -> bool:
    """Whether most gauges change far more in eight ticks than in one, which noise does not."""
    slow, quick = ((rest[gap:] - rest[:-gap]).std(axis=0) for gap in (8, 1))
    return bool(np.mean(slow > 1.5 * quick) > 0.5)
