"""Which agents a command line names: built-in ones, a user's own, or the evaluator's references."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from physim.environments.protocol import Environment, digest
from physim.errors import PhysimError, quoted, suggestion
from physim.runs.execution.agent_call import AgentSpec, call_in_process

MAX_NAME = 200
_LOADING_SECONDS = 600


def choose_agents(
    names: Iterable[str],
    kind: type[Environment],
    options: dict[str, Any] | None = None,
    name: str | None = None,
) -> list[AgentSpec]:
    """Agents that are known to load. The options go to those that can take any."""
    given = [part.strip() for text in names for part in text.split(",") if part.strip()]
    chosen = dict.fromkeys(n for g in given for n in (kind.ladder() if g == "ladder" else [g]))
    specs = [_spec(entry, kind, options or {}) for entry in chosen]
    if not specs:
        raise PhysimError("--agent: names no agent")
    if options and not any(spec.target for spec in specs):
        raise PhysimError(f"--option: {specs[0].entry} takes no options")
    if name is None:
        return specs
    if len(specs) > 1 or not 0 < len(name.strip()) <= MAX_NAME:
        raise PhysimError(f"--name: must name one agent, in 1 to {MAX_NAME} characters")
    return [replace(specs[0], name=name.encode(errors="replace").decode())]


def _spec(entry: str, kind: type[Environment], options: dict[str, Any]) -> AgentSpec:
    if agent := kind.agents().get(entry):
        target = f"{agent.__module__}:{agent.__qualname__}"
        spec = AgentSpec(entry, entry, target=target, options=options)
    elif ":" in entry:
        spec = _users_own(entry, options)
    elif entry in kind.ladder():
        return AgentSpec(entry, entry, "reference" if entry in kind.references else "agent")
    else:
        known = [*kind.ladder(), *kind.agents(), "ladder"]
        raise PhysimError(
            f"--agent: no agent {quoted(entry)} plays here.{suggestion(entry, known)} "
            f"Give one of {', '.join(known)}, or your own as module:callable."
        )
    ending = call_in_process(spec, None, kind.is_briefed or None, None, _LOADING_SECONDS)
    if ending.status != "ok":
        raise PhysimError(f"--agent: {quoted(spec.target)} cannot be used: {ending.error}")
    return replace(spec, name=_full_name(spec))


def _users_own(agent: str, options: dict[str, Any]) -> AgentSpec:
    module, _, attribute = agent.rpartition(":")
    file = Path(module if module.endswith(".py") else f"{module}.py").absolute()
    if module.endswith(".py"):
        if not file.is_file():
            raise PhysimError(f"--agent: there is no file {quoted(module, 200)}")
        module = file.stem
    source = file.read_text(encoding="utf-8", errors="surrogateescape") if file.is_file() else None
    return AgentSpec(
        agent,
        agent,
        target=f"{module}:{attribute}",
        options=options,
        folder=str(file.parent),
        source=source,
    )


def _full_name(spec: AgentSpec) -> str:
    """Runs with different options get different names, so that they are never pooled."""
    shown = [
        f"{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in spec.recorded_options.items()
    ]
    name = f"{spec.entry}({', '.join(shown)})" if shown else spec.entry
    if len(name) > MAX_NAME:
        name = name[: MAX_NAME - 16] + "... " + digest(name)
    return name.encode(errors="replace").decode()
