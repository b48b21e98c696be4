"""Experiments for a lean budget: every dial at once, and then a few dials at a time.

They are drawn blind. Programs on which fitted networks disagree are extreme ones, and teach little
about weak pushes and rest.
"""

import numpy as np

from physim.arrays import Floats

_SCREENING_HOLDS, _PUSHES, _RESTS, _PERIODS = (30, 130), (80, 500), (60, 300), (80, 250)
_DIALS_TURNED = (1, 2, 2, 3, 3, 4, 5)


def screening_program(ticks: int, dials: int, rng: np.random.Generator) -> Floats:
    """Each dial jumps between its ends and rest at times of its own, which tells them apart."""
    holds = rng.integers(*_SCREENING_HOLDS, (dials, ticks // _SCREENING_HOLDS[0] + 1))
    columns = [rng.choice([-1.0, 0, 1], len(own)).repeat(own)[:ticks] for own in holds]
    return np.array(columns).T


def pushing_program(ticks: int, dials: int, rng: np.random.Generator) -> Floats:
    """Long holds, and some ramps and pulse trains. About half are followed by a rest."""
    parts = list[Floats]()
    while sum(map(len, parts)) < ticks:
        length, period = rng.integers(*_PUSHES), rng.integers(*_PERIODS)
        pulses = np.arange(length) % period < 0.4 * period
        shape = rng.choice(
            [np.ones(length), np.linspace(-1, 1, length), pulses], p=[0.76, 0.12, 0.12]
        )
        signs = rng.choice([-1, 1], dials) * (rng.permutation(dials) < rng.choice(_DIALS_TURNED))
        parts.append(min(1, rng.uniform(0.3, 1.3)) * np.outer(shape, signs))
        if rng.random() < 0.5:
            parts.append(np.zeros((rng.integers(*_RESTS), dials)))
    return np.concatenate(parts)[:ticks].round(2)
