"""The one table of tools. Every front end and adapter is derived from it.

Nothing here may hint at what a world is made of: agents read these words.
"""

from dataclasses import dataclass
from typing import Any, Literal

from physim.errors import quoted, suggestion
from physim.interface.answers import ANSWER
from physim.interface.arguments import (
    BOOLEAN,
    CODE,
    COUNT,
    INDEX,
    Argument,
    Record,
    Tool,
    ValueType,
    list_of,
)
from physim.interface.contracts import HISTORY_TICKS, READING_LIMIT
from physim.interface.lenient import Refusal
from physim.interface.observe import OBSERVE
from physim.interface.program import SEGMENT

RESET_COST = 200
PREPARATION_STARTS = 5
CONFIRM_BELOW_SHARE = 0.05

EpisodePhase = Literal["exploring", "answering", "finished"]
Message = dict[str, Any]

SYSTEM_PROMPT = f"""\
You are studying an unknown system. You act on it through numbered dials, each set between -1 \
and 1, and you watch it through numbered gauges. Gauges are noisy and uncalibrated, and some may \
tell you nothing. Time passes in ticks, only while you run an experiment, and your budget of \
ticks is limited. The system carries on from where the last experiment left it, unless you reset \
it. Its laws never change, but no two fresh starts are quite alike.

Call status first. Then experiment, and work out the laws. When you call ready, experiments end \
for good and you get contracts, which are graded on fresh starts:
- Predictions: what a gauge will do at the end of a dial program that you have not seen. The \
programs may hold, pulse, ramp or alternate any of the dials, and may end well after the dials \
are released. Give your honest distribution: 1 is the score of the true one, 0 is the score of \
knowing the gauge but nothing about the dials, and confident errors and blanks score below 0.
- Preparations: write a policy that leaves a gauge inside a band after it lets go of the dials.
- A theory, if you can: code that simulates the gauges, which is graded on further programs.

Call finish when you have answered. Forecasts of a mean are clamped to \
[-{READING_LIMIT:g}, {READING_LIMIT:g}]."""


@dataclass(frozen=True)
class EpisodeTool(Tool):
    phases: tuple[EpisodePhase, ...]


# Some providers refuse a tool that has no arguments at all.
_NOTHING = Record(note=Argument(ValueType({"type": "string"}), "Optional, and has no effect."))
_OBSERVE = Argument(OBSERVE, "Which readings to return.")
_POLICY = Argument(
    CODE,
    "Python that defines policy(t, y, mem) and returns one value for each dial. t counts ticks "
    "from 0, y lists the latest reading of every gauge, and mem is a dict kept between ticks. "
    "math and numpy (np) are available; files and the network are not.",
    required=True,
)
_THEORY = Argument(
    CODE,
    "Python that defines init(history), which returns a state, and step(state, dials), which "
    "returns (state, gauges) for one tick, with one value for each gauge. history lists the "
    f"{HISTORY_TICKS} ticks of readings (a list for each) that led up to a fresh start, with all "
    "dials at 0. Include noise if it matters.",
    required=True,
)
_PROGRAM = Argument(
    ValueType(list_of(SEGMENT)),
    'Segments in order: a hold {"t": 100, "u": [...]}, a ramp {"t": 80, "u_start": [...], '
    '"u_end": [...]} or a repeat {"repeat": 6, "program": [...]}. Dials are clipped to [-1, 1].',
    required=True,
    alias="segments",
)
_CONFIRM = Argument(
    BOOLEAN, f"Needed while under {CONFIRM_BELOW_SHARE:.0%} of the budget is spent."
)
_ANSWERS = Argument(ValueType(list_of(ANSWER)), "One for each contract answered.", required=True)

_TABLE = (
    EpisodeTool(
        "status",
        "The phase, the numbers of dials and gauges, the ticks left and the limits on input. "
        "After ready it also repeats the contracts. Free.",
        _NOTHING,
        ("exploring", "answering", "finished"),
    ),
    EpisodeTool(
        "run",
        "Play a dial program from the present state, at the cost of its ticks. Returns each "
        "gauge's mean and standard deviation over the last ticks, and its series if asked.",
        Record(program=_PROGRAM, observe=_OBSERVE),
        ("exploring",),
    ),
    EpisodeTool(
        "run_policy",
        "Let your code set the dials from the gauges at every tick, from the present state. "
        "Returns what run does, and what the code printed. If the code fails, only the ticks "
        "before the failure are charged.",
        Record(code=_POLICY, t=Argument(COUNT, "Ticks to run.", required=True), observe=_OBSERVE),
        ("exploring",),
    ),
    EpisodeTool(
        "reset",
        f"Begin again from a fresh start under the same laws. Costs {RESET_COST} ticks.",
        _NOTHING,
        ("exploring",),
    ),
    EpisodeTool(
        "ready",
        "End the experiments for good, and get the contracts. Each asks for a statistic of one "
        "gauge (channel) over the last `window` ticks of a program played from a fresh start: "
        "mean, sd, count (of upward crossings of the threshold), or first_crossing (the tick of "
        "the first upward crossing, counted from the window's start, or the window's length if "
        "there is none).",
        Record(confirm=_CONFIRM),
        ("exploring",),
    ),
    EpisodeTool(
        "answer",
        "Answer prediction contracts, each with quantiles, samples or a mean. An honest spread "
        "scores best. May be called again: the last answer to an id counts.",
        Record(answers=_ANSWERS),
        ("answering",),
    ),
    EpisodeTool(
        "answer_prep",
        f"Answer a preparation contract. Your policy steers each of {PREPARATION_STARTS} fresh "
        "starts for `ticks` ticks, then all dials rest at 0 for `hold` ticks. The score is the "
        "share of starts whose statistic, over the last `window` ticks, is inside `band`. "
        "The code is tried at once on made-up readings.",
        Record(id=Argument(INDEX, "The preparation contract.", required=True), code=_POLICY),
        ("answering",),
    ),
    EpisodeTool(
        "submit_theory",
        "Submit a simulator of the gauges. It is run several times on each of some programs that "
        "you have not seen, and its results are scored as samples, on the same gauges and "
        "statistics as the contracts. The code is tried at once on made-up readings.",
        Record(code=_THEORY),
        ("answering",),
    ),
    EpisodeTool("finish", "End the episode and get the score.", _NOTHING, ("answering",)),
)
TOOLS: dict[str, EpisodeTool] = {tool.name: tool for tool in _TABLE}


def find_tool(name: Any, phase: EpisodePhase) -> EpisodeTool:
    """The tool of that name, if it may be used in this phase."""
    allowed = ", ".join(tool.name for tool in _TABLE if phase in tool.phases)
    if not isinstance(name, str):
        raise Refusal(f"message: needs the key 'op', naming a tool. Allowed now: {allowed}.")
    if name not in TOOLS:
        raise Refusal(
            f"op: there is no tool {quoted(name)}.{suggestion(name, TOOLS)} "
            f"Allowed now: {allowed}.",
            "unknown_tool",
        )
    if phase not in TOOLS[name].phases:
        raise Refusal(
            f"{name}: cannot be used in the phase '{phase}'. Allowed now: {allowed}.", "wrong_phase"
        )
    return TOOLS[name]


def refusal_reply(refusal: Refusal) -> Message:
    return {"error": {"code": refusal.code, "message": str(refusal)}}


def is_refusal(reply: Message) -> bool:
    """A failed policy also has an `error`, but beside the ticks that it was charged."""
    return reply.keys() == {"error"}
