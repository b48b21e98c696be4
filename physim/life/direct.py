"""The direct kernel: one generation at a time, over a sorted list of the words with live cells.

Its cost follows the number of words, however far apart they lie.
"""

import numpy as np

from physim.host.compiling import kernel, kernel_helper
from physim.life.bits import LARGEST, count_alive, dead_on_left, dead_on_right, next_word, row_sum
from physim.life.plane import BITS, BOTTOM, COLUMN, LEFT, RIGHT, ROW, TOP, Box, Integers

FULL = -1
_BYTES_PER_WORD = 48

ThreeRows = tuple[int, int, int]  # One value for each of the rows above, at and below a row.


@kernel_helper
def _skip_rows_before(words: Integers, count: int, index: int, row: int) -> int:
    while index < count and words[index, ROW] < row:
        index += 1
    return index


@kernel_helper
def _column_at(words: Integers, index: int, end: int) -> int:
    return words[index, COLUMN] if index < end else LARGEST


@kernel_helper
def _take(words: Integers, index: int, end: int, column: int) -> tuple[int, int]:
    """A row's word in `column`, and the index after it."""
    if _column_at(words, index, end) == column:
        return words[index, BITS], index + 1
    return 0, index


@kernel_helper
def _evolve(left: ThreeRows, middle: ThreeRows, right: ThreeRows) -> int:
    above = row_sum(left[0], middle[0], right[0])
    own = row_sum(left[1], middle[1], right[1])
    below = row_sum(left[2], middle[2], right[2])
    return next_word(middle[1], above, own, below)


@kernel_helper
def _step_row(
    words: Integers, starts: ThreeRows, end: int, row: int, out: Integers, filled: int
) -> tuple[int, int]:
    """Slide a window of 3×3 words along a row. Returns how full `out` is, and the changes."""
    above, own, below = starts
    left = middle = (0, 0, 0)
    column = changes = 0
    while True:
        # A word is dead next if it, the words over and under it and the cells to its left are.
        if (middle[0] | middle[1] | middle[2]) == 0 and (left[0] | left[1] | left[2]) >= 0:
            column = min(
                _column_at(words, above, starts[1]),
                _column_at(words, own, starts[2]),
                _column_at(words, below, end),
            )
            if column == LARGEST:
                return filled, changes
            column -= 1
        upper, above = _take(words, above, starts[1], column + 1)
        level, own = _take(words, own, starts[2], column + 1)
        lower, below = _take(words, below, end, column + 1)
        right = (upper, level, lower)
        word = _evolve(left, middle, right)
        changes += count_alive(word ^ middle[1])
        if word:
            if filled == len(out):
                return FULL, 0
            out[filled, ROW], out[filled, COLUMN], out[filled, BITS] = row, column, word
            filled += 1
        left, middle, column = middle, right, column + 1


@kernel_helper
def step(words: Integers, count: int, spare: Integers, bounds: Integers) -> tuple[int, int, int]:
    """One generation in place: the count of words, the population and the changes.

    If the words would not fit, the count is FULL and nothing has changed.
    """
    filled = changes = above = own = below = end = population = 0
    row = -LARGEST
    while above < count:
        row = max(row, words[above, ROW] - 1)
        own = _skip_rows_before(words, count, own, row)
        below = _skip_rows_before(words, count, below, row + 1)
        end = _skip_rows_before(words, count, end, row + 2)
        filled, changed = _step_row(words, (above, own, below), end, row, spare, filled)
        if filled == FULL:
            return FULL, 0, 0
        above, row, changes = own, row + 1, changes + changed
    for index in range(filled):
        row, column, word = spare[index, ROW], spare[index, COLUMN], spare[index, BITS]
        words[index, ROW], words[index, COLUMN], words[index, BITS] = row, column, word
        population += count_alive(word)
        bounds[LEFT] = min(bounds[LEFT], 64 * column + dead_on_left(word))
        bounds[RIGHT] = max(bounds[RIGHT], 64 * column + 63 - dead_on_right(word))
        bounds[TOP], bounds[BOTTOM] = min(bounds[TOP], row), max(bounds[BOTTOM], row)
    return filled, population, changes


@kernel
def _run(
    words: Integers, count: int, spare: Integers, bounds: Integers, generations: int
) -> tuple[int, int, int, int]:
    """As many of the generations as fit: how many, then the words, population and changes."""
    population = changes = 0
    for done in range(generations):
        filled, alive, changed = step(words, count, spare, bounds)
        if filled == FULL:
            return done, count, population, changes
        count, population, changes = filled, alive, changes + changed
    return generations, count, population, changes


@kernel
def toggle(words: Integers, count: int, x: int, y: int) -> tuple[int, bool]:
    """Flip a cell in place, given room for one more word: the new count, and whether it lives."""
    column, bit = x >> 6, 1 << (x & 63)
    place = _skip_rows_before(words, count, 0, y)
    while place < count and words[place, ROW] == y and words[place, COLUMN] < column:
        place += 1
    if place == count or words[place, ROW] != y or words[place, COLUMN] != column:
        for index in range(count, place, -1):
            for field in range(3):
                words[index, field] = words[index - 1, field]
        words[place, ROW], words[place, COLUMN], words[place, BITS] = y, column, 0
        count += 1
    words[place, BITS] ^= bit
    return count, (words[place, BITS] & bit) != 0


class Direct:
    """A pattern held as a list of words."""

    def __init__(self, words: Integers, memory_mb: int) -> None:
        self.population = int(np.bitwise_count(words[:, BITS].view(np.uint64)).sum())
        self._most_words = memory_mb * 2**20 // _BYTES_PER_WORD
        self._words, self._count = words, len(words)
        self._grow()

    def words(self, within: Box | None = None) -> Integers:
        """All the words, or at least those that reach into a box."""
        words = self._words[: self._count]
        if within is None:
            return words
        first, last = np.searchsorted(words[:, ROW], (within.top, within.bottom + 1))
        return words[first:last]

    def flip(self, x: int, y: int) -> bool:
        if self._count == len(self._words):
            self._grow()
        self._count, alive = toggle(self._words, self._count, x, y)
        self.population += 1 if alive else -1
        return alive

    def advance(self, generations: int, bounds: Integers) -> tuple[int, int]:
        """Run some of the generations, widening `bounds`. Returns how many, and their changes."""
        # Ctrl-C is heard only between calls of a kernel.
        batch = (
            generations
            if generations < 64
            else 64 + min(generations - 64, 2**20 // len(self._words))
        )
        done, count, population, changes = _run(
            self._words, self._count, self._spare, bounds, batch
        )
        if done:
            self._count, self.population = count, population
        else:
            self._grow()
        return done, changes

    def _grow(self) -> None:
        capacity = min(max(256, 2 * len(self._words)), self._most_words)
        if capacity <= len(self._words):
            raise MemoryError
        words = np.empty((capacity, 3), dtype=np.int64)
        words[: self._count] = self.words()
        self._words, self._spare = words, np.empty_like(words)
