"""What each command is for, in the words that `help` shows."""

from dataclasses import dataclass

from physim.interface.tools import RESET_COST


@dataclass(frozen=True)
class Command:
    example: str
    summary: str
    details: str = ""

    @property
    def name(self) -> str:
        return self.example.split()[0]


_DIALS = (
    "Dials run from -1 to 1, and those that you do not name are at 0. Write 2=-0.5 for one dial, "
    "0,3=1 for several, all=1 for every dial, or all the values in a row. Join steps with a "
    "semicolon: hold 50 0=1; wait 200"
)

EXPERIMENTS = (
    Command("wait 200", "Watch for 200 ticks, with every dial at 0."),
    Command("hold 100 0=1 1=-0.5", "Hold dials for 100 ticks.", _DIALS),
    Command("ramp 300 0=-1 to 0=1", "Move dials evenly.", _DIALS),
    Command("repeat 5 (hold 9 0=1; wait 40)", "Play steps several times.", _DIALS),
    Command(
        "run FILE.json",
        "Play a program from a file.",
        'The file holds segments: [{"t": 100, "u": [1, 0]}, {"t": 50, "u": [0, 0]}]',
    ),
    Command(
        "policy 300 FILE.py",
        "Let your code set the dials for 300 ticks.",
        "The file defines policy(t, y, mem), which returns a value for each dial. t counts ticks "
        "from 0, y lists the gauges, and mem is a dict that lasts between ticks.",
    ),
    Command("reset", f"Take a fresh start, for {RESET_COST} ticks."),
    Command(
        "ready",
        "Stop exploring, and see the questions.",
        "There is no way back. The questions ask what gauges will do at the end of programs "
        "that you have not seen, each played from a fresh start.",
    ),
)
ANSWERS = (
    Command("questions", "List the programs that you are asked about."),
    Command("question B", "Show the questions on program B."),
    Command(
        "answer 7 -0.2 0.4",
        "Give a range that you are 80% sure of.",
        "One value claims certainty. Three are the 10%, 50% and 90% quantiles. An honest range "
        "scores best, and your last answer to a question counts. "
        "To take every answer from your theory: answer theory",
    ),
    Command(
        "like 3",
        "Say that this program ends as experiment 3 did.",
        "This answers every question on the program on show. Name several experiments if it "
        "could go either way: like 3 3 5 makes the first twice as likely.",
    ),
    Command(
        "guess",
        "Fill the blanks from all that you have seen.",
        "A guess knows each gauge but ignores the dials, so it scores about 0 if you have "
        "explored widely. A blank usually scores less.",
    ),
    Command(
        "prepare",
        "List the preparations, or answer one.",
        "Answer with steps, after which the dials rest: prepare 60 hold 100 all=1. Or give a "
        "file that defines policy(t, y, mem): prepare 60 FILE.py",
    ),
    Command(
        "theory FILE.py",
        "Submit a simulator of the gauges.",
        "The file defines init(history), which returns a state, and step(state, dials), which "
        "returns (state, gauges) for one tick.",
    ),
    Command("finish", "Get your score, and see what the system was."),
)
ALWAYS = (
    Command(
        "show 3",
        "Show experiment 3 again.",
        "Each gauge is drawn on the range that it has covered in all experiments so far.",
    ),
    Command("plot 5", "Chart gauge 5 over all experiments.", "For experiment 3 alone: plot 5 3"),
    Command(
        "watch 0 3 5",
        "Choose the gauges on show.",
        "watch all shows every gauge, and watch alone shows those that move most.",
    ),
    Command(
        "analyse FILE.py",
        "Run a file, or a line of Python, on your readings.",
        "experiments[i].dials and .gauges are arrays by tick, and there i counts from 0. np and "
        "scipy are at hand, and variables last. After ready there are also contracts, and "
        "answer(id, samples=...).",
    ),
    Command(
        "test FILE.py",
        "Try a simulator of the gauges on your experiments.",
        "The file is a theory: see help theory.",
    ),
    Command("log", "List your experiments."),
    Command("status", "Show the phase and the ticks left."),
    Command("help hold", "Say more about a command."),
    Command("quit", "Leave without a score."),
)
COMMANDS = {command.name: command for command in (*EXPERIMENTS, *ANSWERS, *ALWAYS)}
ALIASES = {"?": "help", "exit": "quit", "rest": "wait", "history": "log", "analyze": "analyse"}
