"""The commands that show the contracts and answer them."""

import json
from string import ascii_uppercase
from typing import Any

import numpy as np

from physim.cli.terminal import notation
from physim.cli.terminal.exploring import dial_rows, read_code
from physim.cli.terminal.notebook import Notebook
from physim.cli.terminal.screen import Screen
from physim.environments.worlds.story import measure_in_words
from physim.errors import PhysimError, quoted
from physim.interface.client import Client
from physim.interface.contracts import Contract, Contracts, Measure
from physim.interface.grouping import group_by
from physim.interface.program import parse_program, policy_playing
from physim.interface.tools import PREPARATION_STARTS, is_refusal

_LEVELS = {1: [0.5], 2: [0.1, 0.9], 3: [0.1, 0.5, 0.9]}
_ANY_LENGTH = 10**9


def by_program(contracts: list[Contract]) -> dict[str, list[Contract]]:
    """The questions on each program, under the letter by which the player knows it."""
    groups = group_by(contracts, lambda contract: json.dumps(contract.program))
    return {
        ascii_uppercase[index % 26] * (1 + index // 26): group
        for index, group in enumerate(groups.values())
    }


class Answering:
    def __init__(
        self, lab: Client, notebook: Notebook, screen: Screen, contracts: Contracts
    ) -> None:
        self._lab, self._notebook, self._screen = lab, notebook, screen
        self._dials = lab.status().dials
        self._programs = by_program(contracts.predictions)
        self._questions = {contract.id: contract for contract in contracts.predictions}
        self._preparations = {contract.id: contract for contract in contracts.preparations}
        self._answers: dict[int, str] = {}
        self._prepared: dict[int, str] = {}
        self._on_show = "A"

    @property
    def open(self) -> list[int]:
        return [id for id in self._questions if id not in self._answers]

    def note_answers_from_code(self) -> None:
        self._note_answers("from code")

    def _note_answers(self, words: str) -> None:
        """Catch up with answers that did not come through this prompt."""
        answered = self._questions.keys() - self._lab.call({"op": "status"})["open"]
        self._answers = dict.fromkeys(answered, words) | self._answers

    def introduce(self) -> None:
        self._note_answers("given earlier")
        self._screen.say(
            f"Exploring is over. There are {len(self._questions)} questions on "
            f"{len(self._programs)} programs, each played from a fresh start. "
            f"Preparations: {len(self._preparations)}. You can still look back: log, show, plot."
        )
        self.question("")

    def questions(self, _: str) -> None:
        rows = [
            (
                letter,
                f"{sum(contract.id in self._answers for contract in group)}/{len(group)}",
                notation.written(group[0].program),
            )
            for letter, group in self._programs.items()
        ]
        self._screen.table(["", ">answered", "program"], rows)
        self._screen.hint("To see one: question A")

    def question(self, text: str) -> None:
        letter = text.upper() or self._next_open() or self._on_show
        if letter not in self._programs:
            last = list(self._programs)[-1]
            raise PhysimError(f"Expected a program from A to {last}, not {quoted(text)}.")
        self._on_show, group = letter, self._programs[letter]
        dials = parse_program(group[0].program, self._dials, _ANY_LENGTH).expand()
        screen = self._screen
        screen.heading(f"Program {letter}: {notation.written(group[0].program)}")
        screen.table(
            ["", f"{len(dials):,} ticks", ">ends at"], dial_rows(screen, dials.astype(np.float64))
        )
        rows = [
            (str(c.id), measure_in_words(c), self._seen(c), self._answers.get(c.id, ""))
            for c in group
        ]
        screen.table([">id", "question", "you have seen", "your answer"], rows)
        screen.hint(f"answer {group[0].id} LOW HIGH, or like EXPERIMENT for all of these, or guess")

    def answer(self, text: str) -> None:
        if text.lower() == "theory":
            self._lab.answer(from_theory=True)
            self._answers = dict.fromkeys(self._questions, "your theory's")
            self._screen.say("Your theory answers every question. When you are done: finish")
            return
        first, *words = text.replace(",", " ").split() or [""]
        id = notation.count(first, "a question's id", min(self._questions), max(self._questions))
        if len(words) not in _LEVELS:
            raise PhysimError(
                f"Give a value, or a range that you are 80% sure of: answer {id} -1 1"
            )
        values = sorted(map(notation.number, words))
        quantiles = dict(zip(map(str, _LEVELS[len(values)]), values, strict=True))
        self._send({id: ({"quantiles": quantiles}, " to ".join(f"{v:g}" for v in values))})

    def like(self, text: str) -> None:
        words = text.replace(",", " ").split()
        if not words:
            raise PhysimError("Name the experiments that ended as this program will: like 3 5")
        experiments = [self._notebook.find(word) for word in words]
        answers = {}
        for contract in self._programs[self._on_show]:
            samples = [self._notebook.outcome(contract, other) for other in experiments]
            distinct = dict.fromkeys(f"{sample:.2f}" for sample in samples)
            answers[contract.id] = {"samples": samples}, " or ".join(distinct)
        self._send(answers)

    def guess(self, _: str) -> None:
        if not self.open:
            raise PhysimError("Every question has an answer already.")
        pooled = {id: self._notebook.pooled(self._questions[id]) for id in self.open}
        self._send({id: ({"samples": samples}, "a guess") for id, samples in pooled.items()})

    def prepare(self, text: str) -> None:
        if not self._preparations:
            raise PhysimError("This episode has no preparations.")
        if not text:
            self._list_preparations()
            return
        first, _, rest = text.partition(" ")
        ids = self._preparations
        contract = ids[notation.count(first, "a preparation's id", min(ids), max(ids))]
        if not rest:
            raise PhysimError(f"Give steps or a policy's file: prepare {first} hold 10 all=1")
        if rest.split()[0].lower() in notation.STEPS:
            steps = notation.parse_steps(rest, self._dials)
            rows = parse_program(steps, self._dials, contract.ticks).expand()
            code = policy_playing(np.pad(rows, [(0, 1), (0, 0)]).astype(np.float64).round(3))
        else:
            code = read_code(rest)
        self._lab.answer_prep(contract.id, code)
        self._prepared[contract.id] = rest
        self._screen.say(f"Preparation {contract.id} is answered.")

    def theory(self, text: str) -> None:
        self._lab.submit_theory(read_code(text))
        self._screen.say("Your theory is submitted. To let it answer every question: answer theory")

    def _send(self, answers: dict[int, tuple[dict[str, Any], str]]) -> None:
        sent = [{"id": id, **answer} for id, (answer, _) in answers.items()]
        reply = self._lab.call({"op": "answer", "answers": sent})
        if is_refusal(reply):
            raise PhysimError(reply["error"]["message"])
        if "warning" in reply:
            self._screen.hint(reply["warning"])
        self._answers |= {id: words for id, (_, words) in answers.items()}
        said = "; ".join(f"{id}: {words}" for id, (_, words) in answers.items())
        said = said if len(answers) <= 8 else f"{len(answers)} questions"
        self._screen.say(f"Answered {said}. Still open: {len(self.open)}.")
        if not self.open:
            self._list_preparations()
            self._screen.hint("When you are done: finish")
        elif self._next_open() != self._on_show:
            self.question("")

    def _next_open(self) -> str | None:
        """The program on show while it has open questions, and then the first other that has."""
        for letter in (self._on_show, *self._programs):
            if any(contract.id not in self._answers for contract in self._programs[letter]):
                return letter
        return None

    def _seen(self, measure: Measure) -> str:
        if not self._notebook.experiments:
            return ""
        pooled = self._notebook.pooled(measure)
        return f"{min(pooled):.2f} to {max(pooled):.2f}"

    def _list_preparations(self) -> None:
        if not self._preparations:
            return
        self._screen.heading(f"Preparations, each tried on {PREPARATION_STARTS} fresh starts")
        rows = [
            (
                str(id),
                f"Steer for {c.ticks} ticks. After {c.hold} more at rest, this must be from "
                f"{c.band[0]:g} to {c.band[1]:g}: {measure_in_words(c)}.",
                self._prepared.get(id, ""),
            )
            for id, c in self._preparations.items()
        ]
        self._screen.table([">id", "goal", "your answer"], rows)
        first = min(self._preparations)
        ticks = self._preparations[first].ticks
        self._screen.hint(f"prepare {first} hold {ticks} all=1, or prepare {first} FILE.py")
