"""The weakest baselines: forecasts that ignore the program."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from physim.agents.briefing import Briefing
from physim.agents.survey import record, survey
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.contracts import Contract, Contracts, Preparation
from physim.interface.program import hold

_RESTING_STARTS = 4
# The ticks of an experiment that still show the world at rest, and those between its windows.
_FIRST_TICKS, _STRIDE = 5, 50
_LEVELS = (np.arange(40) + 0.5) / 40

_PUSHING = """\
def policy(t, y, mem):
    if {low} <= y[{channel}] <= {high}:
        return [0.0] * {dials}
    return [1.0 if t < {turn} else -1.0] * {dials}
"""


def guess(lab: Client) -> None:
    """No experiments: a wide guess at what a gauge of order one might read."""
    _submit(lab, lab.ready(confirm=True), _wide_guess)


def resting(lab: Client, briefing: Briefing) -> None:
    """What the gauges read when nobody touches the dials."""
    status, series = lab.status(), []
    ticks = min(briefing.longest, status.budget_left)
    for _ in range(_RESTING_STARTS):
        series.append(record(lab, hold(ticks, np.zeros(status.dials))))
        if lab.status().budget_left < ticks + status.reset_cost:
            break
        lab.reset()
    _submit(lab, lab.ready(confirm=True), lambda contract: contract.measure(np.array(series)))


def pooled(lab: Client, briefing: Briefing) -> None:
    """The outcomes of all its experiments, whatever their programs."""
    experiments = survey(lab, briefing, np.random.default_rng(0))
    _submit(
        lab,
        lab.ready(confirm=True),
        lambda contract: [contract.measure(each.gauges) for each in experiments],
    )


def displaced(lab: Client, briefing: Briefing) -> None:
    """What each gauge read while it was away from rest, whatever the program.

    It would do well if gauges were asked about only after the programs that move them.
    """
    experiments = survey(lab, briefing, np.random.default_rng(0))
    rest = np.median([each.gauges[:_FIRST_TICKS].mean(axis=0) for each in experiments], axis=0)

    def away_from_rest(contract: Contract) -> Floats:
        windows = [
            each.gauges[end - contract.window : end]
            for each in experiments
            for end in range(len(each.gauges), contract.window - 1, -_STRIDE)
        ] or [each.gauges for each in experiments]
        gaps = [abs(each[:, contract.channel].mean() - rest[contract.channel]) for each in windows]
        farthest = np.argsort(gaps)[-(len(gaps) // 3 + 1) :]
        return np.quantile([contract.measure(windows[at]) for at in farthest], _LEVELS)

    _submit(lab, lab.ready(confirm=True), away_from_rest)


def pushing_policy(contract: Preparation, dials: int) -> str:
    """Push every dial one way, and then the other, until the gauge is in the band."""
    low, high = contract.band
    turn = contract.ticks // 2
    return _PUSHING.format(low=low, high=high, channel=contract.channel, dials=dials, turn=turn)


def _wide_guess(contract: Contract) -> Floats:
    return np.asarray(contract.statistic.guess(_LEVELS, ndtri(_LEVELS), contract.window))


def _submit(lab: Client, contracts: Contracts, samples: Callable[[Contract], ArrayLike]) -> None:
    lab.answer(
        [{"id": c.id, "samples": np.asarray(samples(c)).tolist()} for c in contracts.predictions]
    )
    dials = lab.status().dials
    for contract in contracts.preparations:
        lab.answer_prep(contract.id, pushing_policy(contract, dials))
    lab.finish()
