"""The one table of tools. Every front end and adapter is derived from it.

Nothing here may hint at what a world is made of: agents read these words.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from physim.errors import PhysimError, quoted, suggestion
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

_PROMPT = f"""\
You are studying an unknown system. You act on it through numbered dials, each set between -1 \
and 1, and you watch it through numbered gauges. Gauges are noisy and uncalibrated, and some may \
tell you nothing. Time passes in ticks, only while you run an experiment, and your budget of \
ticks is limited. The system carries on from where the last experiment left it, unless you reset \
it. Its laws never change, but no two fresh starts are quite alike.

Call status first. Then experiment, and work out the laws.{{analyse}} When you call ready, \
experiments end for good and you get contracts, which are graded on fresh starts:
- Predictions: what a gauge will do at the end of a dial program that you have not seen. The \
programs may hold, pulse, ramp or alternate any of the dials, and may end well after the dials \
are released. Give your honest distribution. It is scored by the continuous ranked probability \
score (CRPS), scaled so that 1 is the score of the true one and 0 is the score of knowing the \
gauge but nothing about the dials. Confident errors and blanks score below 0.
{{answer_prep}}{{submit_theory}}
Call finish when you have answered. Forecasts of a mean are clamped to \
[-{READING_LIMIT:g}, {READING_LIMIT:g}]."""
_PROMPT_FOR_TOOL = {
    "analyse": " Every reading is kept, and analyse computes on them all, for no ticks.",
    "answer_prep": "- Preparations: write a policy that leaves a gauge inside a band after it lets "
    "go of the dials.\n",
    "submit_theory": "- A theory, if you can: code that simulates the gauges, which is graded on "
    "further programs.\n",
}


@dataclass(frozen=True)
class EpisodeTool(Tool):
    phases: tuple[EpisodePhase, ...]

    @property
    def read_only(self) -> bool:
        """Whether a call costs no ticks, and changes nothing that is graded."""
        return self.name in ("status", "readings", "test_theory")


# Some providers refuse a tool that has no arguments at all.
_NOTE = Argument(ValueType({"type": "string"}), "Optional, and has no effect.")
_NOTHING = Record(note=_NOTE)
_PAGE = Argument(COUNT, "If a reply says that the contracts take several pages, the one to show.")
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
    "returns (state, gauges) for one tick, with one value for each gauge. history is a list of "
    f"{HISTORY_TICKS} rows, oldest first, each a list of every gauge's reading: the ticks with all "
    "dials at 0 just before the program begins. Use it to tell which state the system starts in. "
    "The first call of step is the program's first tick. "
    "math and numpy (np) are available, but not scipy.",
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
_ANSWERS = Argument(ValueType(list_of(ANSWER)), "One entry for each contract that you answer now.")
_FROM_THEORY = Argument(
    BOOLEAN,
    "True takes the forecast of every contract that is not in this call's answers from your "
    "submitted theory, in place of any earlier answer.",
)
_ANALYSIS = Argument(
    CODE,
    "Python, with np and scipy (optimize, signal, linalg, integrate, stats). experiments[i].dials "
    "and .gauges are arrays shaped (ticks, dials) and (ticks, gauges), where row t of gauges was "
    "read after row t of dials acted. experiments[i].fresh_start is true for the first experiment "
    "and after a reset; otherwise it carries on from the one before. After ready, contracts[i] has "
    "id, channel, stat, window, threshold, dials (its program, tick by tick) and measure(gauges), "
    "which gives its statistic from an array shaped (..., ticks, gauges), and preparations lists "
    "those contracts. plot(y) or plot(x, y) prints a chart in text, with a mark of its own for "
    "each column of y. The code may call answer(id, samples=...) (or quantiles= or mean=), "
    "answer_prep(id, code), test_theory(code) and submit_theory(code), with code as a string. "
    "These calls are made once it has ended without an error, and their replies are in "
    "`calls`, in order. Calls of answer that follow each other are made as one.",
    required=True,
)

_TABLE = (
    EpisodeTool(
        "status",
        "The phase, the numbers of dials and gauges, the ticks left, and the limits on input, on "
        "replies and on code. Before ready it gives made-up samples of the kinds of contract "
        "that you will get, and after ready it repeats the real ones. Free.",
        Record(page=_PAGE, note=_NOTE),
        ("exploring", "answering", "finished"),
    ),
    EpisodeTool(
        "run",
        "Play a dial program from the present state, at the cost of its ticks. Returns the "
        "experiment's number, each gauge's mean and standard deviation over the last ticks, and "
        "its series if asked.",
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
        "readings",
        "Look again at one of your experiments, or at a range of its ticks, at any resolution. "
        "Set observe.series for the readings over time. Free.",
        Record(
            experiment=Argument(INDEX, "Its number, from 0.", required=True),
            start=Argument(INDEX, "The first tick of the range. Default 0."),
            stop=Argument(COUNT, "The tick before which it stops. By default, the end."),
            observe=_OBSERVE,
        ),
        ("exploring", "answering"),
    ),
    EpisodeTool(
        "analyse",
        "Run your code on every reading of all your experiments. Returns what it printed, and the "
        "value of its last expression. To see your data, call plot, as in "
        "plot(experiments[0].gauges[:, :3]). Variables last between calls. It costs no ticks, and "
        "status gives its limits on time. There are no files and no network.",
        Record(code=_ANALYSIS),
        ("exploring", "answering"),
    ),
    EpisodeTool(
        "test_theory",
        "Run a simulator of the gauges through your own experiments. Returns its root mean square "
        "error by gauge and by experiment (a list by gauge), beside each gauge's noise. A perfect "
        "theory errs by the noise, or by 1.4 times it if it adds noise of its own. Its history is "
        f"the rest with which you opened each start, so open them with {HISTORY_TICKS} ticks at 0 "
        "if that matters. Its first step comes after that history, where in grading it is a fresh "
        "start's first tick, so take the phase of any rhythm from the history. Free, and submits "
        "nothing.",
        Record(code=_THEORY),
        ("exploring", "answering"),
    ),
    EpisodeTool(
        "ready",
        "End the experiments for good, and get the contracts. Each asks for a statistic of one "
        "gauge (channel) over the last `window` ticks of a program played from a fresh start: "
        "mean, sd, count or first_crossing. Number the window's ticks from 0. There is a crossing "
        "at tick k if the noisy reading is below the threshold at k - 1, and at or above it at k. "
        "count is the number of crossings. first_crossing is the first such k, or the window's "
        "length if there is none. A fresh start is a state such as reset gives. It has already "
        f"rested, for the {HISTORY_TICKS} ticks that a theory gets as history and more, so a "
        "program or a policy acts from its first tick, with no further rest before it.",
        Record(confirm=_CONFIRM),
        ("exploring",),
    ),
    EpisodeTool(
        "answer",
        "Answer prediction contracts, each with quantiles, samples or a mean. Each is scored by "
        "CRPS, so an honest spread scores best. May be called again: the last answer to an id "
        "counts. In the reply, `open` lists the predictions that have no answer yet, and "
        "`open_preparations` the preparations.",
        Record(answers=_ANSWERS, from_theory=_FROM_THEORY),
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
        "statistics as the contracts, so include noise if it matters. The code is tried at once on "
        "made-up readings.",
        Record(code=_THEORY),
        ("answering",),
    ),
    EpisodeTool("finish", "End the episode and get the scores.", _NOTHING, ("answering",)),
)
TOOLS: dict[str, EpisodeTool] = {tool.name: tool for tool in _TABLE}
_SPELLINGS = {"analyze": "analyse"}
CODE_TOOLS = tuple(tool.name for tool in _TABLE if "code" in tool.arguments.required)
TOOLS_NOT_IN_0_1 = ["analyse", "readings", "test_theory"]


def check_tools_off(names: Iterable[str] | str) -> tuple[str, ...]:
    """The tools to go without, in order. "code" stands for all that run the agent's code."""
    text = names if isinstance(names, str) else ",".join(map(str, names))
    chosen, optional = set(text.replace(",", " ").split()), ["readings", *CODE_TOOLS, "code"]
    for name in sorted(chosen.difference(optional)):
        raise PhysimError(
            f"{quoted(name)} is not a tool that can be switched off.{suggestion(name, optional)} "
            f"The choices are {', '.join(optional)}."
        )
    return tuple(sorted(chosen.union(CODE_TOOLS if "code" in chosen else ()) - {"code"}))


