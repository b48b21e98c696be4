"""Counting objects, for the families that have them. Nothing here acts on a world."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

ALIVE = 0.12  # Tissue above this is the body of a spot. Spots peak near 0.35.


def count_objects(tissue: NDArray[Any], level: float = ALIVE) -> NDArray[np.intp]:
    """The connected patches above `level` in each frame, joined across the torus's seams."""
    frames = tissue.reshape(-1, *tissue.shape[-2:])
    return np.array([_count(frame > level) for frame in frames]).reshape(tissue.shape[:-2])


def _count(cells: NDArray[np.bool_]) -> int:
    labels, count = ndimage.label(cells)
    near = np.concatenate([labels[0], labels[:, 0]])
    far = np.concatenate([labels[-1], labels[:, -1]])
    touching = (near > 0) & (far > 0)
    merged: dict[int, int] = {}
    for first, second in set(zip(near[touching].tolist(), far[touching].tolist(), strict=True)):
        while first in merged:
            first = merged[first]
        while second in merged:
            second = merged[second]
        if first != second:
            merged[first] = second
    return int(count) - len(merged)
