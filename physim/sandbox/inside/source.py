"""Loads the agent's code, and finds the line of it that is to blame."""

import ast
import contextlib
import inspect
import math
import sys
import traceback
import types
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

FILENAME = "<code>"
_NOTE_RETURN = "__note_return__"


class Fault(BaseException):
    """A mistake that we found in the code. It passes the code's own `except Exception`."""

    def __init__(self, kind: str, reason: str, line: int | None = None) -> None:
        self.kind, self.reason, self.line = kind, reason, line


class Source:
    """The agent's module, once its top level has run."""

    def __init__(self, code: str) -> None:
        self.returns: deque[int] = deque(maxlen=1)
        """The line of the latest `return` in `policy` or `step`, to blame for a bad result."""
        # Not "__main__": a block that tests the code at home should not run here.
        self._names = new_module("agent")
        self._names[_NOTE_RETURN] = self.returns.append
        tree = parsed(code)
        for node in tree.body:
            if isinstance(node, ast.FunctionDef) and node.name in ("policy", "step"):
                _note_returns(node)
        exec(compiled(tree, FILENAME), self._names)

    def function(self, name: str, *parameters: str) -> Callable[..., Any]:
        function: Callable[..., Any] | None = self._names.get(name)
        expected = f"the code must define {name}({', '.join(parameters)})"
        if not callable(function):
            raise Fault("syntax", expected)
        try:
            inspect.signature(function).bind(*parameters)
        except TypeError:
            raise Fault("syntax", expected, _first_line(function)) from None
        return function

    def return_line(self, function: Callable[..., Any]) -> int | None:
        return self.returns[0] if self.returns else _first_line(function)


def new_module(name: str) -> dict[str, Any]:
    """The variables of an empty module, but for math and numpy."""
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(math=math, np=np, numpy=np)
    return vars(module)


def line_of_error(error: BaseException, filename: str = FILENAME) -> int | None:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == filename]
    return lines[-1] if lines else None


def line_running(frame: types.FrameType | None, filename: str = FILENAME) -> int | None:
    while frame is not None and frame.f_code.co_filename != filename:
        frame = frame.f_back
    if frame is None:
        return None
    # The jump that closes a loop may have no line: the loop's last statement does.
    spans = frame.f_code.co_lines()
    lines = [line for start, _, line in spans if line and start <= frame.f_lasti]
    return lines[-1] if lines else None


def _first_line(function: Callable[..., Any]) -> int | None:
    code = getattr(function, "__code__", None)
    return code.co_firstlineno if code and code.co_filename == FILENAME else None


def parsed(code: str) -> ast.Module:
    with _as_faults():
        return ast.parse(code.removeprefix("\ufeff"), FILENAME)


def compiled(tree: ast.Module | ast.Expression, filename: str) -> types.CodeType:
    mode = "exec" if isinstance(tree, ast.Module) else "eval"
    with _as_faults():
        return compile(ast.fix_missing_locations(tree), filename, mode, dont_inherit=True)


@contextlib.contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        raise Fault("syntax", f"{type(error).__name__}: {error.msg}", error.lineno) from None
    except ValueError as error:
        raise Fault("syntax", f"the code is not plain text: {error}") from None
    except (RecursionError, MemoryError):
        raise Fault("syntax", "the code is nested too deeply to compile") from None


def _note_returns(function: ast.FunctionDef) -> None:
    """Turns `return x` into `return (x, note(line))[0]`, which costs far less than tracing."""
    for node in ast.walk(function):
        if isinstance(node, ast.Return) and node.value is not None:
            note = ast.Call(ast.Name(_NOTE_RETURN, ast.Load()), [ast.Constant(node.lineno)], [])
            pair = ast.Tuple([node.value, note], ast.Load())
            node.value = ast.Subscript(pair, ast.Constant(0), ast.Load())
