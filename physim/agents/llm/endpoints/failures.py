"""What a server's error means. Providers agree on neither the statuses nor the words."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Any

from physim.agents.llm.tally import Usage

_MAX_READ, _MAX_SHOWN = 5000, 500
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|h|m|s)")
_ADVICE = re.compile(r"(?:(?:retry|try again) (?:in|after)|retrydelay\W+) ?(\d[\d.hms ]*)")
_QUOTA = re.compile(r"limit:? (\d+),(?: used:? \d+,)? requested:? ~?(\d+)")


class Cause(Enum):
    OVERFLOW = auto()
    """The conversation does not fit the model's context."""
    MALFORMED_CALL = auto()
    """The model replied, with a call that the server could not parse."""
    STALE_REASONING = auto()
    """Reasoning was sent back after a message before it had been changed."""
    REFUSAL = auto()
    """The provider's filter, or the model, would not go on with this conversation."""
    NEEDS_RESPONSES = auto()
    RATE_LIMIT = auto()
    TRANSIENT = auto()
    BAD_REQUEST = auto()
    DENIED = auto()
    """A wrong key, address or model, or no credit."""


# The first that matches decides: Groq words a rate limit much as others do an overflow.
_WORDINGS = {
    Cause.STALE_REASONING: r"bound to a different conversation",
    Cause.MALFORMED_CALL: (
        r"tool_use_failed|(failed to parse|error parsing) tool call|malformed_function_call"
    ),
    Cause.REFUSAL: (
        r"content_filter\b|content[_ ](management |filtering )?policy|prohibited_content|"
        r"(prompt|input) was flagged"
    ),
    Cause.DENIED: r"insufficient_quota|credit balance is too low",
    Cause.RATE_LIMIT: r"rate[ _]?limit|tokens per (minute|min|hour|day)|resource_exhausted",
    Cause.OVERFLOW: (
        r"context[ _](length|window|size|limit)|(prompt|input) is too long|maximum (prompt length|"
        r"model length|number of tokens)|request[ _](entity )?too[ _]large|reduce the length of|"
        r"model token limit|too many (input )?tokens|`inputs` tokens"
    ),
    Cause.NEEDS_RESPONSES: r"v1/responses|responses api",
}
# Why a reply ended. Gateways pass on each provider's own words, or put them after their own.
_ENDINGS = {
    Cause.MALFORMED_CALL: r"malformed_function_call|unexpected_tool_call",
    Cause.REFUSAL: r"content_filter|refusal|safety|prohibited|blocklist|recitation|spii|guardrail",
    Cause.TRANSIENT: r"\berror\b|\babort|insufficient_system_resource",
}


class EndpointError(Exception):
    """A request that brought no reply. `status` is None if no server answered."""

    def __init__(
        self,
        status: int | None,
        text: str,
        headers: Mapping[str, str] | None = None,
        cause: Cause | None = None,
        usage: Usage | None = None,
    ) -> None:
        text = " ".join(text[:_MAX_READ].split())
        super().__init__((text if status is None else f"status {status}: {text}")[:_MAX_SHOWN])
        self.status = status
        self.cause = cause or _cause(status, text.lower())
        self.usage = usage or Usage()
        """What the request was billed all the same."""
        self.advised_wait = _advised_wait(text.lower(), headers or {})
        """The seconds after which the server says to try again, if it does."""


def cause_of(error: BaseException | None) -> Cause:
    """What an error from another harness's client means."""
    status, text = getattr(error, "status_code", None), getattr(error, "provider_message", None)
    return EndpointError(status, f"{text or error} {getattr(error, 'body', '')}").cause


def cause_of_ending(reason: str) -> Cause | None:
    """None if a reply that ended for this reason can be used."""
    return _first_match(_ENDINGS, reason.lower())


def replies_dropped(transformations: Iterable[Mapping[str, Any]]) -> int:
    """The replies whose reasoning Anthropic says that it left out of a prompt."""
    dropped = (each for each in transformations if each.get("type") == "thinking_dropped")
    # A path, such as messages.3.content.0, names one block of a reply.
    return len({str(each.get("path")).partition(".content")[0] for each in dropped})


def _first_match(wordings: Mapping[Cause, str], text: str) -> Cause | None:
    return next((cause for cause, words in wordings.items() if re.search(words, text)), None)


def _cause(status: int | None, text: str) -> Cause:
    if status is None:
        return Cause.TRANSIENT
    # No wait lets through a request that is larger than a whole minute's allowance.
    if (quota := _QUOTA.search(text)) and 0 < int(quota[1][:20]) < int(quota[2][:20]):
        return Cause.OVERFLOW
    worded = _first_match(_WORDINGS, text)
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
