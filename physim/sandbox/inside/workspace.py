"""The variables of an agent's analysis, which last from one piece of its code to the next."""

import ast
import builtins
import json
import sys
import types
from typing import Any

import numpy as np

from .plotting import plot
from .source import compiled, new_module, parsed

Json = dict[str, Any]


class Workspace:
    def __init__(self, measures_source: str) -> None:
        self.filename = ""
        """Of the latest code. Each piece has its own, so that an error's line is in that piece."""
        self._names = new_module("__main__")
        self._names["scipy"] = sys.modules["scipy"]
        measures = new_module("measures")
        exec(measures_source, measures)
        self._measure = measures["Measure"]
        self._calls: list[Json] = []
        self._count = 0
        # As builtins, so that they never overwrite a variable of the same name.
        vars(builtins).update(
            plot=plot,
            answer=self._answer,
            answer_prep=lambda id, code: self._call(op="answer_prep", id=id, code=code),
            submit_theory=lambda code: self._call(op="submit_theory", code=code),
            test_theory=lambda code: self._call(op="test_theory", code=code),
        )

    def run(self, request: bytes) -> list[Json]:
        """Runs the code as a notebook's cell is run. Returns the tool calls that it made."""
        text, _, numbers = request.partition(b"\0")
        given = json.loads(text)
        self._count += 1
        self.filename, self._calls = f"<code {self._count}>", []
        self._define(given, np.frombuffer(numbers, np.float32))
        tree = parsed(given["code"])
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compiled(tree, self.filename), self._names)
        if isinstance(last, ast.Expr):
            value = eval(compiled(ast.Expression(last.value), self.filename), self._names)
            if value is not None:
                print(value if isinstance(value, np.generic) else repr(value))
        return self._calls

    def _define(self, given: Json, numbers: Any) -> None:
        """All is made afresh for each call, so code that changes an array spoils no later one."""
        used = 0

        def entry(facts: Json) -> types.SimpleNamespace:
            nonlocal used
            for name, (ticks, ports) in facts.pop("arrays").items():
                facts[name] = (
                    numbers[used : used + ticks * ports].reshape(ticks, ports).astype(float)
                )
                used += ticks * ports
            if "stat" in facts:
                keys = ("channel", "stat", "window", "threshold")
                facts["measure"] = self._measure(**{key: facts[key] for key in keys}).measure
            return types.SimpleNamespace(**facts)

        self._names |= {name: list(map(entry, items)) for name, items in given["data"].items()}

    def _answer(self, id: Any, **forecast: Any) -> None:
        """One answer as keywords, or a list of them as the tool takes it. A row makes one call."""
        answers = _plain(id if isinstance(id, list | dict) else {"id": id, **forecast})
        for answer in answers if isinstance(answers, list) else [answers]:
            if not self._calls or self._calls[-1]["op"] != "answer":
                self._calls.append({"op": "answer", "answers": []})
            call = self._calls[-1]
            others = [other for other in call["answers"] if other["id"] != answer["id"]]
            call["answers"] = [*others, answer]

    def _call(self, **message: Any) -> None:
        if not isinstance(message["code"], str):
            raise TypeError(f"{message['op']} takes source code as a string")
        self._calls.append(_plain(message))


def _plain(value: Any) -> Any:
    return json.loads(json.dumps(value, default=lambda item: np.asarray(item, float).tolist()))
