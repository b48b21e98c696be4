"""Counter-based noise: every draw is a hash of the start's key, the tick, the sweep and the cell.

So a result cannot depend on threads, batching, or how a run is split. This module is the
definition, in NumPy; the kernel does the same to a vector of cells at once.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

WORD = 0xFFFFFFFF
GOLDEN = 0x9E3779B1
MULTIPLIERS = (0x7FEB352D, 0x846CA68B)
# A bell is the sum of a word's four bytes, which is far cheaper than a true Gaussian.
BELL_MEAN = 510.0
BELL_SCALE = (4 * (256**2 - 1) / 12) ** -0.5
CHANCE_SCALE = 2.0**-24


def scramble(word: Any, key: Any) -> Any:
    """A keyed permutation of 32-bit words, held in integers or integer arrays of 64 bits."""
    word = ((word ^ (word >> 16)) * MULTIPLIERS[0] & WORD) ^ key
    word = (word ^ (word >> 15)) * MULTIPLIERS[1] & WORD
    return word ^ (word >> 16)


def sweep_key(noise_key: tuple[int, int], tick: int, sweep: int) -> tuple[int, int]:
    """The key of one sweep of one tick. Gauges use the number after the last sweep's."""
    first, second = noise_key
    stride = (sweep + 1) * GOLDEN & WORD
    return (
        scramble(scramble((tick + first) & WORD, second), stride),
        scramble(scramble((tick + second) & WORD, first), stride),
    )


def words(key: tuple[int, int], first: int, count: int) -> NDArray[np.uint64]:
    counters = np.arange(first, first + count, dtype=np.uint64)
    hashed: NDArray[np.uint64] = scramble((counters * GOLDEN + key[0]) & WORD, key[1])
    return hashed


def bell(key: tuple[int, int], first: int, count: int) -> NDArray[np.float64]:
    hashed = words(key, first, count)
    total = sum((hashed >> shift) & 0xFF for shift in (0, 8, 16, 24))
    return (np.asarray(total, dtype=np.float64) - BELL_MEAN) * BELL_SCALE


def chance(key: tuple[int, int], first: int, count: int) -> NDArray[np.float64]:
    return (words(key, first, count) >> 8).astype(np.float64) * CHANCE_SCALE
