"""The score of a forecast: the continuous ranked probability score, computed exactly.

    excess = mean CRPS(F, y) − floor      floor = half the mean |y − y′| over distinct pairs
    skill  = 1 − excess / scale

Skill is linear in CRPS, and its scale depends on neither the answer nor the scored draws, so
the rule is proper. Clipping it, or scaling it by the truth's own spread, would reward bluffing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from physim.arrays import Floats
from physim.interface.answers import Answer

SCORING_VERSION = 1

Range = tuple[float, float]
_UNBOUNDED = (-np.inf, np.inf)


@dataclass(frozen=True)
class Forecast:
    """A distribution in ordered pieces: each `weight` lies evenly from its `low` to its `high`."""

    low: Floats
    high: Floats
    weight: Floats

    @classmethod
    def from_samples(cls, samples: ArrayLike, limits: Range = _UNBOUNDED) -> Self:
        values = np.sort(np.clip(np.asarray(samples, np.float64), *limits), axis=None)
        return cls(values, values, np.full(len(values), 1 / len(values)))

    @classmethod
    def from_quantiles(
        cls, levels: ArrayLike, values: ArrayLike, limits: Range = _UNBOUNDED
    ) -> Self:
        """Join the quantiles by straight lines, and carry the outer lines on to levels 0 and 1.

        The given values are clamped to the limits first, and then the two new ends.
        """
        level = np.asarray(levels, np.float64)
        value = np.clip(np.asarray(values, np.float64), *limits)
        below = above = 0.0
        if len(level) > 1:
            below = (value[1] - value[0]) * (level[0] / (level[1] - level[0]))
            above = (value[-1] - value[-2]) * ((1 - level[-1]) / (level[-1] - level[-2]))
        knots = np.clip([value[0] - below, *value, value[-1] + above], *limits)
        return cls(knots[:-1], knots[1:], np.diff([0, *level, 1]))

    @classmethod
    def flat(cls, limits: Range) -> Self:
        return cls.from_quantiles([0, 1], limits)

    @classmethod
    def from_answer(cls, answer: Answer | None, limits: Range) -> Self:
        if answer is None:
            return cls.flat(limits)
        if answer.levels is None:
            return cls.from_samples(answer.values, limits)
        return cls.from_quantiles(answer.levels, answer.values, limits)

    def crps(self, outcomes: ArrayLike) -> Floats:
        """E|X − y| − E|X − X′| / 2 for each outcome y (Gneiting and Raftery's kernel form)."""
        outcome = np.asarray(outcomes, np.float64)[..., None]
        width = self.high - self.low
        nearest = np.clip(outcome, self.low, self.high)
        squares = (nearest - self.low) ** 2 + (self.high - nearest) ** 2
        distance = np.abs(outcome - nearest) + squares / np.where(width > 0, 2 * width, 1)
        # E|X − X′| / 2 is the integral of (2p − 1) times the quantile at level p.
        level = np.cumsum(self.weight) - self.weight / 2
        spread = (2 * level - 1) * (self.low + self.high) / 2 + self.weight * width / 6
        return _weighted_sum(distance - spread, self.weight)

    def quantile(self, level: float) -> float:
        reached = np.cumsum(self.weight)
        piece = min(int(np.searchsorted(reached, level)), len(reached) - 1)
        short = (reached[piece] - level) / self.weight[piece] if self.weight[piece] else 0.0
        return float(self.high[piece] - short * (self.high[piece] - self.low[piece]))

    def coverage(self, outcomes: ArrayLike, share: float = 0.8) -> float:
        """The share of outcomes inside the central interval that should hold `share` of them."""
        outcome = np.asarray(outcomes)
        low, high = self.quantile((1 - share) / 2), self.quantile((1 + share) / 2)
        return float(np.mean((low <= outcome) & (outcome <= high)))


def floor(draws: ArrayLike) -> Floats:
    """What the true distribution itself scores, estimated without bias along the last axis."""
    ordered = np.sort(np.asarray(draws, np.float64), axis=-1)
    count = ordered.shape[-1]
    total = _weighted_sum(ordered, 2.0 * np.arange(count) - count + 1)
    return np.asarray(total / (count * (count - 1)))


def excess(forecast: Forecast, draws: ArrayLike) -> float:
    return float(forecast.crps(draws).mean() - floor(draws))


def skill(forecast: Forecast, draws: ArrayLike, scale: float) -> float:
    return 1 - excess(forecast, draws) / scale


def climatology_scale(pilot: ArrayLike) -> float:
    """The mean excess of the forecast that pools the pilot draws (programs x starts)."""
    draws = np.asarray(pilot, np.float64)
    # A sample's mean CRPS against itself is half its mean distance, with each pair of twins.
    pooled = floor(draws.ravel()) * (draws.size - 1) / draws.size
    return float(pooled - floor(draws).mean())


def _weighted_sum(values: Floats, weights: Floats) -> Floats:
    """Along the last axis. A matrix product's last bit would depend on the processor's BLAS."""
    return np.asarray((values * weights).sum(axis=-1))
