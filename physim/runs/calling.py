"""Calling an agent, and saying how the call ended. This loads no engine."""

import inspect
import json
import traceback
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from physim.agents import Unavailable

Status = Literal["ok", "agent_failed", "infrastructure_failed"]
MAX_DETAIL_BYTES = 16_000_000
MAX_ERROR = 500
MAX_TEXT = 10_000


class Ending(BaseModel):
    status: Status = "ok"
    error: str | None = None
    traceback: str | None = None
    briefed: bool = False
    details: dict[str, Any] = {}
    flips: list[tuple[int, int, int]] = []
    """In CA Gas: the generation, x and y of each flip."""
    output: str = ""


def wants_briefing(agent: Callable[..., Any]) -> bool:
    return "briefing" in inspect.signature(agent).parameters


def call_agent(
    agent: Callable[..., Any], first: Any, briefing: Any, options: Mapping[str, Any]
) -> Ending:
    extra = {"briefing": briefing} if briefing is not None and wants_briefing(agent) else {}
    try:
        result = agent(first, **extra, **options)
        if inspect.iscoroutine(result):
            import asyncio

            result = asyncio.run(result)
        ending = Ending(details=_plain(result) if isinstance(result, Mapping) else {})
    except Unavailable as error:
        ending = failure("infrastructure_failed", error)
    except (Exception, SystemExit) as error:
        ending = failure("agent_failed", error)
    return ending.model_copy(update={"briefed": bool(extra)})


def failure(status: Status, error: BaseException) -> Ending:
    own_frames = error.__traceback__.tb_next if error.__traceback__ else None
    trace = "".join(traceback.format_exception(type(error), error, own_frames))
    line = " ".join(f"{type(error).__name__}: {error}".split())
    return Ending(
        status=status, error=_valid(line)[:MAX_ERROR], traceback=_valid(trace)[-MAX_TEXT:]
    )


def _plain(result: Mapping[Any, Any]) -> dict[str, Any]:
    """As JSON holds it. A number that is not finite becomes null, and a stranger its repr."""

    def convert(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)

    text = _valid(json.dumps(dict(result), default=convert, ensure_ascii=False))
    if len(text.encode()) > MAX_DETAIL_BYTES:
        raise ValueError(f"the agent returned over {MAX_DETAIL_BYTES:,} bytes of details")
    return dict(json.loads(text, parse_constant=lambda _: None))


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
