"""How the kernel lays fields out in memory: flat, aligned, and framed by ghost cells."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

LANES = 16


class Patches(NamedTuple):
    """Sparse weights, in blocks of LANES cells. Patch i has blocks bounds[i] to bounds[i + 1]."""

    bounds: NDArray[np.uint32]
    offsets: NDArray[np.uint32]
    weights: NDArray[np.float32]


@dataclass(frozen=True)
class Grid:
    """A stack of planes. Ghost cells copy the opposite edge, so a sweep never wraps an index."""

    side: int

    @property
    def width(self) -> int:
        """Cells that a sweep visits in each row: the side, rounded up to whole blocks."""
        return -(-self.side // LANES) * LANES

    @property
    def stride(self) -> int:
        return self.width + LANES

    @property
    def plane_size(self) -> int:
        # Two ghost rows, and a spare one for the last ghost cell to spill into.
        return (self.side + 3) * self.stride

    def offset(self, plane: int, row: int = 0, column: int = 0) -> int:
        return plane * self.plane_size + (row + 1) * self.stride + LANES + column

    def allocate(self, planes: int) -> NDArray[np.float32]:
        return aligned_zeros(planes * self.plane_size)

    def interior(self, buffer: NDArray[np.float32]) -> NDArray[np.float32]:
        """A view of the real cells, as planes by rows by columns."""
        framed = buffer.reshape(-1, self.side + 3, self.stride)
        return framed[:, 1 : self.side + 1, LANES : LANES + self.side]

    def fill(self, buffer: NDArray[np.float32], plane: int, values: NDArray[Any]) -> None:
        span = np.arange(self.side + 2)
        cells = self.offset(plane, -1, -1) + span[:, None] * self.stride + span
        buffer[cells] = np.pad(values, 1, mode="wrap")

    def patches(self, patches: Iterable[Mapping[int, NDArray[Any]]]) -> Patches:
        """Packs patches, each given as dense weights for some planes."""
        bounds, offsets, weights = [0], [np.zeros(0, np.intp)], [np.zeros((0, LANES), np.float32)]
        for patch in patches:
            count = bounds[-1]
            for plane, dense in patch.items():
                framed = np.zeros(self.plane_size, np.float32)
                self.interior(framed)[0] = dense
                blocks = framed.reshape(-1, LANES)
                used = np.flatnonzero(blocks.any(axis=1))
                offsets.append(plane * self.plane_size + used * LANES)
                weights.append(blocks[used])
                count += len(used)
            bounds.append(count)
        packed = aligned_zeros(bounds[-1] * LANES)
        packed[:] = np.concatenate(weights).ravel()
        return Patches(
            np.array(bounds, np.uint32), np.concatenate(offsets).astype(np.uint32), packed
        )


def aligned_zeros(size: int) -> NDArray[np.float32]:
    """Starts on a cache line, so that no aligned block straddles two."""
    spare = np.zeros(size + 16, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + size]
