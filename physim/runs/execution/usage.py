"""The tokens and cost that a command reports in usage.json."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from physim.errors import PhysimError, quoted
from physim.host.files import read_text

USAGE = "usage.json"
MAX_BYTES = 64_000_000
# Anthropic's API counts the input that it read from its cache, or wrote there, apart from the rest.
_NAMES = {
    "input_tokens": (
        *("input_tokens", "prompt_tokens"),
        *("cache_read_input_tokens", "cache_creation_input_tokens"),
    ),
    "cached_tokens": ("cached_tokens", "cached_input_tokens", "cache_read_input_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "cost": ("cost", "total_cost_usd"),
}


def set_aside(folder: Path) -> None:
    """An earlier attempt's file becomes usage.1.json, and so on, so that every attempt counts."""
    if (file := folder / USAGE).exists():
        names = (folder / f"usage.{number}.json" for number in count(1))
        file.replace(next(name for name in names if not name.exists()))


def usage_in(folder: Path) -> dict[str, Any]:
    """The sums over all attempts, with a `warning` about a file that tells nothing."""
    total, warning = Counter[str](), {}
    for file in [*sorted(folder.glob("usage.[0-9]*.json")), *folder.glob(USAGE)]:
        try:
            total.update(_usage(file))
        except PhysimError as error:
            warning = {"warning": f"{str(error).replace(str(file), USAGE)}. It is not counted."}
    return {**total, **warning}


def _usage(file: Path) -> Counter[str]:
    if file.is_symlink() or not file.is_file():
        raise PhysimError(f"{file}: is not a plain file")
    found = Counter[str]()
    for counts in (each for value in _values(file) for each in _counts(value)):
        for name, aliases in _NAMES.items():
            # LiteLLM gives Anthropic's counts beside OpenAI's, which already include them.
            given = [key for key in aliases if counts.get(key) is not None]
            for key in given[:1] if "prompt_tokens" in counts else given:
                found[name] += _number(file, key, counts[key])
    if not found:
        raise PhysimError(f"{file}: has no {', '.join(_NAMES)}")
    return found


def _number(file: Path, key: str, value: Any) -> Any:
    if type(value) not in (int, float) or not (0 <= value < 2**53 and math.isfinite(value)):
        raise PhysimError(f"{file}: {key} must be a number from 0 up, not {quoted(value)}")
    return value


def _values(file: Path) -> list[Any]:
    """One document, or one in each line. A last line that was cut short is dropped."""
    text = read_text(file, MAX_BYTES)
    for parts in ([text], text.split("\n"), text.split("\n")[:-1] or [text]):
        try:
            return [json.loads(part) for part in parts if part.strip()]
        except (ValueError, RecursionError):
            continue
    raise PhysimError(f"{file}: is not valid JSON")


def _counts(value: Any) -> Iterator[dict[str, Any]]:
    match value:
        case {"trajectory_format": _, "messages": list(messages)}:  # From mini-swe-agent.
            for message in messages:
                match message:
                    case {"extra": {"response": {"usage": dict()} as response} as extra}:
                        yield from _counts({"usage": response["usage"], "cost": extra.get("cost")})
        case {"usage": dict(usage)}:  # From Claude Code, Codex CLI, or a provider's API.
            details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
            yield value | usage | (details if isinstance(details, dict) else {})
        case dict():
            yield value
