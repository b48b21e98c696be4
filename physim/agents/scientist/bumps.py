"""Projection pursuit for a variable that rises and then falls as some dials add up.

The stepwise search misses such an effect. It has no steady slope by any dial, and the filter takes
its sudden moves for noise. So it is sought in the variable's level, a whole dial at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from physim.agents.scientist.equations import term
from physim.agents.scientist.fitting import FRESH_NOISE, Data, Filter, Model, fit
from physim.agents.scientist.kernels import STEPS
from physim.agents.scientist.proposals import relaxed
from physim.agents.scientist.simulator import gaussian
from physim.agents.survey import block_means
from physim.arrays import Floats

_SHAPES = np.array([(centre, width) for centre in (0.15, 0.3, 0.5, 0.7) for width in (0.12, 0.25)])
_TIMES = (8, 25, 75)
_LEAST_LEAD = 0.25  # In the share of variance that it explains, over a straight line.


class Bump(NamedTuple):
    """A variable relaxes in `time` toward a Gaussian function of (signs·dials - centre) / width."""

    share: float
    signs: Floats
    centre: float
    width: float
    time: float
    height: float
    floor: float


def find_bump(data: Data, variable: int) -> Bump | None:
    """None unless it explains far more of the variable than a straight line does."""
    dials = block_means(data.dials, STEPS).transpose(2, 0, 1)
    levels, steps = data.seen[..., variable].ravel(), _steps(len(dials))
    # One dial alone may show little, since the others often move the sum off the bump.
    pairs = np.unique(np.r_[steps, np.concatenate(steps[:, None] + steps)], axis=0)
    starts = _best_of(pairs[np.abs(pairs).max(axis=1) == 1], _TIMES, dials, levels)
    best = max((_grown(each, dials, levels) for each in starts), key=lambda bump: bump.share)
    lines = np.concatenate([_relaxed(dials, time) for time in _TIMES]).T
    lines, changes = lines - lines.mean(axis=0), levels - levels.mean()
    straight = (lines @ np.linalg.lstsq(lines, changes)[0]).var() / (changes.var() + 1e-12)
    return best if best.share > straight + _LEAST_LEAD else None


def with_bump(base: Filter, variable: int, bump: Bump) -> Model:
    """The model with the bump in place of that variable's rate."""
    old, own = base.model.equations, f"x{variable}"
    numbers = old.unused_numbers()
    rate, total, name = f"d{own}", f"v{next(numbers)}", f"g{next(numbers)}"
    weights = {term(total, f"u{at}"): float(bump.signs[at]) for at in np.flatnonzero(bump.signs)}
    weights |= {term(name): -bump.centre / bump.width, term(name, total): 1 / bump.width}
    aim = {term(rate): bump.floor, term(rate, name): bump.height, term(rate, own): -1}
    weights |= {each: weight / bump.time for each, weight in aim.items()}
    model = replace(
        base.model,
        equations=old.edited(weights, [each for each in old.by_node[rate] if each not in aim]),
        process_noise={**base.model.process_noise, own: FRESH_NOISE},
    )
    return fit(Filter(model, base.data), model, 4).model


def _steps(dials: int) -> Floats:
    return np.asarray(np.r_[np.eye(dials), -np.eye(dials)])


def _grown(best: Bump, dials: Floats, levels: Floats) -> Bump:
    """Dials join its sum, or leave it, for as long as that helps."""
    for _ in dials[1:]:
        near = best.signs + _steps(len(dials))
        (better,) = _best_of(near[np.abs(near).max(axis=1) == 1], [best.time], dials, levels)
        if not better.share > best.share:
            break
        best = better
    return best


def _best_of(sums: Floats, times: Iterable[float], dials: Floats, levels: Floats) -> Iterator[Bump]:
    """For each time, the best shape on any of these sums."""
    centres, widths = _SHAPES.T[..., None, None].astype(np.float32)
    totals = np.tensordot(sums, dials, 1).astype(np.float32)
    aims = np.concatenate(gaussian((totals[:, None] - centres) / widths))
    for time in times:
        paths = _relaxed(aims, time)
        covariances = paths @ (levels - levels.mean()) / len(levels)
        heights = covariances / (paths.var(axis=1) + 1e-9)
        shares = heights * covariances / (levels.var() + 1e-12)
        at = int(shares.argmax())
        signs, (centre, width) = sums[at // len(_SHAPES)], _SHAPES[at % len(_SHAPES)].tolist()
        floor = levels.mean() - heights[at] * paths[at].mean()
        yield Bump(float(shares[at]), signs, centre, width, time, float(heights[at]), float(floor))


def _relaxed(aims: Floats, time: float) -> Floats:
    """From signals by experiments by blocks, to signals by moments."""
    return relaxed(aims, 1 / time).reshape(len(aims), -1)
