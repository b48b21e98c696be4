"""Guess a number from 0 to 7, being told "higher" or "lower". Fewer guesses pay more."""

from functools import partial
from typing import ClassVar

from pydantic import BaseModel

from physim.agents.llm.dialogue import Dialogue, ToolReply
from physim.environments.protocol import Environment, Result, Session


class Settings(BaseModel):
    seed: int = 0
    top: int = 7


class Game(Session):
    def __init__(self, number):
        self.number, self.guesses = number, []
        self.client = partial  # An agent is given the function that sends a message.

    def handle(self, message):
        self.guesses.append(guess := message["number"])
        side = "higher" if guess < self.number else "lower"
        return {"hint": "right" if guess == self.number else side}

    def conclude(self):
        reward = 1 / len(self.guesses) if self.number in self.guesses else 0.0
        return Result({"reward": reward, "ticks_used": len(self.guesses)})


class Talk(Dialogue):
    tools: ClassVar = [
        {
            "name": "guess",
            "description": "Guess the number.",
            "parameters": {
                "type": "object",
                "properties": {"number": {"type": "integer", "description": "The guess."}},
            },
        }
    ]

    def __init__(self, send, *limits):
        super().__init__(*limits)
        self.send = send

    def _answer(self, name, arguments):
        hint = self.send(arguments)["hint"]
        self.stopped = "finished" if hint == "right" else None
        return ToolReply(hint)

    def _follow_up(self, tokens):
        return None


def count_up(send):
    next(number for number in range(99) if send({"number": number})["hint"] == "right")


class Toy(Environment):
    id = title = "toy"
    Settings = Settings
    system_prompt, tools, step_unit = "Guess the number.", Talk.tools, "guesses"

    @classmethod
    def baselines(cls):
        return {"count-up": count_up}

    def begin(self, seed, salt=None, transcript=None, threads=1):
        return Game(seed % (self.settings.top + 1))

    def opening(self, seed):
        return f"It is from 0 to {self.settings.top}."

    def dialogue(self, client, max_turns, max_tokens):
        return Talk(client, max_turns, max_tokens)


ENVIRONMENT = Toy
