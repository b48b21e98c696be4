"""A score from 0 to 1 for forecasts, for training.

Squashing or clipping `prediction` would pay for gambles, as any curve with a floor does. So the
outcomes are bounded, and not the score: it is 1 minus the mean Brier score of "the outcome is at
most z", over thresholds z spread evenly across all that the measure reads under any program. That
is the CRPS within that range, as a share of the range. An unanswered question scores 0.
"""

from collections.abc import Iterable
from operator import attrgetter
from statistics import fmean

import numpy as np

from physim.arrays import Floats
from physim.evaluator.scores.report import QuestionResult, Report
from physim.interface.grouping import group_by
from physim.scoring import Forecast

_THRESHOLDS = 128


def bounded_scores(report: Report, takes_theory: bool = True) -> dict[str, float]:
    """Each part that the episode offered."""
    scores = {"prediction": bounded_skill(report.questions)}
    if (share := report.score.preparation) is not None:
        scores["preparation"] = share
    if takes_theory:
        scores["theory"] = bounded_skill(report.theory.unseen) if report.theory else 0.0
    return scores


def bounded_skill(questions: Iterable[QuestionResult]) -> float:
    measure_of = attrgetter("stat", "channel", "window", "threshold")
    by_measure = group_by(questions, lambda question: measure_of(question.contract))
    scores = []
    for group in by_measure.values():
        low = min(question.truth.min() for question in group)
        high = max(question.truth.max() for question in group)
        width = max(high - low, group[0].scale)  # A measure may read the same under every program.
        steps = (np.arange(_THRESHOLDS) + 0.5) / _THRESHOLDS - 0.5
        thresholds = (low + high) / 2 + width * steps
        scores += [1 - _brier(q.forecast, q.truth, thresholds) if q.answered else 0 for q in group]
    return fmean(scores)


def _brier(forecast: Forecast, truth: Floats, thresholds: Floats) -> float:
    z, width = thresholds[:, None], forecast.high - forecast.low
    inside = np.clip((z - forecast.low) / np.where(width > 0, width, 1), 0, 1)
    said = (np.where(z >= forecast.high, 1, inside) * forecast.weight).sum(axis=1, keepdims=True)
    return float(np.mean((said.clip(0, 1) - (truth <= z)) ** 2))
