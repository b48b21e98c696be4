"""The files that an agent with a shell starts from: its prompt, a client, and MCP's settings."""

import json
from collections.abc import Sequence
from pathlib import Path

from physim.interface.tools import system_prompt, tools_offered

PROMPT, CLIENT, SETTINGS = "PROMPT.md", "lab.py", "mcp.json"
_HOW = """\
## How to call the tools

If you have the MCP server `physim`, these are its tools. You can also call them from this folder:

    {python} lab.py '{{"op": "status"}}'

That prints the reply, shortened to suit a reader. With `-` for the message, it reads one from \
standard input. In a Python script here, `from lab import call`, and then `call("status")` or \
`call("run", program=...)` returns the whole reply as a dict.{data}

Write and run any code that helps you here. Learn about the system only through these tools. \
Nobody will answer questions, so work on until you have called finish."""
_DATA = """ `call("data")` returns every reading that you have paid for, at full resolution. Its \
`experiments` is a list, in which each has `dials` and `gauges`, with a row for each tick, and \
`fresh_start`, which is false if it carries on from the one before. After ready it also has \
`preparations`, and `contracts`, each with its program tick by tick as `dials`."""
_RESUMED = """\
## You are resuming

An earlier attempt at this episode was cut short. Its ticks stay spent, and its readings and \
answers are kept. Call status to see where it stands, and look for its files in this folder."""


def offers_data(tools_off: Sequence[str]) -> bool:
    """The data is what `readings` gives, in one piece."""
    return "readings" not in tools_off


def prompt_text(tools_off: Sequence[str], python: str = "python3", is_resumed: bool = False) -> str:
    parts = [system_prompt(tools_off), *[_RESUMED] * is_resumed]
    parts.append(_HOW.format(python=python, data=_DATA * offers_data(tools_off)))
    for name, tool in tools_offered(tools_off).items():
        schema = json.dumps(tool.schema, separators=(",", ":"))
        parts.append(f"### {name}\n\n{tool.description}\n\nIts fields, as a JSON Schema: {schema}")
    return "\n\n".join(parts) + "\n"


def client_text() -> str:
    return Path(__file__).with_name(CLIENT).read_text("utf-8")


def settings_text(url: str, token: str) -> str:
    server = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {token}"}}
    return json.dumps({"mcpServers": {"physim": server}}, indent=2) + "\n"
