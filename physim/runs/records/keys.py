"""Keys and passwords, which reach an agent but no file. They are told by their names and forms."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)
HIDDEN = "[hidden]"
_SURE_NAME = re.compile(
    r"(api|access|private|secret|subscription)_?keys?$|(api|access|auth|bearer|refresh)_?token$"
    r"|(secret|password|passwd|passphrase|credentials?|authorization|cookie)$"
)
# `sort_key=name` and `stop_token=</s>` are settings, and must keep two runs apart.
_LIKELY_NAME = re.compile(r"(^|_)(keys?|token|auth)$")
_SETTING_NAME = re.compile(r"(^|_)((model|sort|cache|config|prompt|task|run)_keys?|stop_token)$")
_LIKELY_VALUE = re.compile(r"(?=.*[0-9]|.{20})[\w.:+/=~-]{8,}")
_SURE_VALUE = re.compile(r"(sk-|gsk_|xai-|hf_|AIza|Bearer )[\w.+/=~-]{6,}")
_IN_ADDRESS = re.compile(
    r"(?<=://)[^/@\s]+(?=@)|[?&][\w-]*(?:key|token|secret|sig)=([^&\s]+)", re.I
)
# A shorter text, such as the "x" that a local server is given, is found all over ordinary output.
_SHORTEST_HIDDEN = 6


def is_key(name: object, value: Any) -> bool:
    if isinstance(value, list):
        return any(is_key(name, each) for each in value)
    plain, text = str(name).lower().replace("-", "_"), str(value)
    if isinstance(value, Mapping):
        return bool(_SURE_NAME.search(plain))
    if not isinstance(value, str | int) or isinstance(value, bool):
        return False
    may_be = _LIKELY_NAME.search(plain) and not _SETTING_NAME.search(plain)
    is_likely = may_be and _LIKELY_VALUE.fullmatch(text)
    return bool(_SURE_NAME.search(plain) or is_likely or _SURE_VALUE.fullmatch(text))


def without_keys(data: Any) -> Any:
    """JSON data as if no key had been given, so that a run resumes under another key, or none."""
    if isinstance(data, dict):
        return {name: without_keys(each) for name, each in data.items() if not is_key(name, each)}
    if isinstance(data, list):
        return list(map(without_keys, data))
    return _IN_ADDRESS.sub(HIDDEN, data) if isinstance(data, str) else data


def keys_in(data: Any, name: object = "") -> Iterator[str]:
    if isinstance(data, Mapping):
        for inner, each in data.items():
            yield from keys_in(each, name if is_key(name, data) else inner)
    elif isinstance(data, list | tuple):
        for each in data:
            yield from keys_in(each, name)
    elif is_key(name, data):
        yield str(data).removeprefix("Bearer ")
    elif isinstance(data, str):
        yield from (found[1] or found[0].split(":")[-1] for found in _IN_ADDRESS.finditer(data))


def text_without(text: str, keys: Iterable[str]) -> str:
    return pattern.sub(HIDDEN, text) if (pattern := _pattern(keys)) else text


def _pattern(keys: Iterable[str]) -> re.Pattern[str] | None:
    known = sorted({key for key in keys if len(key) >= _SHORTEST_HIDDEN}, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, known))) if known else None


def with_keys_hidden(model: Model, keys: Iterable[str], *fields: str) -> Model:
    """A copy in which these fields, which hold JSON data, do not have the text of any key."""
    if not (pattern := _pattern(keys)):
        return model

    def hidden(value: Any) -> Any:
        if isinstance(value, dict):
            return {hidden(name): hidden(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(hidden, value))
        return pattern.sub(HIDDEN, value) if isinstance(value, str) else value

    return model.model_copy(update={name: hidden(getattr(model, name)) for name in fields})
