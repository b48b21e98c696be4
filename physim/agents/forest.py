"""Nearest neighbours among past moments, by a distance that a random forest learns.

Moments are described by their dials alone. A forest of randomised trees (Geurts and others' extra
trees) learns which descriptions matter, and moments that share a leaf are neighbours
(Meinshausen's quantile regression forests).
"""

import numpy as np
from numpy.typing import NDArray

from physim.agents.survey import smoothed
from physim.arrays import Floats

Indices = NDArray[np.intp]

_TREES = 40
_CUTS_TRIED = 48
_SMALLEST_NODE = 6
_TIME_SCALES = (4, 16, 64, 256, 1024)
_STRENGTHS = (0.02, 0.15, 0.3, 0.45, 0.6)


def features(dials: Floats, blends: Floats, window: int, ends: Indices) -> Floats:
    """The history of the dials up to each tick in `ends`, as rows of numbers.

    `blends` (dials, any number) are mixtures of dials, which are described in more detail.
    """
    drive = np.c_[dials @ blends, np.abs(dials).max(axis=1)]
    lags = [np.maximum(ends - lag, 0) for lag in (0, window // 2, window)]
    columns = [ends[:, None], smoothed(dials, 16)[ends], smoothed(dials, 256)[ends]]
    for scale in _TIME_SCALES:
        recent = smoothed(drive, scale)
        columns += [recent[lag] for lag in lags]
    for signal in smoothed(drive, 2).T:
        columns += [_last_push(signal, strength, ends) for strength in _STRENGTHS]
    return np.concatenate(columns, axis=1, dtype=np.float64)


def _last_push(signal: Floats, strength: float, ends: Indices) -> Floats:
    """When the last push of this strength began and ended, its way, and the gap before it."""
    way = np.sign(signal) * (np.abs(signal) > strength)
    ticks = np.arange(len(signal))
    ended = np.maximum.accumulate(np.where(way != 0, ticks, 0))[ends]
    onsets = np.maximum.accumulate(np.where((way != 0) & (np.diff(way, prepend=0) != 0), ticks, 0))
    began = onsets[ends]
    sign, before = way[ended], onsets[np.maximum(began - 1, 0)]
    return np.stack(
        [
            sign * (ended - began + 1),
            sign / (ends - ended + 1),
            sign / (ends - began + 1),
            ends - began,
            began - before,
        ],
        axis=1,
    )


def neighbour_weights(
    known: Floats, outcomes: Floats, groups: Indices, asked: Floats, rng: np.random.Generator
) -> Floats:
    """How near each known moment is to each asked one, shaped (asked, known).

    Moments of one group are not independent, so a tree takes or leaves a group whole.
    """
    weights = np.zeros((len(asked), len(known)))
    for _ in range(_TREES):
        rows = np.flatnonzero((rng.random(groups.max() + 1) < 0.75)[groups])
        # Only the branches that lead to an asked moment are grown.
        nodes = [(rows if len(rows) else np.arange(len(known)), np.arange(len(asked)))]
        while nodes:
            rows, queries = nodes.pop()
            cut = _best_cut(known, outcomes, rows, rng)
            if cut is None:
                weights[np.ix_(queries, rows)] += 1 / len(rows)
                continue
            column, level = cut
            is_low, asks_low = known[rows, column] <= level, asked[queries, column] <= level
            sides = (rows[is_low], queries[asks_low]), (rows[~is_low], queries[~asks_low])
            nodes += [side for side in sides if len(side[1])]
    return weights / _TREES


def _best_cut(
    known: Floats, outcomes: Floats, rows: Indices, rng: np.random.Generator
) -> tuple[int, float] | None:
    """Of some random cuts, the one that explains most of the outcomes' variance."""
    if len(rows) < _SMALLEST_NODE:
        return None
    rows = rows[:: 1 + len(rows) // 400]
    columns = rng.integers(known.shape[1], size=_CUTS_TRIED)
    values = known[rows[:, None], columns]
    picks = values[rng.integers(len(rows), size=(2, _CUTS_TRIED)), np.arange(_CUTS_TRIED)]
    levels = picks.mean(axis=0)
    is_low = values <= levels
    lows, here = is_low.sum(axis=0), outcomes[rows]
    gain = ((here - here.mean()) @ is_low) ** 2 / np.maximum(lows * (len(rows) - lows), 1)
    gain[lows == len(rows)] = 0
    best = int(gain.argmax())
    return (int(columns[best]), float(levels[best])) if gain[best] > 0 else None
