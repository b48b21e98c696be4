"""Checks the vectors that the agent's code returns."""

import math
import reprlib
import struct
from typing import Any

import numpy as np

SEQUENCES = (list, tuple)


class BadVector(Exception):
    """Says what is wrong, in words that follow 'but'."""


def packed(vector: Any, layout: struct.Struct) -> bytes:
    """The vector as doubles, if it has as many finite numbers as the layout."""
    if isinstance(vector, np.ndarray):
        if vector.ndim != 1:
            raise BadVector(f"got an array of shape {vector.shape}")
        vector = vector.tolist()
    elif not isinstance(vector, SEQUENCES):
        raise BadVector(f"got {reprlib.repr(vector)}")
    try:
        data = layout.pack(*vector)
        if all(map(math.isfinite, vector)):
            return data
    except (struct.error, TypeError, OverflowError):
        pass
    for index, entry in enumerate(vector):
        if not _is_finite(entry):
            raise BadVector(f"entry {index} is {reprlib.repr(entry)}")
    raise BadVector(f"got {len(vector)}")


def _is_finite(entry: Any) -> bool:
    try:
        return math.isfinite(entry)
    except (TypeError, OverflowError):
        return False
