"""Checks that Gymnasium leaves to each environment."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.errors import PhysimError, quoted


def checked_mode(mode: str | None, modes: Collection[str]) -> str | None:
    if mode is not None and mode not in modes:
        raise PhysimError(f"render_mode: must be {' or '.join(modes)}, not {quoted(mode)}")
    return mode


def finite_vector(action: Any, length: int) -> NDArray[np.float64]:
    try:
        vector = np.asarray(action, np.float64)
    except (TypeError, ValueError, OverflowError):
        vector = np.empty(0)
    if vector.shape != (length,) or not np.isfinite(vector).all():
        raise PhysimError(f"action: must be {length} finite numbers, not {quoted(action)}")
    return vector
