"""The limits on input, as `status` states them."""

from physim.interface.answers import MAX_ANSWERS, MAX_QUANTILES, MAX_SAMPLES
from physim.interface.program import MAX_NESTING, MAX_SEGMENTS

MAX_LINE_BYTES = 16_000_000


def public_limits() -> dict[str, int]:
    return {
        "line_bytes": MAX_LINE_BYTES,
        "segments": MAX_SEGMENTS,
        "nesting": MAX_NESTING,
        "answers": MAX_ANSWERS,
        "samples": MAX_SAMPLES,
        "quantiles": MAX_QUANTILES,
    }
