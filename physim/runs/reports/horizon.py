"""The horizon: the number of regions at which an agent's score on mosaics falls to one half."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from physim.arrays import Floats
from physim.runs.reports.estimates import resampled_means, widening

HALF = 0.5


@dataclass(frozen=True)
class Horizon:
    """A number of regions is 0 if it lies under the sizes played, and infinite if over them."""

    regions: float
    interval: tuple[float, float] | None
    sizes: tuple[int, int]
    """The least and the most that were played."""

    def __str__(self) -> str:
        said, ends = self._said(self.regions), list(map(self._said, self.interval or ()))
        return said if set(ends) <= {said} else f"{said} [{ends[0]}, {ends[1]}]"

    def as_json(self) -> dict[str, float | str | None]:
        low, high = self.interval or (None, None)
        numbers = {"regions": self.regions, "low": low, "high": high}
        return {
            key: x if x is None or 0 < x < math.inf else self._said(x) for key, x in numbers.items()
        }

    def _said(self, regions: float) -> str:
        if regions == 0:
            return f"under {self.sizes[0]}"
        return f"over {self.sizes[1]}" if regions == math.inf else f"{regions:.1f}"


def horizon_of(scores: Mapping[int, Sequence[float]]) -> Horizon | None:
    """From the scores of each size's seeds. It takes two sizes, and two seeds for an interval."""
    if len(sizes := sorted(size for size in scores if scores[size])) < 2:
        return None
    means = np.array([np.mean(scores[size]) for size in sizes])
    counts, interval = [len(scores[size]) for size in sizes], None
    if min(counts) > 1:
        rng = np.random.default_rng(0)
        again = np.array([resampled_means(rng, scores[n], len(scores[n])) for n in sizes]).T
        again = means + (again - means) * list(map(widening, counts))
        crossings = [_crossing(sizes, row, counts) for row in again]
        low, high = np.quantile(crossings, [0.025, 0.975], method="inverted_cdf").tolist()
        interval = low, high
    return Horizon(_crossing(sizes, means, counts), interval, (sizes[0], sizes[-1]))


def _crossing(sizes: list[int], means: Floats, counts: list[int]) -> float:
    """Of the nearest fit that never rises, between its points in the logarithm of the size."""
    from scipy.optimize import isotonic_regression

    fit = isotonic_regression(means, weights=counts, increasing=False).x
    if fit[0] < HALF or fit[-1] >= HALF:
        return 0 if fit[0] < HALF else math.inf
    after = int((fit < HALF).argmax())
    share = (fit[after - 1] - HALF) / (fit[after - 1] - fit[after])
    return float(sizes[after - 1] * (sizes[after] / sizes[after - 1]) ** share)