def tools_offered(tools_off: Iterable[str] | str = ()) -> dict[str, EpisodeTool]:
    off = check_tools_off(tools_off)
    return {name: tool for name, tool in TOOLS.items() if name not in off}


def system_prompt(tools_off: Iterable[str] | str = ()) -> str:
    off = check_tools_off(tools_off)
    return _PROMPT.format_map({k: "" if k in off else v for k, v in _PROMPT_FOR_TOOL.items()})


SYSTEM_PROMPT = system_prompt()


def parse_call(message: Message, phase: EpisodePhase, off: Collection[str]) -> tuple[str, Message]:
    """The tool's name and its clean arguments, if it may be used now."""
    given = dict(message)
    name = given.pop("op", None)
    usable = [tool.name for tool in _TABLE if phase in tool.phases and tool.name not in off]
    allowed = f"Allowed now: {', '.join(usable)}."
    if not isinstance(name, str):
        raise Refusal(f"message: needs the key 'op', naming a tool. {allowed}")
    name = _SPELLINGS.get(name, name)
    if name not in TOOLS:
        nearest = suggestion(name, TOOLS.keys() - off)
        raise Refusal(f"op: there is no tool {quoted(name)}.{nearest} {allowed}", "unknown_tool")
    if name in off:
        raise Refusal(f"{name}: is switched off in this episode. {allowed}", "tool_off")
    if name not in usable:
        raise Refusal(f"{name}: cannot be used in the phase '{phase}'. {allowed}", "wrong_phase")
    arguments = TOOLS[name].parse(given)
    arguments.pop("note", None)
    return name, arguments


def failure(code: str, message: str, line: int | None) -> Message:
    """The part of a reply that says how the agent's code failed."""
    return {"error": {"code": code, "message": message, "line": line}}


def refusal_reply(refusal: Refusal) -> Message:
    return {"error": {"code": refusal.code, "message": str(refusal)}}


def is_refusal(reply: Message) -> bool:
    """Code that failed also has an `error`, but beside what it printed and was charged."""
    return reply.keys() == {"error"}
