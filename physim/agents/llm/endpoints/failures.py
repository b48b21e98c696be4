"""What a server's error means. Providers agree on neither the statuses nor the words."""

import re
from collections.abc import Mapping
from enum import Enum, auto

_MAX_READ, _MAX_SHOWN = 5000, 500
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|h|m|s)")
_ADVICE = re.compile(r"(?:(?:retry|try again) (?:in|after)|retrydelay\W+) ?(\d[\d.hms ]*)")


class Cause(Enum):
    OVERFLOW = auto()
    """The conversation does not fit the model's context."""
    MALFORMED_CALL = auto()
    """The model replied, with a call that the server could not parse."""
    NEEDS_RESPONSES = auto()
    RATE_LIMIT = auto()
    TRANSIENT = auto()
    BAD_REQUEST = auto()
    DENIED = auto()
    """A wrong key, address or model, or no credit."""


# The first that matches decides: Groq words a rate limit much as others do an overflow.
_WORDINGS = {
    Cause.MALFORMED_CALL: r"tool_use_failed|(failed to parse|error parsing) tool call",
    Cause.DENIED: r"insufficient_quota|credit balance is too low",
    Cause.RATE_LIMIT: r"rate[ _]?limit|tokens per (minute|min|hour|day)|resource_exhausted",
    Cause.OVERFLOW: (
        r"context[ _](length|window|size|limit)|(prompt|input) is too long|maximum (prompt length|"
        r"model length|number of tokens)|request[ _](entity )?too[ _]large|reduce the length of|"
        r"model token limit|too many (input )?tokens|`inputs` tokens"
    ),
    Cause.NEEDS_RESPONSES: r"v1/responses|responses api",
}


class EndpointError(Exception):
    """A request that brought no reply. `status` is None if no server answered."""

    def __init__(
        self, status: int | None, text: str, headers: Mapping[str, str] | None = None
    ) -> None:
        text = " ".join(text[:_MAX_READ].split())
        super().__init__((text if status is None else f"status {status}: {text}")[:_MAX_SHOWN])
        self.status = status
        self.cause = _cause(status, text.lower())
        self.advised_wait = _advised_wait(text.lower(), headers or {})
        """The seconds after which the server says to try again, if it does."""


def is_overflow(error: BaseException | None) -> bool:
    """Whether an error from another harness's client means that the context is full."""
    status, text = getattr(error, "status_code", None), getattr(error, "provider_message", None)
    return EndpointError(status, text or str(error)).cause is Cause.OVERFLOW


def _cause(status: int | None, text: str) -> Cause:
    if status is None:
        return Cause.TRANSIENT
    worded = next((cause for cause, words in _WORDINGS.items() if re.search(words, text)), None)
    if status == 429:
        return Cause.DENIED if worded is Cause.DENIED else Cause.RATE_LIMIT
    if worded:
        return worded
    if status == 413:
        return Cause.OVERFLOW
    if status in (400, 422):
        return Cause.BAD_REQUEST
    # Gateways also fail with a status of 200.
    return Cause.TRANSIENT if status in (200, 408, 409) or status >= 500 else Cause.DENIED


def _advised_wait(text: str, headers: Mapping[str, str]) -> float | None:
    for header, unit in (("retry-after-ms", "ms"), ("retry-after", "s")):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(header, "")):
            return float(value) * _SECONDS_IN[unit]
    advice = _ADVICE.search(text)
    parts = _DURATION.findall(advice[1]) if advice else []
    return sum(float(number) * _SECONDS_IN[unit] for number, unit in parts) if parts else None
