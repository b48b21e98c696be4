"""Choosing what to ask: the gauges and statistics that vary most between programs."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from physim.engine.world import World
from physim.evaluator.contracts.roles import live_gauges
from physim.evaluator.starts import Readings
from physim.interface.contracts import CROSSING_STATS, Measure, Stat
from physim.interface.grammar import Grammar, QuestionRecipe
from physim.scoring import climatology_scale, floor

# A scale must exceed its floor. The margin allows for having picked the best of many in a pilot.
_CLEARANCE = 1.5
_FEWEST_QUESTIONS = 4


@dataclass(frozen=True)
class Candidate:
    measure: Measure
    scale: float
    merit: float
    profile: NDArray[np.float64]
    """The mean after each program, centred and of unit length."""


def measure_of(stat: Stat, window: int, channel: int, pilot: Readings) -> Measure:
    """A measure whose threshold, if it needs one, lies midway across the pilot's readings."""
    measure = Measure(channel=channel, stat=stat, window=window)
    if stat not in CROSSING_STATS:
        return measure
    ends = np.quantile(pilot[..., -window:, channel], [0.01, 0.99])
    return replace(measure, threshold=round(float(ends.mean()), 2) + 0.0)


def resolution(world: World, measure: Measure) -> float:
    """A difference in the statistic so slight that it is hardly worth asking about."""
    if measure.stat in CROSSING_STATS:
        return 0.2 if measure.stat == "count" else measure.window / 50
    return max(world.wiring.gauges[measure.channel].noise, 0.01)


def choose_questions(world: World, grammar: Grammar, pilot: Readings) -> list[Candidate]:
    """From pilot readings (programs, starts, ticks, gauges). Fewer than asked if few will do."""
    pools = [_candidates(world, question, pilot) for question in grammar.questions]
    chosen: list[Candidate] = []
    for question, pool in zip(grammar.questions, pools, strict=True):
        _take(question.count, pool, chosen)
    _take(enough_questions(grammar) - len(chosen), [c for pool in pools for c in pool], chosen)
    return sorted(chosen, key=lambda candidate: (candidate.measure.channel, candidate.measure.stat))


def enough_questions(grammar: Grammar) -> int:
    return min(_FEWEST_QUESTIONS, sum(question.count for question in grammar.questions))


def _candidates(world: World, question: QuestionRecipe, pilot: Readings) -> list[Candidate]:
    candidates = []
    for channel in live_gauges(world, question.gauge):
        measure = measure_of(question.stat, question.window, channel, pilot)
        draws = measure.measure(pilot)
        scale, least = climatology_scale(draws), float(floor(draws).mean())
        slight = resolution(world, measure)
        if scale > max(_CLEARANCE * least, slight / 4):
            profile = draws.mean(axis=1) - draws.mean()
            profile /= np.linalg.norm(profile) or 1
            candidates.append(Candidate(measure, scale, scale / (least + slight), profile))
    return candidates


def _take(count: int, pool: list[Candidate], chosen: list[Candidate]) -> None:
    """Add the best to `chosen` one by one, preferring those least correlated with it."""

    def worth(candidate: Candidate) -> float:
        r2 = max((float(candidate.profile @ other.profile) ** 2 for other in chosen), default=0)
        same_gauge = sum(other.measure.channel == candidate.measure.channel for other in chosen)
        return float(np.sqrt(candidate.merit)) * (1.05 - r2) / (1 + same_gauge)

    for _ in range(count):
        taken = [other.measure for other in chosen]
        free = [candidate for candidate in pool if candidate.measure not in taken]
        if free:
            chosen.append(max(free, key=worth))
