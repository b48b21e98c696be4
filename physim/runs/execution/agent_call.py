"""Calling an agent, here or in a process of its own, and how that ended. This loads no engine."""

import inspect
import json
import os
import traceback
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from physim.agents import Unavailable
from physim.interface.process import MAX_OUTPUT, Child, ChildLost, pickled
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.records.keys import keys_in, with_keys_hidden
from physim.runs.records.record import Status

MAX_DETAIL_BYTES = 16_000_000
MAX_ERROR = 500


class Confinement(NamedTuple):
    """How to start an agent's process."""

    launcher: list[str]
    variables: dict[str, str | None]


class Ending(BaseModel):
    status: Status = "ok"
    error: str | None = None
    traceback: str | None = None
    details: dict[str, Any] = {}
    output: str = ""


def call_in_process(
    spec: AgentSpec,
    client: Any,
    offered: Mapping[str, Any],
    handle: Any,
    seconds: float | None,
    confinement: Confinement,
) -> Ending:
    """Run the agent to its end, as `handle` answers it. With no client, only load it."""
    module = "physim.runs.execution.agent_process"
    launcher, variables = confinement
    child = Child(module, variables=variables, seconds=seconds, launcher=launcher)
    try:
        message = child.ask(pickled((spec, client, offered)))
        while "call" in message:
            message = child.ask(handle(message["call"]))
        ending = Ending.model_validate(message["ending"])
    except ChildLost as loss:
        ending = Ending(status="agent_failed", error=f"The agent's process {loss}.")
    finally:
        child.close()
    ending.output, keys = child.output.decode(errors="replace"), keys_in([spec.options, os.environ])
    return with_keys_hidden(ending, keys, "error", "traceback", "details", "output")


def wanted_by(agent: Callable[..., Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    """Of a briefing and a checkpoint, those for which the agent has a parameter."""
    parameters = inspect.signature(agent).parameters
    return {key: value for key, value in offered.items() if key in parameters and value is not None}


def call_agent(
    agent: Callable[..., Any], first: Any, offered: Mapping[str, Any], options: Mapping[str, Any]
) -> Ending:
    try:
        result = agent(first, **wanted_by(agent, offered), **options)
        if inspect.iscoroutine(result):
            import asyncio

            result = asyncio.run(result)
        return Ending(details=_plain(result) if isinstance(result, Mapping) else {})
    except Unavailable as error:
        return failure("infrastructure_failed", error)
    except (Exception, SystemExit) as error:
        return failure("agent_failed", error)


def failure(status: Status, error: BaseException) -> Ending:
    own_frames = error.__traceback__.tb_next if error.__traceback__ else None
    trace = "".join(traceback.format_exception(type(error), error, own_frames))
    line = " ".join(f"{type(error).__name__}: {error}".split())
    return Ending(
        status=status, error=_valid(line)[:MAX_ERROR], traceback=_valid(trace)[-MAX_OUTPUT:]
    )


def _plain(result: Mapping[Any, Any]) -> dict[str, Any]:
    """As JSON holds it. A number that is not finite becomes null, and an odd object its repr."""

    def converted(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, Mapping):
            return {str(converted(key)): converted(inner) for key, inner in value.items()}
        return list(map(converted, value)) if isinstance(value, list | tuple) else value

    text = _valid(json.dumps(converted(result), default=repr, ensure_ascii=False))
    if len(text.encode()) > MAX_DETAIL_BYTES:
        raise ValueError(f"the agent returned over {MAX_DETAIL_BYTES:,} bytes of details")
    return dict(json.loads(text, parse_constant=lambda _: None))


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
