"""The process in which a user's agent runs. For a world, it is told neither seed nor salt."""

import atexit
import inspect
import sys

from physim.interface.lenient import Refusal
from physim.interface.process import Parent, unpickled
from physim.interface.tools import Message, refusal_reply
from physim.runs.execution.agent_call import Ending, call_agent, failure, wanted_by
from physim.runs.execution.code_digest import modules_digest


def main() -> None:
    parent = Parent()
    spec, client, offered = unpickled(parent.receive())

    def send(message: Message) -> Message:
        try:
            return dict(parent.ask({"call": message}))
        except Refusal as refusal:
            return refusal_reply(refusal)

    try:
        agent = spec.load()
        wanted = wanted_by(agent, offered)
        inspect.signature(agent).bind(None, **wanted, **spec.options)
    except (Exception, SystemExit) as error:
        ending = failure("infrastructure_failed", error)
    else:
        if client:
            ending = call_agent(agent, client(send), offered, spec.options)
        else:
            code = modules_digest(getattr(agent, "__module__", ""), spec.folders)
            ending = Ending(details={"briefed": "briefing" in wanted, "digest": code})
    atexit._run_exitfuncs()
    sys.stdout.flush()
    # The parent ends this process, so threads that the agent left running keep nothing open.
    parent.ask({"ending": ending.model_dump()})


if __name__ == "__main__":
    main()
