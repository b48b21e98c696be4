"""The process in which a user's agent runs. For a world, it is told neither seed nor salt.

It reads a brief, sends tool calls as JSON lines, and writes its `Ending` to the file it was given.
"""

import atexit
import inspect
import json
import os
import pkgutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from physim.agents.briefing import Briefing
from physim.interface.client import Client
from physim.interface.lenient import Refusal, as_json
from physim.interface.tools import Message, refusal_reply
from physim.runs.calling import Ending, call_agent, failure, wants_briefing
from physim.runs.pipes import Parent


def main() -> None:
    parent: Parent[Message] = Parent(lambda source: json.loads(source.readline()))
    brief, ending_file = parent.receive(), Path(sys.argv.pop())
    if brief["folder"]:
        sys.path.insert(0, brief["folder"])
    try:
        agent = pkgutil.resolve_name(brief["target"])
        _check_signature(agent, brief["options"], brief["on_gas"])
    except (Exception, SystemExit) as error:
        ending = failure("infrastructure_failed", error)
    else:
        ending = _play(agent, brief, parent)
    sys.stdout.flush()
    ending_file.write_text(json.dumps(ending.model_dump()), encoding="ascii")
    # Threads that the agent left running must not keep the episode open.
    atexit._run_exitfuncs()
    os._exit(0)


def _check_signature(agent: Callable[..., Any], options: dict[str, Any], on_gas: bool) -> None:
    briefing = {"briefing": None} if wants_briefing(agent) and not on_gas else {}
    inspect.signature(agent).bind(None, **briefing, **options)


def _play(agent: Callable[..., Any], brief: Message, parent: Parent[Message]) -> Ending:
    if "settings" in brief:
        from physim.runs.gas import RecordedGame

        game = RecordedGame(**brief["settings"])
        ending = call_agent(agent, game, None, brief["options"])
        return ending.model_copy(update={"flips": game.moves})
    if "briefing" in brief:
        briefing = Briefing.model_validate(brief["briefing"])
        return call_agent(agent, Client(_transport(parent)), briefing, brief["options"])
    return Ending()


def _transport(parent: Parent[Message]) -> Callable[[Message], Message]:
    turn = threading.Lock()

    def exchange(message: Message) -> Message:
        try:
            line = as_json(message).encode() + b"\n"
        except Refusal as refusal:
            return refusal_reply(refusal)
        with turn:
            parent.send(line)
            return parent.receive()

    return exchange


if __name__ == "__main__":
    main()
