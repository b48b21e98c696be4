"""The prompt: reads a command, runs it, and explains whatever goes wrong."""

import contextlib
import re
import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from physim.cli.terminal import commands, notation
from physim.cli.terminal.answering import Answering
from physim.cli.terminal.computing import Computing
from physim.cli.terminal.debrief import debrief
from physim.cli.terminal.exploring import Exploring
from physim.cli.terminal.notebook import Notebook
from physim.cli.terminal.screen import Screen
from physim.errors import PhysimError, quoted, suggestion
from physim.evaluator.episode import Episode, EpisodeClosed
from physim.interface.client import Client
from physim.interface.contracts import Contracts
from physim.interface.lenient import Refusal

_MAX_LINE_CHARACTERS = 100_000


def play_in_terminal(episode: Episode) -> None:
    """Plays until `finish`, `quit` or the end of input."""
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` editing and history)
    Game(episode, Screen()).play()


class Game:
    """Until the debrief, it learns of the world only what an agent would."""

    def __init__(self, episode: Episode, screen: Screen) -> None:
        self._episode, self._screen = episode, screen
        self._lab = Client(episode.handle)
        self._notebook = Notebook()
        self._exploring = Exploring(self._lab, self._notebook, screen)
        self._computing = Computing(self._lab, screen)
        self._answering: Answering | None = None
        self._is_over = False
        self._previous = ""

    def play(self) -> None:
        if self._lab.status().phase == "finished":
            raise PhysimError("This episode is over. To score it again, use physim replay.")
        self._welcome()
        while not self._is_over:
            try:
                self._obey(self._read())
            except EpisodeClosed:
                raise
            except PhysimError as error:
                self._screen.say(str(error), "red")

    def _welcome(self) -> None:
        status = self._lab.status()
        self._screen.heading(
            f"An unknown system, with {status.dials} dials and {status.gauges} noisy gauges"
        )
        self._screen.say(
            f"You have {status.budget_left:,} ticks to work out its laws. Each experiment carries "
            "on from the last. When you say ready, you are asked what the gauges will do under "
            "dial programs that you have not seen.\n"
        )
        if self._episode.ticks_used:
            self._recall_experiments()
            self._screen.hint("You carry on from the transcript. To see what you did, type log.")
        if status.phase == "answering":
            self._begin_answering(self._lab.ready())
            return
        first_steps = [
            ("wait 200", "see it at rest"),
            ("hold 100 0=1; wait 200", "turn dial 0 up, then let go"),
            ("help", "all commands"),
        ]
        self._screen.table(["", ""], first_steps)

    def _recall_experiments(self) -> None:
        experiments = iter(self._episode.export_data()["experiments"])
        for entry in self._episode.transcript.entries:
            request = entry.request or {}
            self._notebook.resets += request.get("op") == "reset"
            if entry.reply.get("ticks_run"):
                kept = next(experiments)
                what = notation.written(request["program"]) if "program" in request else "policy"
                self._notebook.add(what, np.array(kept["dials"]), np.array(kept["gauges"]))

    def _read(self) -> str:
        if self._answering is None:
            prompt = f"{self._lab.status().budget_left:,} ticks left> "
        else:
            prompt = f"{len(self._answering.open)} open> "
        self._screen.say()
        try:
            line = input(prompt)
        except EOFError:
            self._screen.say()
            self._previous = "quit"
            return "quit"
        except KeyboardInterrupt:
            self._screen.hint("\nTo leave, type quit.")
            return ""
        except UnicodeDecodeError:
            raise PhysimError("That line is not text in this terminal's encoding.") from None
        if len(line) > _MAX_LINE_CHARACTERS:
            raise PhysimError(f"A line holds at most {_MAX_LINE_CHARACTERS:,} characters.")
        if not sys.stdin.isatty():
            self._screen.say(line)
        return line.removeprefix("\ufeff")

    def _obey(self, line: str) -> None:
        word, _, rest = re.sub(r"\s", " ", line).strip().partition(" ")
        if not word or word.startswith("#"):
            return
        name = commands.ALIASES.get(word.lower(), word.lower())
        try:
            self._action(name)(rest.strip())
        finally:
            self._previous = name
        if name == "analyse" and self._answering:
            self._answering.note_answers_from_code()

    def _action(self, name: str) -> Callable[[str], None]:
        command = self._command(name)
        if command in commands.EXPERIMENTS and self._answering:
            raise PhysimError("Exploring is over. To see what you can do now, type help.")
        if command in commands.ANSWERS and not self._answering:
            raise PhysimError(f"{name} comes later. To stop exploring, type ready.")
        if name in notation.STEPS:
            return partial(self._exploring.steps, name)
        owners = (self, self._exploring, self._computing, self._answering)
        action: Callable[[str], None] = next(
            getattr(owner, name) for owner in owners if hasattr(owner, name)
        )
        return action

    @staticmethod
    def _command(name: str) -> commands.Command:
        if name not in commands.COMMANDS:
            nearest = suggestion(name, commands.COMMANDS)
            raise PhysimError(f"There is no command {quoted(name)}.{nearest} For all, type help.")
        return commands.COMMANDS[name]

    def help(self, text: str) -> None:
        if text:
            command = self._command(text.lower())
            self._screen.say(command.example, "bold")
            self._screen.say(f"{command.summary} {command.details}")
            return
        now = commands.ANSWERS if self._answering else commands.EXPERIMENTS
        rows = [(command.example, command.summary) for command in (*now, *commands.ALWAYS)]
        self._screen.table(["", ""], rows)

    def status(self, _: str) -> None:
        status = self._lab.status()
        self._screen.say(
            f"You are {status.phase}, with {status.budget_left:,} ticks left. Dials are numbered "
            f"0 to {status.dials - 1}, and gauges 0 to {status.gauges - 1}."
        )

    def ready(self, _: str) -> None:
        try:
            with self._screen.console.status("Setting the questions"):
                contracts = self._lab.ready(confirm=self._previous == "ready")
        except Refusal as refusal:
            if refusal.code != "needs_confirm":
                raise
            self._screen.say("You have hardly begun, and this is final. If sure, type ready again.")
            return
        self._begin_answering(contracts)

    def finish(self, _: str) -> None:
        assert self._answering
        if (blanks := len(self._answering.open)) and self._previous != "finish":
            self._screen.say(
                f"Blank answers score badly, and you have {blanks}. Type guess to fill them, or "
                "finish again to leave them."
            )
            return
        with self._screen.console.status("Playing the programs on fresh starts"):
            self._lab.finish()
        debrief(self._episode, self._screen)
        self._is_over = True

    def quit(self, _: str) -> None:
        if self._notebook.experiments and self._previous != "quit":
            self._screen.say("You have no score yet. To leave all the same, type quit again.")
            return
        self._screen.say("You left without a score.")
        self._is_over = True

    def _begin_answering(self, contracts: Contracts) -> None:
        self._answering = Answering(self._lab, self._notebook, self._screen, contracts)
        self._answering.introduce()
