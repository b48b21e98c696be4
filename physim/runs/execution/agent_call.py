"""Calling an agent, here or in a process of its own, and how that ended. This loads no engine."""

import inspect
import json
import pkgutil
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import BaseModel

from physim.agents import Unavailable
from physim.interface.process import MAX_OUTPUT, Child, ChildLost, pickled
from physim.runs.records.record import Kind, Status

MAX_DETAIL_BYTES = 16_000_000
MAX_ERROR = 500
# Where a model is served may change between two sittings, and its address may hold a password.
_UNRECORDED = ("base_url",)


@dataclass(frozen=True)
class AgentSpec:
    name: str
    """What records and reports call it."""
    entry: str
    """The built-in name or `module:callable` that the user gave."""
    kind: Kind = "agent"
    target: str | None = None
    """The `module:callable` of an agent that runs in a process of its own."""
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    folder: str = ""
    """Where the user's module is looked for first."""
    source: str | None = field(default=None, repr=False)
    """The text of a module that is one file, for workers that cannot see it."""

    @property
    def recorded_options(self) -> dict[str, Any]:
        return {key: self.options[key] for key in sorted(self.options) if key not in _UNRECORDED}

    def load(self) -> Any:
        if self.folder:
            sys.path.insert(0, self.folder)
        return pkgutil.resolve_name(str(self.target))


class Ending(BaseModel):
    status: Status = "ok"
    error: str | None = None
    traceback: str | None = None
    briefed: bool = False
    details: dict[str, Any] = {}
    output: str = ""


def call_in_process(
    spec: AgentSpec, client: Any, briefing: Any, handle: Any, seconds: float | None
) -> Ending:
    """Run the agent to its end, as `handle` answers it. With no client, only load it."""
    module = "physim.runs.execution.agent_process"
    child = Child(module, variables={"PHYSIM_SALT": None}, seconds=seconds)
    try:
        message = child.ask(pickled((spec, client, briefing)))
        while "call" in message:
            message = child.ask(handle(message["call"]))
        ending = Ending.model_validate(message["ending"])
    except ChildLost as fate:
        ending = Ending(status="agent_failed", error=f"The agent's process {fate}.")
    finally:
        child.close()
    return ending.model_copy(update={"output": child.output.decode(errors="replace")})


def check_call(agent: Callable[..., Any], briefing: Any, options: Mapping[str, Any]) -> None:
    inspect.signature(agent).bind(None, **_briefing_for(agent, briefing), **options)


def _briefing_for(agent: Callable[..., Any], briefing: Any) -> dict[str, Any]:
    is_wanted = briefing is not None and "briefing" in inspect.signature(agent).parameters
    return {"briefing": briefing} if is_wanted else {}


def call_agent(
    agent: Callable[..., Any], first: Any, briefing: Any, options: Mapping[str, Any]
) -> Ending:
    extra = _briefing_for(agent, briefing)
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
        status=status, error=_valid(line)[:MAX_ERROR], traceback=_valid(trace)[-MAX_OUTPUT:]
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
