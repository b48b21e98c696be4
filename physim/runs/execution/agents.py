"""Which agents a command line names: built-in ones, a user's own, or the evaluator's references."""

import importlib.util
import json
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle

from physim.environments.protocol import Agent, Environment
from physim.environments.worlds import WorldEnvironment
from physim.errors import PhysimError, quoted, suggestion
from physim.host.console import inert
from physim.interface.lenient import as_json
from physim.runs.execution.agent_call import MAX_ERROR, call_in_process, wanted_by
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.execution.code_digest import function_digest
from physim.runs.execution.confinement import confinement_of
from physim.runs.records.folder import MAX_NAME, full_name

_LOADING_SECONDS = 600


def choose_agents(
    agents: Iterable[str | Agent | AgentSpec],
    kind: type[Environment],
    options: dict[str, Any] | None = None,
    name: str | None = None,
    out: Path | None = None,
    is_confined: bool = True,
) -> list[AgentSpec]:
    """Agents that are known to load. The options go to those that can take any."""
    options = options or {}
    _check_options(options)
    given = list(agents)
    named = (agent for agent in given if not isinstance(agent, AgentSpec))
    chosen = dict.fromkeys(entry for agent in named for entry in _entries(agent, kind))
    specs = [_spec(entry, kind) for entry in chosen]
    specs += [agent for agent in given if isinstance(agent, AgentSpec)]
    specs = [replace(spec, is_confined=is_confined) for spec in specs]
    specs = [_loaded(spec, kind, options, out) if spec.target else spec for spec in specs]
    if kind is not WorldEnvironment and any(spec.has_shell for spec in specs):
        raise PhysimError(f"An agent with a shell can play the worlds, and not {kind.title}.")
    if not specs:
        raise PhysimError("--agent: names no agent. Give one, or a --command.")
    if options and not any(spec.target for spec in specs):
        raise PhysimError(f"--option: {specs[0].entry} takes no options")
    if len({spec.name for spec in specs}) < len(specs):
        raise PhysimError("--agent: two agents have the same name")
    if name is None:
        return specs
    if len(specs) > 1 or not 0 < len(name.strip()) <= MAX_NAME:
        raise PhysimError(f"--name: must name one agent, in 1 to {MAX_NAME} characters")
    return [replace(specs[0], name=name.encode(errors="replace").decode())]


def _check_options(options: dict[str, Any]) -> None:
    if given := options.keys() & {"briefing", "checkpoint"}:
        raise PhysimError(f"--option: {min(given)} is given by the runner, and cannot be set")
    for key, value in options.items():
        try:
            json.dumps(json.loads(as_json(value)), allow_nan=False)
        except ValueError:
            raise PhysimError(
                f"options: {quoted(key)} must be data that JSON can hold, since records keep it, "
                f"not {quoted(value)}"
            ) from None


def _entries(agent: str | Agent, kind: type[Environment]) -> list[str | Agent]:
    if callable(agent):
        return [agent]
    if not isinstance(agent, str):
        raise PhysimError(f"agent: must be a function or a name, not {quoted(agent)}")
    file, _, function = agent.rpartition(":")
    if "," not in function and os.path.isfile(file):  # noqa: PTH113 - Path raises on a long name.
        return [agent]  # Its name may hold a comma.
    given = filter(None, map(str.strip, agent.split(",")))
    return [name for each in given for name in (kind.ladder() if each == "ladder" else [each])]


def _spec(entry: str | Agent, kind: type[Environment]) -> AgentSpec:
    if not isinstance(entry, str):
        return _from_function(entry)
    if agent := kind.agents().get(entry):
        return AgentSpec(entry, entry, target=f"{agent.__module__}:{agent.__qualname__}")
    if ":" in entry:
        return _from_module(entry)
    if entry in kind.references:
        return AgentSpec(entry, entry, "reference")
    if script := kind.baselines().get(entry):
        return AgentSpec(entry, entry, briefed=bool(wanted_by(script, {"briefing": True})))
    if entry.endswith(".py"):
        raise PhysimError(f"--agent: name the function too, as in {quoted(entry + ':agent', 200)}")
    known = [*kind.baselines(), *kind.references, *kind.agents(), "ladder"]
    raise PhysimError(
        f"--agent: no agent {quoted(entry)} plays here.{suggestion(entry, known)} "
        f"Give one of {', '.join(known)}, or your own as module:callable."
    )


def _loaded(
    spec: AgentSpec, kind: type[Environment], options: dict[str, Any], out: Path | None
) -> AgentSpec:
    spec = replace(spec, options=options)
    offered = {"briefing": kind.is_briefed or None, "checkpoint": True}
    confinement = confinement_of(spec, [out] if out else [])
    ending = call_in_process(spec, None, offered, None, _LOADING_SECONDS, confinement)
    if ending.status != "ok":
        said = "" if ending.traceback else ending.output.strip().rpartition("\n")[2]
        reason = f"{ending.error} {inert(said).plain:.{MAX_ERROR}}".strip()
        raise PhysimError(f"--agent: {quoted(spec.entry, 200)} cannot be used: {reason}")
    code = spec.digest or (ending.details["digest"] if spec.folders else None)
    name = full_name(spec.name, spec.recorded_options)
    return replace(spec, name=name, briefed=ending.details["briefed"], digest=code)


def _from_module(entry: str) -> AgentSpec:
    module = entry.rpartition(":")[0]
    file = Path(module if module.endswith(".py") else f"{module}.py").absolute()
    if file.is_file():
        # As Python would read it, by its byte order mark or its coding line.
        try:
            source = importlib.util.decode_source(file.read_bytes())
        except (OSError, SyntaxError, UnicodeError) as error:
            raise PhysimError(f"--agent: {quoted(module, 200)} cannot be read: {error}") from None
        folders = (str(file.parent),)
        return AgentSpec(entry, entry, target=entry, folders=folders, file=file, source=source)
    if module.endswith(".py"):
        raise PhysimError(f"--agent: there is no file {quoted(module, 200)}")
    return AgentSpec(entry, entry, target=entry, folders=(str(Path.cwd()),))


def _from_function(function: Agent) -> AgentSpec:
    named = getattr(function, "func", function)
    name = getattr(named, "__name__", type(named).__name__)
    try:
        packed = cloudpickle.dumps(function)
    except Exception as error:
        raise PhysimError(
            f"agent: {name} cannot be sent to a process of its own: {error}. "
            "Open clients, files and locks inside the function."
        ) from None
    entry, folders = f"function:{name}", tuple(str(Path(each).absolute()) for each in sys.path)
    code = function_digest(function)
    return AgentSpec(name, entry, target=entry, folders=folders, function=packed, digest=code)
