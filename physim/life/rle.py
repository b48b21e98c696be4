"""The run-length encoding of Life patterns: `bo$2bo$3o!` is a glider."""

import re

import numpy as np
from numpy.typing import NDArray

from physim.errors import PhysimError, quoted
from physim.life.plane import MAX_CELLS, MAX_COORDINATE, Integers, box_around, group

_LONGEST_RUN = 2 * MAX_COORDINATE
_STRAY = re.compile(r"[^0-9boBO.A$\s]")
_LINE = re.compile(r".{0,69}\D")


def check_symbols(line: str) -> None:
    if stray := _STRAY.search(line):
        raise PhysimError(
            f"{quoted(stray[0])} is not RLE, which has counts, b (dead), o (alive), $ and !"
        )


def decode(body: str) -> Integers:
    """The cells of checked runs, without the closing `!`."""
    body = "".join(body.split())
    if body[-1:].isdigit():
        raise PhysimError("the pattern ends in a run count with no b, o or $ after it")
    if absurd := re.search(r"\d{11,}", body):
        raise _bad_count(absurd[0])
    symbols = np.frombuffer(body.encode(), dtype=np.uint8)
    places = np.flatnonzero((symbols < ord("0")) | (symbols > ord("9")))
    tags, counts = symbols[places], _counts(symbols, places)
    if len(bad := counts[(counts == 0) | (counts > _LONGEST_RUN)]):
        raise _bad_count(str(bad[0]))
    ends_row, lives = tags == ord("$"), np.isin(tags, list(b"oOA"))
    lengths = counts[lives]
    if (total := int(lengths.sum())) > MAX_CELLS:
        raise PhysimError(
            f"the run counts add up to {total:,} live cells; the limit is {MAX_CELLS:,}"
        )
    travelled = np.cumsum(counts * ~ends_row)
    lefts = (travelled - counts - np.maximum.accumulate(travelled * ends_row))[lives]
    rows = np.cumsum(counts * ends_row)[lives]
    x = np.arange(total) + np.repeat(lefts - (np.cumsum(lengths) - lengths), lengths)
    return np.column_stack((x, np.repeat(rows, lengths)))


def _counts(symbols: NDArray[np.uint8], places: Integers) -> Integers:
    """The number written before each place, or 1."""
    digits = np.diff(places, prepend=-1) - 1
    counts: Integers = (digits == 0).astype(np.int64)
    for power in range(digits.max(initial=0)):
        longer = np.flatnonzero(digits > power)
        digit = symbols[places[longer] - 1 - power].astype(np.int64) - ord("0")
        counts[longer] += digit * 10**power
    return counts


def _bad_count(digits: str) -> PhysimError:
    return PhysimError(f"the run count {quoted(digits, 30)} is not from 1 to {_LONGEST_RUN:,}")


def encode(cells: Integers) -> str:
    """A whole RLE file. Its first line keeps the pattern's position, as Golly's files do."""
    if not len(cells):
        return "x = 0, y = 0, rule = B3/S23\n!\n"
    box = box_around(cells)
    if max(map(abs, box)) > MAX_COORDINATE:
        raise PhysimError(
            f"an RLE file cannot hold cells that lie over {MAX_COORDINATE:,} from the origin. "
            "A macrocell file (.mc) can."
        )
    x, y, _ = group(cells[:, 0] - box.left, cells[:, 1] - box.top)
    firsts = np.flatnonzero((np.diff(x, prepend=-2) != 1) | (np.diff(y, prepend=-1) != 0))
    lengths = np.diff(firsts, append=len(x))
    runs, column, row = [], 0, 0
    for left, top, length in zip(
        x[firsts].tolist(), y[firsts].tolist(), lengths.tolist(), strict=True
    ):
        gap = left - column if top == row else left
        runs.append(_run(top - row, "$") + _run(gap, "b") + _run(length, "o"))
        column, row = left + length, top
    header = [
        f"#CXRLE Pos={box.left},{box.top}",
        f"x = {box.width}, y = {box.height}, rule = B3/S23",
    ]
    return "\n".join([*header, *_LINE.findall("".join(runs) + "!"), ""])


def _run(count: int, tag: str) -> str:
    return f"{count}{tag}" if count > 1 else tag * count
