"""A shell command as an agent: its name, its keys, and what tells that it has changed."""

import os
import re
import shlex
from itertools import pairwise
from pathlib import Path

from physim.adapters.shell.handout import CLIENT
from physim.environments.protocol import digest
from physim.errors import PhysimError, quoted
from physim.host.extras import require
from physim.host.files import read_text
from physim.runs.execution.agent_spec import AgentSpec
from physim.runs.records.folder import full_name
from physim.runs.records.keys import keys_in, text_without

MAX_LENGTH = 30_000
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts")
_MAX_SCRIPT_BYTES = 100_000_000


def command_spec(command: str) -> AgentSpec:
    require("mcp", "mcp")
    if not (isinstance(command, str) and command.strip()) or "\0" in command:
        raise PhysimError("--command: must be a line for the shell, such as 'my-agent PROMPT.md'")
    if len(command) > MAX_LENGTH:
        raise PhysimError(f"--command: is over {MAX_LENGTH:,} characters. Put it in a script.")
    shown = shown_command(command)
    # os.path gives False where Path raises, as on a prompt that is too long for a name.
    files = [word for word in _words(shown) if os.path.isfile(word)]  # noqa: PTH113
    scripts = [Path(w) for w in files if w.endswith(_SCRIPTS) or w.startswith("./")]
    for script in scripts:
        if not script.is_absolute() and script.name != CLIENT and "cd" not in _words(shown):
            raise PhysimError(
                f"--command: runs in a new folder, where there is no {quoted(str(script))}. "
                f"Give its full path, {script.absolute()}."
            )
    code = [read_text(script, _MAX_SCRIPT_BYTES) for script in scripts]
    programs = (word for word in _words(shown) if not re.match(r"\w+=|\W*$", word))
    name = (scripts[0] if scripts else Path(next(programs, "command"))).name
    return AgentSpec(
        full_name(name, {}),
        "command",
        folders=tuple(str(Path(file).parent) for file in files if Path(file).is_absolute()),
        digest=digest([shown, code]),
        command=command,
        has_shell=True,
    )


def shown_command(command: str) -> str:
    return text_without(command.encode(errors="replace").decode(), keys_of(command))


def keys_of(command: str) -> list[str]:
    """Those in the environment, and in words such as API_KEY=... or --api-key ..."""
    words = _words(command)
    named = [dict([word.split("=", 1)]) for word in words if "=" in word]
    flagged = [{flag: word} for flag, word in pairwise(words) if flag[:1] == "-"]
    return list(keys_in([words, named, flagged, os.environ]))


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # The shell may still read it, as with an apostrophe in a here-document.
        words = command.split()
    return [os.path.expandvars(os.path.expanduser(w)) if "/" in w else w for w in words]  # noqa: PTH111
