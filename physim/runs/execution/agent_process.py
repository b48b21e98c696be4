"""The process in which a user's agent runs. For a world, it is told neither seed nor salt."""

import atexit
import sys

from physim.interface.lenient import Refusal
from physim.interface.process import Parent, unpickled
from physim.interface.tools import Message, refusal_reply
from physim.runs.execution.agent_call import Ending, call_agent, check_call, failure


def main() -> None:
    parent = Parent()
    spec, client, briefing = unpickled(parent.receive())

    def send(message: Message) -> Message:
        try:
            return dict(parent.ask({"call": message}))
        except Refusal as refusal:
            return refusal_reply(refusal)

    try:
        agent = spec.load()
        check_call(agent, briefing, spec.options)
    except (Exception, SystemExit) as error:
        ending = failure("infrastructure_failed", error)
    else:
        ending = call_agent(agent, client(send), briefing, spec.options) if client else Ending()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    # The parent ends this process, so threads that the agent left running keep nothing open.
    parent.ask({"ending": ending.model_dump()})


if __name__ == "__main__":
    main()
