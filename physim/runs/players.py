"""Who plays: a built-in agent, a user's callable, or one of the evaluator's references."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from physim.agents.registry import GAS_AGENTS, LADDER, WORLD_AGENTS
from physim.errors import PhysimError, quoted, suggestion
from physim.runs.hosting import inspect_agent
from physim.runs.subjects import GAS, Subject, digest

Kind = Literal["agent", "reference", "check"]

MECHANISM_OFF, ONE_REPLAY, TRUE_DISTRIBUTION = "mechanism-off", "one-replay", "true-distribution"
REFERENCES = (MECHANISM_OFF, ONE_REPLAY, TRUE_DISTRIBUTION)
RUNGS = (*LADDER, *REFERENCES)
MAX_NAME = 200
# Where a model is served may change between two sittings, and its address may hold a password.
_UNRECORDED = ("base_url",)


@dataclass(frozen=True)
class Player:
    name: str
    """What records and reports call it."""
    agent: str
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


LAW_CHECK = Player("law", "law", "check")


def choose_players(
    agents: Iterable[str],
    subjects: list[Subject],
    options: dict[str, Any] | None = None,
    name: str | None = None,
) -> list[Player]:
    """Players that are known to load. The options go to the agents that can take any."""
    on_gas = any(subject.id == GAS for subject in subjects)
    if on_gas and len(subjects) > 1:
        raise PhysimError("--worlds: agents play ca-gas in another way, so run it by itself")
    scripted, _ = _built_in(on_gas)
    given = [part.strip() for agent in agents for part in agent.split(",") if part.strip()]
    chosen = dict.fromkeys(n for g in given for n in (scripted if g == "ladder" else [g]))
    players = [_player(agent, on_gas, options or {}) for agent in chosen]
    if not players:
        raise PhysimError("--agent: names no agent")
    if options and not any(player.target for player in players):
        raise PhysimError(f"--option: {players[0].agent} takes no options")
    if name is None:
        return players
    if len(players) > 1 or not 0 < len(name.strip()) <= MAX_NAME:
        raise PhysimError(f"--name: must name one agent, in 1 to {MAX_NAME} characters")
    return [replace(players[0], name=name.encode(errors="replace").decode())]


def _built_in(on_gas: bool) -> tuple[tuple[str, ...], dict[str, str]]:
    """The scripted players, and the agents that are hosted as a user's would be."""
    if on_gas:
        from physim.life import BASELINES

        return tuple(BASELINES), GAS_AGENTS
    return RUNGS, {name: target for name, target in WORLD_AGENTS.items() if name not in LADDER}


def _player(agent: str, on_gas: bool, options: dict[str, Any]) -> Player:
    scripted, hosted = _built_in(on_gas)
    if agent in scripted:
        return Player(agent, agent, "reference" if agent in REFERENCES else "agent")
    if agent in hosted:
        player = Player(agent, agent, target=hosted[agent], options=options)
    elif ":" in agent:
        player = _users_own(agent, options)
    else:
        known = [*scripted, *hosted, "ladder"]
        raise PhysimError(
            f"--agent: no agent {quoted(agent)} plays here.{suggestion(agent, known)} "
            f"Give one of {', '.join(known)}, or your own as module:callable."
        )
    assert player.target is not None
    inspect_agent(player.target, player.folder, options, on_gas)
    return replace(player, name=_full_name(player))


def _users_own(agent: str, options: dict[str, Any]) -> Player:
    module, _, attribute = agent.rpartition(":")
    file = Path(module if module.endswith(".py") else f"{module}.py").absolute()
    if module.endswith(".py"):
        if not file.is_file():
            raise PhysimError(f"--agent: there is no file {quoted(module, 200)}")
        module = file.stem
    source = file.read_text(encoding="utf-8", errors="surrogateescape") if file.is_file() else None
    return Player(
        agent,
        agent,
        target=f"{module}:{attribute}",
        options=options,
        folder=str(file.parent),
        source=source,
    )


def _full_name(player: Player) -> str:
    """Runs with different options get different names, so that they are never pooled."""
    shown = [
        f"{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in player.recorded_options.items()
    ]
    name = f"{player.agent}({', '.join(shown)})" if shown else player.agent
    if len(name) > MAX_NAME:
        name = name[: MAX_NAME - 16] + "... " + digest(name)
    return name.encode(errors="replace").decode()
