"""Digests of a user's code, by which a resumed run tells that its agent has changed."""

import ast
import contextlib
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = (Path(__file__).parents[2], Path(sysconfig.get_path("stdlib")))
_PLAIN = str | bytes | int | float | range | None
_UNSTEADY = ("__firstlineno__", "__slotnames__")


def modules_digest(own: str, folders: Sequence[str]) -> str:
    """Of the module named `own`, and those that it imports from the user's folders, even late."""
    files = []
    for name, module in list(sys.modules.items()):
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        is_users = any(map(file.is_relative_to, folders)) and not _is_installed(file)
        if (name == own or is_users) and file.is_file():
            files.append(file)
    for file in files:  # The list grows, until it has every file that these may come to import.
        if not _is_installed(file):
            files += {found for found in _imported_by(file, folders) if found not in files}
    return _digest(sorted(set(map(_source, files))))


def _imported_by(file: Path, folders: Sequence[str]) -> Iterator[Path]:
    """The user's files that its import statements name, even those inside a function."""
    nodes: list[ast.AST] = []
    with contextlib.suppress(SyntaxError, ValueError):  # It is compiled code, or is never run.
        nodes += ast.walk(ast.parse(file.read_bytes()))
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            roots = file.parents[level - 1 : level] if level else map(Path, folders)
            for place, alias in product(roots, node.names):
                for part in filter(None, f"{package}.{alias.name}".split(".")):
                    place /= part
                    found = filter(Path.is_file, (place.with_suffix(".py"), place / "__init__.py"))
                    yield from (each for each in found if not _is_installed(each))


def _source(file: Path) -> bytes:
    return file.read_bytes().replace(b"\r\n", b"\n")


def function_digest(function: Any) -> str:
    """Of an agent from a notebook: its code, and the functions and plain data that it names."""
    return _digest(list(_parts(function, {})))


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[Any]:
    if isinstance(value, _PLAIN):
        yield value
    elif id(value) not in seen:
        seen[id(value)] = value  # Held, so that its id is not used again.
        for part in _contents(value):
            yield from _parts(part, seen)


def _contents(value: Any) -> Iterable[Any]:
    if isinstance(value, tuple | list):
        return value
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, set | frozenset):  # Its order differs from one process to the next.
        return sorted(ascii(member) for member in value if isinstance(member, _PLAIN))
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return value.dtype.str, *value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, partial):
        return value.func, value.args, *value.keywords.items()
    if inspect.ismethod(value):
        return value.__func__, value.__self__
    if isinstance(value, FunctionType) and not _is_installed(Path(value.__code__.co_filename)):
        named = map(value.__globals__.get, _names(value.__code__))
        held = (cell.cell_contents for cell in value.__closure__ or ())
        keywords = (value.__kwdefaults__ or {}).items()
        return value.__code__, value.__defaults__, *keywords, *named, *held
    if isinstance(value, ModuleType):
        file = Path(vars(value).get("__file__") or "")
        return [_source(file)] if file.is_file() and not _is_installed(file) else ()
    if getattr(value, "__module__", None) == "__main__":  # A cell's class, or its object.
        members = getattr(value, "__dict__", {}).items()
        return type(value), *(item for item in members if item[0] not in _UNSTEADY)
    return ()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _is_installed(file: Path) -> bool:
    is_in_site = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return is_in_site or any(map(file.is_relative_to, _LIBRARIES))


def _digest(content: list[Any]) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:12]
