"""The limits on input, as `status` states them."""

from collections.abc import Iterator
from typing import BinaryIO

from physim.interface.answers import MAX_ANSWERS, MAX_QUANTILES, MAX_SAMPLES
from physim.interface.program import MAX_NESTING, MAX_SEGMENTS

MAX_LINE_BYTES = 16_000_000
MAX_REPLY_BYTES = 15_000
"""Of a reply as a language model is shown it."""


def bounded_lines(source: BinaryIO, limit: int) -> Iterator[bytes]:
    """The lines, with any that is too long cut off just past the limit."""
    while line := source.readline(limit + 1):
        rest = line
        while len(rest) > limit and not rest.endswith(b"\n"):
            rest = source.readline(limit + 1)
        yield line.removesuffix(b"\n")


def public_limits() -> dict[str, int]:
    return {
        "line_bytes": MAX_LINE_BYTES,
        "reply_bytes": MAX_REPLY_BYTES,
        "segments": MAX_SEGMENTS,
        "nesting": MAX_NESTING,
        "answers": MAX_ANSWERS,
        "samples": MAX_SAMPLES,
        "quantiles": MAX_QUANTILES,
    }
