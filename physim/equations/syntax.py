"""Reads an expression into a syntax tree. The text is only ever data.

    comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
    sum        = product {("+" | "-") product}
    product    = signed {("*" | "/") signed}
    signed     = ("+" | "-") signed | atom [("^" | "**") signed]
    atom       = number | name | name "(" comparison {"," comparison} ")" | "(" comparison ")"

Python's own parser will not do: it reserves `lambda`, and reads `^` as exclusive or.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, NoReturn, TypeAlias

from physim.equations.functions import FUNCTIONS, function_hint
from physim.errors import PhysimError, quoted

MAX_LENGTH = 20_000
MAX_DEPTH = 40
MAX_NUMBER = 1e30
# Latin and Greek letters, listed so that a browser's Unicode tables cannot disagree with Python's.
_LETTER = "A-Za-z_µÀ-ÖØ-öø-ÿΑ-ΡΣ-Ωα-ωϑϕϵ"
NAME = f"[{_LETTER}][{_LETTER}0-9₀-₉]*"
TOKEN = rf"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|{NAME}|\*\*|[<>=!]=|[^ \t\r\n]"
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
RESPELLINGS = {
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("×·⋅&", "*"),
    **dict.fromkeys("[{", "("),
    **dict.fromkeys("]}", ")"),
    "÷": "/",
    "²": "^2",
    "³": "^3",
    "=": "==",
    "√": "sqrt(u)",
    "∇": "laplacian(u), grad(u) or div(flux)",
    "%": "mod(a, b)",
    "\N{NO-BREAK SPACE}": "a plain space",
}
"""What to write for signs that come with an equation copied from a paper."""


@dataclass(frozen=True)
class Number:
    value: float
    at: int = field(default=0, compare=False)
    """Where it stands in the text, counted from 0."""


@dataclass(frozen=True)
class Name:
    name: str
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Call:
    """A function, or else a comparison, "^" or "negative"."""

    function: str
    arguments: tuple["Node", ...]
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Chain:
    """A sum or a product. It is flat, so that a long one does not make the tree deep."""

    kind: Literal["sum", "product"]
    signs: tuple[str, ...]
    """The sign before each part: "+" or "-", "*" or "/". The first is "+" or "*"."""
    arguments: tuple["Node", ...]
    at: int = field(default=0, compare=False)


Node: TypeAlias = Number | Name | Call | Chain


def walk(tree: Node) -> Iterator[Node]:
    """Every node, in the order of the text."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, Call | Chain):
            waiting.extend(reversed(node.arguments))


def renamed(tree: Node, names: Mapping[str, str]) -> Node:
    if isinstance(tree, Call | Chain):
        return replace(tree, arguments=tuple(renamed(part, names) for part in tree.arguments))
    return Name(names.get(tree.name, tree.name), tree.at) if isinstance(tree, Name) else tree


@dataclass(frozen=True)
class Expression:
    key: str
    """Where it stands in the preset, such as "fields.u.rate"."""
    text: str
    tree: Node

    @cached_property
    def nodes(self) -> list[Node]:
        return list(walk(self.tree))

    @cached_property
    def names(self) -> set[str]:
        return {node.name for node in self.nodes if isinstance(node, Name)}

    @cached_property
    def functions(self) -> set[str]:
        return {node.function for node in self.nodes if isinstance(node, Call)}

    def refuse(self, node: Node, problem: str) -> NoReturn:
        raise _mistake(self.key, self.text, node.at, problem)


@lru_cache(maxsize=1024)  # The generator reads most of a preset again for each change to it.
def parse(text: str, key: str = "expression") -> Expression:
    if len(text) > MAX_LENGTH:
        raise PhysimError(f"{key}: has {len(text):,} characters, over the limit of {MAX_LENGTH:,}")
    return Expression(key, text, _Parser(key, text).whole())


def _mistake(key: str, text: str, at: int, problem: str) -> PhysimError:
    place = f"character {at + 1} ({quoted(text[at : at + 16])})" if text[at:] else "the end"
    return PhysimError(f"{key}: at {place}: {problem}")


