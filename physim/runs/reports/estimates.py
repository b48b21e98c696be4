"""Means with 95% bootstrap intervals. Each is seeded, so a report is the same every time."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist, fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 2_000
_VALUES_AT_ONCE = 2_000_000
_UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds, with an interval if there are several."""

    mean: float
    low: float | None
    high: float | None
    seeds: int


def as_dicts(estimates: Mapping[str, Estimate | None]) -> dict[str, Any]:
    """Those that exist, ready for JSON."""
    return {key: asdict(value) for key, value in estimates.items() if value}


def estimate(values: Sequence[float], limits: tuple[float, float] = _UNBOUNDED) -> Estimate | None:
    """The mean, with the percentile interval, widened as few seeds need."""
    if len(values) < 2:
        return Estimate(values[0], None, None, 1) if values else None
    means = resampled_means(np.random.default_rng(0), values, len(values))
    mean = fmean(values)
    ends = mean + (np.quantile(means, [0.025, 0.975]) - mean) * widening(len(values))
    low, high = ends.clip(*limits)
    return Estimate(mean, float(low), float(high), len(values))


def widening(count: int) -> float:
    """Resampling understates the variance of few values, and takes it to be known exactly."""
    return math.sqrt(count / (count - 1)) * _t_over_normal(count - 1)


def _t_over_normal(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975)) / NormalDist().inv_cdf(0.975)


def stratified(strata: Iterable[Sequence[float]], limit: float) -> Estimate | None:
    """The mean of the strata's means, for values from −limit to limit.

    A plain bootstrap is too narrow for few seeds. So each stratum is resampled with one value
    fewer than it has, which makes the variance unbiased, and the percentile interval is widened
    by Student's t on Welch's degrees of freedom.
    """
    groups = [values for values in strata if values]
    if not groups:
        return None
    mean, counts = fmean(map(fmean, groups)), np.array([len(values) for values in groups])
    if counts.min() < 2:
        return Estimate(mean, None, None, int(counts.sum()))
    rng = np.random.default_rng(0)
    means = np.mean([resampled_means(rng, values, len(values) - 1) for values in groups], axis=0)
    variances = np.array([np.var(values, ddof=1) for values in groups]) / counts
    shares = variances / variances.sum() if variances.any() else np.ones(len(groups))
    factor = _t_over_normal(1 / np.sum(shares**2 / (counts - 1)))
    ends = mean + (np.quantile(means, [0.025, 0.975]) - mean) * factor
    low, high = np.nan_to_num(ends, nan=mean).clip(-limit, limit)
    return Estimate(mean, float(low), float(high), int(counts.sum()))


def interquartile_mean(values: Sequence[float]) -> float:
    """The mean of what is left without the lowest quarter and the highest."""
    from scipy.stats import trim_mean

    return float(trim_mean(values, 0.25))


def resampled_means(
    rng: np.random.Generator, values: Sequence[float], size: int
) -> NDArray[np.float64]:
    ordered, batch = np.sort(values), _RESAMPLES if size * _RESAMPLES <= _VALUES_AT_ONCE else 10
    batches = (rng.choice(ordered, (batch, size)).mean(axis=1) for _ in range(_RESAMPLES // batch))
    return np.concatenate(list(batches))
