"""Finds presets by id or path, and explains what is wrong with a bad one."""

import re
import tomllib
import unicodedata
from functools import cache
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from physim.errors import PhysimError, quoted, suggestion
from physim.generator.level import Level
from physim.generator.levels import ALL_LEVELS, LEVELS, mosaic_ids
from physim.host.files import read_text
from physim.laws import law_of
from physim.schema.preset import FORMAT, Preset, Track

MAX_FILE_BYTES = 1_000_000
FOLDER = Path(__file__).parent
EXAMPLES = ("fisher", "sirs", "brusselator", "barkley", "solitons")
_WORD = "1 to 32 letters from A to Z, digits, hyphens and underscores, beginning with a letter"
FORMS = {
    "id": f"{_WORD} or a digit",
    "track": _WORD,
    "secret": "64 hexadecimal digits, in lower case",
    "dials": "any, same, others, plain, device, stage, site or drive:NAME",
    "gauge": "any, plain, device, stage or senses:NAME",
}


def builtin_ids() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def builtin_presets() -> list[Preset]:
    """Track by track. Within one, a lettered id is a step on the way: B0a, B0b, B0, B1."""

    def rank(preset: Preset) -> tuple[int, str]:
        return get_args(Track).index(preset.track), preset.id + "~"

    return sorted(map(_builtin, builtin_ids()), key=rank)


def example_presets() -> list[Preset]:
    """Worlds written as equations, to start from. They belong to no benchmark."""
    return [_builtin(f"examples/{name}") for name in EXAMPLES]


def load_preset(name: str | PathLike[str]) -> Preset | Level:
    """The built-in preset or level with this id, in any case, or the preset in this TOML file."""
    text = str(name)
    for known in (*ALL_LEVELS, *builtin_ids()):
        if isinstance(name, str) and text.strip().lower() == known.lower():
            return ALL_LEVELS.get(known) or _builtin(known)
    if isinstance(name, str) and text.strip().lower() in EXAMPLES:
        return _builtin(f"examples/{text.strip().lower()}")
    if re.search(r"[/\\.]", text) or not isinstance(name, str):
        return _read(Path(name))
    ids = [*mosaic_ids(), *LEVELS, *builtin_ids()]
    # A letter O for a zero is the commonest slip.
    hint = suggestion(text.lower().replace("o", "0"), ids) or suggestion(text, EXAMPLES)
    raise PhysimError(
        f"no world {quoted(text)}.{hint} Give one of {', '.join(ids)}, or a preset file's path."
    )


@cache
def _builtin(world_id: str) -> Preset:
    return _read(FOLDER / f"{world_id}.toml")


def _read(path: Path) -> Preset:
    source = read_text(path, MAX_FILE_BYTES)
    try:
        return parse_preset(source, path.absolute().parent)
    except PhysimError as error:
        raise PhysimError(f"{path}: {error}") from None


def parse_preset(text: str, folder: Path | None = None) -> Preset:
    """The preset in this TOML text. Only with a `folder` may it name a family's Python file."""
    if len(text) > MAX_FILE_BYTES:
        raise PhysimError(f"is over the limit of {MAX_FILE_BYTES:,} characters")
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise PhysimError("is nested too deeply to be a preset") from None
    except ValueError as error:
        raise PhysimError(f"is not valid TOML: {error}{_likely_cause(text, str(error))}") from None
    if data.get("format", FORMAT) != FORMAT:
        raise PhysimError(
            f"format: this physim reads format {FORMAT}, not {quoted(data['format'])}"
        )
    for key in sorted(data.keys() & {"source", "folder"}):
        raise PhysimError(f"{key}: unknown key.")
    if folder is None and str(data.get("family")).endswith(".py"):
        raise PhysimError("family: a Python file can be named only by a preset in a file")
    try:
        preset = Preset.model_validate({**data, "source": text, "folder": folder or Path()})
    except ValidationError as error:
        raise PhysimError(_explain(error)) from None
    law_of(preset)
    return preset


def _likely_cause(text: str, message: str) -> str:
    """What comes along when a preset is copied from a chat or a page."""
    if not (place := re.search(r"line (\d+), column (\d+)", message)):
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    if line.lstrip().startswith(("```", "~~~")):
        return ". This line is a Markdown fence. Keep only what is between the fences"
    found = line[int(place[2]) - 1 :][:1]
    if found.isascii():
        return ""
    if found.isalpha():
        return f". A key with {found} in it needs quotes around it"
    name = unicodedata.name(found, "hidden character").lower()
    return f". There is a {name} (U+{ord(found):04X}) there. Type it again in plain characters"


def _explain(error: ValidationError) -> str:
    # A misspelt key also shows as a missing one, and the misspelling is the cause.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    parts = [str(part) for part in problem["loc"]]
    place = ".".join(part if re.fullmatch(r"[\w-]{1,60}", part) else quoted(part) for part in parts)
    match problem["type"]:
        case "extra_forbidden":
            message = f"unknown key.{suggestion(parts[-1], _keys_at(parts[:-1]))}"
        case "missing":
            message = "is missing"
        case "value_error":
            message = str(problem["ctx"]["error"])
        case "string_pattern_mismatch" if parts[-1] in FORMS:
            message = f"must be {FORMS[parts[-1]]}, not {quoted(problem['input'])}"
        case "too_long":
            limit = problem["ctx"]["max_length"]
            message = f"has {len(problem['input'])} entries, over the limit of {limit}"
        case "model_type" | "dict_type":
            message = f"must be a table, not {quoted(problem['input'])}"
        case _:
            reason = problem["msg"].replace("Input should", "must")
            message = f"{reason}, not {quoted(problem['input'])}"
    return f"{place}: {message}" if place else message


def _keys_at(tables: list[str]) -> list[str]:
    """The keys that the table at this path may hold."""
    kind: Any = Preset
    for table in tables:
        if get_origin(kind) in (dict, tuple):
            kind = next(part for part in get_args(kind) if part is not str)
        elif table in getattr(kind, "model_fields", {}):
            kind = kind.model_fields[table].annotation
            kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
    return list(getattr(kind, "model_fields", {}))
