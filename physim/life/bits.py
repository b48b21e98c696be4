"""The Life rule on 64 cells at once. A word is an int64 whose lowest bit is its leftmost cell."""

from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.extending import intrinsic

from physim.host.compiling import kernel_helper

LARGEST = 2**63 - 1


def _instruction(name: str, *flags: bool) -> Callable[[int], int]:
    """One of LLVM's bit-counting instructions, as a function that kernels can call."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        constants = [context.get_constant(types.boolean, flag) for flag in flags]
        return getattr(builder, name)(arguments[0], *constants)

    def declare(context: Any, word: Any) -> Any:
        return types.int64(types.int64), emit

    return cast(Callable[[int], int], intrinsic(declare))


count_alive = _instruction("ctpop")
dead_on_left = _instruction("cttz", False)
dead_on_right = _instruction("ctlz", False)


@kernel_helper
def row_sum(left: int, word: int, right: int) -> tuple[int, int]:
    """How many of each cell and its two side neighbours live, as a ones word and a twos word."""
    west = (word << 1) | ((left >> 63) & 1)
    east = ((word >> 1) & LARGEST) | (right << 63)
    return west ^ word ^ east, (west & word) | (east & (west ^ word))


@kernel_helper
def next_word(
    word: int, above: tuple[int, int], own: tuple[int, int], below: tuple[int, int]
) -> int:
    """B3/S23 from three row sums: a cell lives if its 3×3 block holds 3, or holds 4 with itself."""
    ones = above[0] ^ own[0] ^ below[0]
    carry = (above[0] & own[0]) | (below[0] & (above[0] ^ own[0]))
    pairs = above[1] ^ own[1] ^ below[1]
    fours = (above[1] & own[1]) | (below[1] & (above[1] ^ own[1]))
    twos = pairs ^ carry
    fours ^= pairs & carry
    return (ones & twos & ~fours) | (word & ~ones & ~twos & fours)