def _instead(found: str) -> str:
    hint = f". Write {RESPELLINGS[found]}" if found in RESPELLINGS else ""
    return found and f", not {quoted(found)}{hint}"


class _Token(NamedTuple):
    text: str
    at: int


class _Parser:
    def __init__(self, key: str, text: str) -> None:
        self._key, self._text, self._depth = key, text, 0
        tokens = [_Token(found[0], found.start()) for found in re.finditer(TOKEN, text)]
        self._waiting = [_Token("", len(text)), *reversed(tokens)]

    def whole(self) -> Node:
        tree = self._comparison()
        if self._next == ")":
            self._refuse(self._take(), "this bracket closes nothing")
        if self._next:
            self._refuse_stray()
        return tree

    @property
    def _next(self) -> str:
        return self._waiting[-1].text

    def _take(self) -> _Token:
        return self._waiting.pop()

    def _refuse(self, token: _Token, problem: str) -> NoReturn:
        raise _mistake(self._key, self._text, token.at, problem)

    def _refuse_stray(self) -> NoReturn:
        token = self._take()
        if re.match(rf"[0-9(]|\.[0-9]|{NAME}", token.text):
            self._refuse(token, "an operator is missing. Write a product as a * b")
        self._refuse(token, f"expected an operator{_instead(token.text)}")

    def _comparison(self) -> Node:
        left = self._chain("sum")
        if self._next not in COMPARISONS:
            return left
        sign = self._take()
        tree = Call(sign.text, (left, self._chain("sum")), sign.at)
        if self._next in COMPARISONS:
            self._refuse(self._take(), "comparisons cannot be chained. Write (a < b) * (b < c)")
        return tree

    def _chain(self, kind: Literal["sum", "product"]) -> Node:
        allowed = ("+", "-") if kind == "sum" else ("*", "/")
        signs, parts = [allowed[0]], []
        while True:
            parts.append(self._chain("product") if kind == "sum" else self._signed())
            if self._next not in allowed:
                break
            signs.append(self._take().text)
        return Chain(kind, tuple(signs), tuple(parts), parts[0].at) if parts[1:] else parts[0]

    def _signed(self) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            self._refuse(self._take(), f"is nested more than {MAX_DEPTH} deep")
        if self._next in ("+", "-"):
            sign, tree = self._take(), self._signed()
            if sign.text == "-":
                tree = Call("negative", (tree,), sign.at)
        else:
            tree = self._atom()
            if self._next in ("^", "**"):
                at = self._take().at
                tree = Call("^", (tree, self._signed()), at)
        self._depth -= 1
        return tree

    def _atom(self) -> Node:
        token = self._take()
        if re.match(r"\.?[0-9]", token.text):
            if float(token.text) >= MAX_NUMBER:
                self._refuse(token, "a number must be under 1e30")
            return Number(float(token.text), token.at)
        if token.text == "(":
            tree = self._comparison()
            self._close(token)
            return tree
        if not re.match(NAME, token.text):
            self._refuse(token, f"expected a number, a name or a bracket{_instead(token.text)}")
        return self._call(token) if self._next == "(" else Name(token.text, token.at)

    def _call(self, name: _Token) -> Node:
        if name.text not in FUNCTIONS:
            self._refuse(
                name, f"there is no function {quoted(name.text)}.{function_hint(name.text)}"
            )
        bracket, arguments = self._take(), [self._comparison()]
        while self._next == ",":
            self._take()
            arguments.append(self._comparison())
        self._close(bracket)
        if len(arguments) != (needed := FUNCTIONS[name.text]):
            noun = "argument" if needed == 1 else "arguments"
            self._refuse(name, f"{name.text} takes {needed} {noun}, not {len(arguments)}")
        return Call(name.text, tuple(arguments), name.at)

    def _close(self, bracket: _Token) -> None:
        if not self._next:
            self._refuse(bracket, "this bracket is never closed")
        if self._next != ")":
            self._refuse_stray()
        self._take()
