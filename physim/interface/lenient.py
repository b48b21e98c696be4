"""Reading values as agents really send them: generous about form, strict about meaning."""

import json
import math
import re
import reprlib
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from physim.errors import PhysimError, quoted, suggestion
from physim.interface import repair

MAX_ENCODINGS = 3
MAX_CODE_CHARACTERS = 100_000
_EMPTY_TEXTS = ("", "null", "none", "[]", "{}")
_DEEPEST_FILLER = 4
# What follows a whole value is in doubt if it could be more of the data.
_MORE_DATA = re.compile(r"[\[{:]|^\W*\d")
_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxstring = 4, 100


class Refusal(PhysimError):
    """A request that changed nothing and cost nothing. `code` names the kind of fault."""

    def __init__(self, message: str, code: str = "bad_input") -> None:
        super().__init__(message)
        self.code = code


def parse_json(text: str, place: str, loosely: bool = False) -> Any:
    """With `loosely`, also a Python literal, and a value with stray characters after it."""
    hook = partial(_with_unique_keys, place=place)
    try:
        try:
            return json.loads(text, object_pairs_hook=hook)
        except json.JSONDecodeError:
            if not loosely:
                raise
            text = repair.as_strict_json(text)
            value, end = json.JSONDecoder(object_pairs_hook=hook, strict=False).raw_decode(text)
            if _MORE_DATA.search(text[end:].replace("{}", "")):
                raise Refusal(
                    f"{place}: has more data after a whole JSON value: {quoted(text[end:])}. "
                    "Send one value."
                ) from None
            return value
    except Refusal:
        raise
    except json.JSONDecodeError as error:
        fault = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        raise Refusal(f"{place}: is not valid JSON: {fault}") from None
    except (RecursionError, ValueError):
        raise Refusal(
            f"{place}: is nested too deeply, or holds a number that is too long", "over_limit"
        ) from None


def as_json(message: Any) -> str:
    """A message as JSON text, with any numpy values in it made plain."""
    try:
        return json.dumps(message, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise Refusal(f"message: is not plain data: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def _with_unique_keys(pairs: list[tuple[str, Any]], place: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise Refusal(f"{place}: has the key {quoted(key)} twice in one mapping. Give it once.")
        found[key] = value
    return found


def decoded(value: Any, place: str) -> Any:
    """The array or object that `value` holds, even if it came as JSON text, encoded again."""
    for _ in range(MAX_ENCODINGS):
        if not isinstance(value, str):
            break
        text = "\n".join(repair.fenced_blocks(value)).strip()
        if not text.startswith(("[", "{", "(", '"', "'")):
            break
        value = parse_json(text, place, loosely=True)
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, tuple | range) else value


def is_empty(value: Any, or_zero: bool = False, depth: int = _DEEPEST_FILLER) -> bool:
    """Whether a value holds nothing but nulls and empty texts, and with `or_zero`, zeros."""
    if isinstance(value, list | tuple | Mapping):
        items = value.values() if isinstance(value, Mapping) else value
        return depth > 0 and all(is_empty(item, or_zero, depth - 1) for item in items)
    if isinstance(value, str):
        return len(value) < 100 and value.strip().lower() in _EMPTY_TEXTS
    return value is None or (or_zero and is_zero(value))


def is_zero(value: Any) -> bool:
    return isinstance(value, int | float) and value == 0


def preview(value: Any) -> str:
    """The beginning of a value of any size or depth."""
    try:
        return _BRIEF.repr(value)[:500]
    except ValueError:
        return "a huge number"


def described(value: Any) -> str:
    """A value in the words of JSON, which is what the agent wrote."""
    if value is None:
        return "null"
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, int) and abs(value) > 10**30:
        return "a huge number"
    if isinstance(value, Mapping):
        return "a mapping"
    return "a list" if isinstance(value, list) else quoted(value)


def number(value: Any, place: str) -> float:
    if isinstance(value, int | float | str | np.integer | np.floating) and type(value) is not bool:
        try:
            result = float(value)
        except (ValueError, OverflowError):
            result = math.nan
        if math.isfinite(result):
            return result
    raise Refusal(f"{place}: must be a finite number, not {described(value)}")


def integer(value: Any, place: str, least: int = 0) -> int:
    result = number(value, place)
    if not result.is_integer() or result < least:
        raise Refusal(f"{place}: must be a whole number, {least} or more, not {described(value)}")
    return int(result)


def boolean(value: Any, place: str) -> bool:
    spelling = value.strip().lower() if isinstance(value, str) else value
    if isinstance(spelling, int | float | str | np.bool_):
        if spelling in (True, "true", "1"):
            return True
        if spelling in (False, "false", "0"):
            return False
    raise Refusal(f"{place}: must be true or false, not {described(value)}")


def one_or_more(value: Any, place: str, limit: int) -> list[Any]:
    """A non-empty list, of which a lone item may be sent bare."""
    items = decoded(value, place)
    items = items if isinstance(items, list) else [items]
    if not items:
        raise Refusal(f"{place}: is empty. Give at least one item.")
    if len(items) > limit:
        raise Refusal(f"{place}: has {len(items):,} items; the limit is {limit:,}", "over_limit")
    return items


def numbers(value: Any, place: str, limit: int) -> list[float]:
    items = one_or_more(value, place, limit)
    return [number(item, f"{place}[{index}]") for index, item in enumerate(items)]


def mapping(value: Any, place: str) -> dict[str, Any]:
    entries = decoded(value, place)
    if not isinstance(entries, Mapping):
        raise Refusal(f"{place}: must be a mapping of keys to values, not {described(entries)}")
    return dict(entries)


def record(
    value: Any, place: str, known: Collection[str], required: Collection[str] = ()
) -> dict[str, Any]:
    """An object that has every required key, and no unknown one."""
    entries = mapping(value, place)
    for key in entries:
        if key not in known:
            raise Refusal(
                f"{place}: has the unknown key {quoted(key)}.{suggestion(str(key), known)} "
                f"It takes: {', '.join(known) or 'no keys'}."
            )
    for key in required:
        if key not in entries:
            raise Refusal(f"{place}: needs the key '{key}'")
    return entries


def source_code(value: Any, place: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Refusal(f"{place}: must be Python source code as text, not {described(value)}")
    if len(value) > MAX_CODE_CHARACTERS:
        raise Refusal(f"{place}: is over {MAX_CODE_CHARACTERS:,} characters long", "over_limit")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise Refusal(f"{place}: has a broken character at position {error.start}") from None
    code, *others = repair.fenced_blocks(value.removeprefix("\ufeff").replace("\r\n", "\n"))
    if others:
        raise Refusal(f"{place}: has {1 + len(others)} fenced blocks. Send the code as one.")
    if not code.strip():
        raise Refusal(f"{place}: has a code fence with no code in it")
    return repair.unindented(code)
