"""How the kernel lays fields out in memory: flat, aligned, and framed by ghost cells."""

import ctypes
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Singles

LANES = 8
"""Cells in a block of a patch."""
LINE = 16
"""Cells in a cache line, and in the widest vector."""
SHIFT_ROWS = 2
"""How far a sweep of the kernel moves the rows."""


class Patches(NamedTuple):
    """Sparse weights, in blocks of LANES cells. Patch i has blocks bounds[i] to bounds[i + 1]."""

    bounds: NDArray[np.uint32]
    offsets: NDArray[np.uint32]
    weights: Singles
    halves: NDArray[np.uint32]
    """Which of a patch's two vectors of running sums each block is added to."""


@dataclass(frozen=True)
class Grid:
    """A stack of planes. Ghost cells copy the opposite edge, so a sweep never wraps an index."""

    side: int
    parts: int = 1
    """With 2, a row holds its odd columns and then its even ones. A cell's western or eastern
    neighbour is then in the same lane of another vector, which saves half the unaligned loads."""

    @property
    def part_size(self) -> int:
        return self.side // self.parts

    @property
    def stride(self) -> int:
        return -(-self.side // LINE) * LINE + LINE

    @property
    def plane_size(self) -> int:
        # Two ghost rows, and a spare one for the last ghost cell to spill into.
        return (self.side + 3 + SHIFT_ROWS) * self.stride

    def offset(self, plane: int, row: int = 0, column: int = 0) -> int:
        """Columns -1 and `side` are the ghost cells, at the two ends of the row."""
        place = (-1 - column) % self.parts * self.part_size + column // self.parts
        return plane * self.plane_size + (row + 1) * self.stride + LINE + place

    def allocate(self, planes: int) -> Singles:
        return aligned(planes * self.plane_size)

    def interior(self, buffer: Singles) -> Singles:
        """The real cells, as planes by rows by columns. It is a view, unless rows have parts."""
        framed = buffer.reshape(-1, self.plane_size // self.stride, self.stride)
        cells = framed[:, 1 : self.side + 1, LINE : LINE + self.side]
        if self.parts == 1:
            return cells
        ordered = np.empty(cells.shape, np.float32)
        ordered[..., 1::2], ordered[..., ::2] = np.split(cells, 2, axis=-1)
        return ordered

    def fill(self, buffer: Singles, plane: int, values: NDArray[Any]) -> None:
        """Writes one plane, or a stack of them, with its ghost cells."""
        shape = np.size(values) // self.side**2, self.side + 2, self.side + 2
        strides = 4 * self.plane_size, 4 * self.stride, 4
        framed: Singles = np.ndarray(shape, "f4", buffer, 4 * self.offset(plane, -1, -1), strides)
        for part in range(self.parts):
            first = 1 + part * self.part_size
            columns = values[..., self.parts - 1 - part :: self.parts]
            framed[:, 1:-1, first : first + self.part_size] = columns
        framed[:, 1:-1, 0], framed[:, 1:-1, -1] = values[..., -1], values[..., 0]
        framed[:, 0], framed[:, -1] = framed[:, -2], framed[:, 1]

    def patches(
        self, patches: Iterable[Mapping[int, NDArray[Any]]], is_tight: bool = False
    ) -> Patches:
        """Packs patches, each given as dense weights for some planes.

        A weighted sum is defined by sixteen running sums, one for each column modulo 16, which are
        then added in halves. Rotating the columns changes no bit of that. So a tight patch starts
        its blocks at its own left edge, and needs fewer than if they were aligned.
        """
        packed = [self._blocks(patch, is_tight) for patch in ({}, *patches)]
        bounds = np.cumsum([len(offsets) for offsets, _, _ in packed], dtype=np.uint32)
        offsets, weights, halves = map(np.concatenate, zip(*packed, strict=True))
        return Patches(bounds, offsets.astype(np.uint32), weights.ravel(), halves.astype(np.uint32))

    def _blocks(
        self, patch: Mapping[int, NDArray[Any]], is_tight: bool
    ) -> tuple[NDArray[np.intp], Singles, NDArray[np.intp]]:
        if not patch:
            return np.zeros(0, np.intp), np.zeros((0, LANES), np.float32), np.zeros(0, np.intp)
        dense = np.array(list(patch.values()), np.float32)
        is_used = (dense != 0).any(axis=0)
        rows = np.flatnonzero(is_used.any(axis=1))
        lead = -(int(is_used.any(axis=0).argmax()) // self.parts) % LANES if is_tight else 0
        by_part = dense[:, rows].reshape(len(dense), len(rows), self.part_size, self.parts)
        blocks = np.zeros(
            (len(dense), len(rows), self.parts, self.part_size // LANES + 2, LANES), "f4"
        )
        padded = blocks.reshape(*blocks.shape[:3], blocks.shape[3] * LANES)
        padded[..., lead : lead + self.part_size] = by_part.swapaxes(-1, -2)
        used = plane, row, part, column = np.nonzero(blocks.any(axis=-1))
        origins = np.array([[self.offset(at, 0, n) for n in range(self.parts)] for at in patch])
        cells = origins[plane, part] + rows[row] * self.stride + column * LANES - lead
        return cells, blocks[used], part if self.parts == 2 else column % 2


def aligned(size: int, make: Callable[..., Singles] = np.zeros) -> Singles:
    """Starts on a cache line, so that no aligned block straddles two."""
    spare = make(size + LINE, np.float32)
    skip = -address(spare) % 64 // 4
    return spare[skip : skip + size]


def address(array: NDArray[Any]) -> int:
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
    except (TypeError, ValueError):  # It is read-only or empty. This way takes far longer.
        return array.ctypes.data
