"""Which server an agent's model is behind, since two servers may give two models one name."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from physim.agents.llm.options import ModelOptions
from physim.environments.protocol import digest
from physim.errors import PhysimError
from physim.runs.execution.agent_spec import AgentSpec


def with_server(
    agent: AgentSpec, known: Mapping[str, str | None], folder: Path, allow_changed: bool
) -> AgentSpec:
    """`known` has each server that played under the agent's name, with the first of them."""
    server = _server_of(agent)
    if server and known and server not in known and not allow_changed:
        raise PhysimError(
            f"{agent.name} played in {folder} against another server, which may hold another "
            "model. Give another --out or --name, or add --allow-changed if it has only moved."
        )
    first = next(iter(known.values()), server)
    return replace(agent, server=server, first_server=server and first)


def _server_of(agent: AgentSpec) -> str | None:
    if agent.entry == "llm":
        options = ModelOptions.checked(**agent.options)
        return digest(_address(options.url) if options.url else options.provider)
    url = agent.options.get("base_url")
    return digest(_address(url)) if isinstance(url, str) else None


def _address(url: str) -> list[object]:
    """Without the password and the query, which may hold a key, and however it is spelled."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        raise PhysimError("base_url: its host or port cannot be read") from None
    host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
    return [host, port, parts.path.rstrip("/").removesuffix("/v1")]
