"""The files of a run. For each episode, DIR/AGENT/WORLD/ holds:

SEED.json         the record, which is written last: an episode is done once it exists
SEED.jsonl        the transcript, which `physim replay` scores again
SEED.story.json   what a report shows of it, with quantiles of the truth
SEED.files/       the small files that a command wrote

and, until the episode is over:

SEED.started      a record of who is playing it, and on which attempt

Under a budget that is scaled by 0.5, say, the world's folder is WORLD_x0.5.
DIR/.checkpoints/ holds the workspaces, in which agents keep things between attempts.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from physim.environments import environment_of
from physim.environments.protocol import digest
from physim.environments.story import Story
from physim.errors import PhysimError, quoted
from physim.host.files import read_text, replacing
from physim.interface.tools import TOOLS_NOT_IN_0_1
from physim.interface.validation import validated
from physim.runs.records.keys import keys_in, with_keys_hidden, without_keys
from physim.runs.records.record import Record
from physim.runs.records.workspace import CHECKPOINTS, checkpoint_of_0_2, remove_workspace

TRANSCRIPT, STARTED, FILES = ".jsonl", ".started", ".files"
LOCK = ".lock"
MAX_BYTES = 200_000_000
MAX_NAME = 200
Model = TypeVar("Model", bound=BaseModel)


class EpisodeFiles(BaseModel, frozen=True):
    record: Record
    story: Story | None = None


def full_name(agent: str, options: Mapping[str, Any]) -> str:
    """Runs with different options get different names, so that they are never pooled."""
    shown = [
        f"{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in options.items()
    ]
    name = f"{agent}({', '.join(shown)})" if shown else agent
    if len(name) > MAX_NAME:
        name = name[: MAX_NAME - 16] + "... " + digest(name)
    return name.encode(errors="replace").decode()


def agent_folder(folder: Path, agent: str) -> Path:
    return folder / _folder_name(agent)


def record_path(folder: Path, agent: str, world: str, seed: int, budget_scale: float = 1) -> Path:
    scale = f"_x{float(budget_scale)}".removesuffix(".0") * (budget_scale != 1)
    return agent_folder(folder, agent) / (_folder_name(world) + scale) / f"{seed}.json"


def story_path(record_file: Path) -> Path:
    return record_file.with_suffix(".story.json")


def _folder_name(name: str) -> str:
    """Safe on any file system, and different for different names, even where case is ignored."""
    if re.fullmatch(r"[a-z][a-z0-9-]{0,39}|[A-Z][0-9][a-z]?", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[:40]}_{digest(name)[:8]}"


def save(folder: Path, files: EpisodeFiles) -> None:
    record, story = files.record, files.story
    path = record_path(folder, record.agent, record.world, record.seed, record.budget_scale)
    save_story(path, story)
    _write(path, _as_text(record, indent=1))
    _write(path.with_suffix(STARTED), None)
    # If the agent never returned, its checkpoint is all that is left of its work.
    is_over = (record.status == "ok" or record.finished) and story and story.details
    remove_workspace(path, only_if_empty=not is_over)


def save_story(record_file: Path, story: Story | None) -> None:
    _write(story_path(record_file), _as_text(story) if story else None)


def mark_started(path: Path, record: Record) -> None:
    _write(path.with_suffix(STARTED), _as_text(record))


def _as_text(model: BaseModel, indent: int | None = None) -> str:
    return json.dumps(model.model_dump(), indent=indent, allow_nan=False) + "\n"


def _write(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink(missing_ok=True)  # It would belong to an earlier attempt.
        return
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def read_record(path: Path) -> Record:
    record = _without_keys(_read(path, Record))
    if record.version == 1 and environment_of(record.world).is_salted:
        return record.model_copy(update={"tools_off": TOOLS_NOT_IN_0_1})
    return record


def _without_keys(record: Record) -> Record:
    """Releases before 0.3 recorded every option, and named the agent by them."""
    if (options := without_keys(record.options)) == record.options:
        return record
    name, short = record.agent, record.agent.partition("(")[0]
    name = full_name(short, options) if name == full_name(short, record.options) else name
    cleaned = record.model_copy(update={"agent": name, "options": options})
    return with_keys_hidden(cleaned, keys_in(record.options), "agent", "error", "details")


def keys_recorded(record_file: Path) -> list[str]:
    return list(keys_in(_read(record_file, Record).options))


def _is_misplaced(record_file: Path) -> bool:
    """Releases before 0.3 named a folder by any key, and not by its budget."""
    record = _read(record_file, Record)
    is_plain = record_file.parent.name == _folder_name(record.world)
    return (is_plain and record.budget_scale != 1) or bool(keys_recorded(record_file))


def update_layout(folder: Path) -> None:
    """Moves each episode that an earlier release recorded to where it now belongs, less any key."""
    for first in filter(_is_misplaced, list(first_files(folder))):
        for path in sorted(filter(_is_record, first.parent.iterdir())):
            record, story = read_record(path), read_story(path)
            home = record_path(folder, record.agent, record.world, record.seed, record.budget_scale)
            if home.parent != path.parent:
                if home.with_suffix(path.suffix).exists():
                    raise PhysimError(f"{path}: was played again under another key. Move one away.")
                _move(path.with_suffix(TRANSCRIPT), home.with_suffix(TRANSCRIPT))
                _move(checkpoint_of_0_2(path), checkpoint_of_0_2(home))
            if story:
                _write(story_path(home), _as_text(story))
            _write(home.with_suffix(path.suffix), _as_text(record, indent=1))
            if home.parent != path.parent:
                path.unlink()
                story_path(path).unlink(missing_ok=True)
        for emptied in first.parents[:2]:
            with suppress(OSError):
                emptied.rmdir()


def _move(path: Path, home: Path) -> None:
    if path.exists():
        home.parent.mkdir(parents=True, exist_ok=True)
        path.replace(home)


def records_by(folder: Path, agent: str) -> Iterator[tuple[Path, Record]]:
    """An agent's records on any world, with those of episodes that were only started."""
    for path in agent_folder(folder, agent).glob("*/[0-9]*"):
        if _is_record(path):
            yield path, read_record(path)


def earlier_records(record_file: Path) -> list[Record]:
    """An episode's record, and then that of an attempt which was cut short, if it has them."""
    files = (record_file, record_file.with_suffix(STARTED))
    return [read_record(file) for file in files if file.exists()]


def first_records(folder: Path) -> Iterator[Record]:
    """One for each agent on each world, which has the conditions of all the others there."""
    return map(read_record, first_files(folder))


def first_files(folder: Path) -> Iterator[Path]:
    for world in sorted(folder.glob("[!.]*/*/")):
        for path in islice(filter(_is_record, world.glob("[0-9]*")), 1):
            with suppress(PhysimError):  # Not all in a folder need be this run's.
                _read(path, Record)
                yield path


def _is_record(path: Path) -> bool:
    return path.stem.isdecimal() and path.suffix in (".json", STARTED)


def read_story(record_file: Path) -> Story | None:
    path = story_path(record_file)
    if not path.exists():
        return None
    keys = keys_recorded(record_file) if record_file.exists() else []
    return with_keys_hidden(_read(path, Story), keys, "output", "traceback", "details")


def record_files(folders: Iterable[Path]) -> Iterator[Path]:
    """Every record under the folders, once each."""
    seen: set[Path] = set()
    for folder in folders:
        if not folder.is_dir():
            raise PhysimError(f"{folder}: is not a folder")
        numbered = (path for path in folder.rglob("[0-9]*.json") if path.stem.isdecimal())
        found = [path for path in numbered if not _is_an_agents(path.relative_to(folder))]
        if not found:
            raise PhysimError(f"{folder}: holds no records. `physim eval --out` writes them.")
        for path in sorted(found, key=lambda path: (path.parent, int(path.stem))):
            if path.resolve() not in seen:
                seen.add(path.resolve())
                yield path


def _is_an_agents(file: Path) -> bool:
    return any(
        up.name == CHECKPOINTS or (up.suffix == FILES and up.stem.isdecimal())
        for up in file.parents
    )


def _read(path: Path, model: type[Model]) -> Model:
    text, name = read_text(path, MAX_BYTES), model.model_fields["format"].default
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        raise PhysimError(f"{path}: is not valid JSON. Delete it, and run again.") from None
    if not isinstance(data, dict) or data.get("format") != name:
        raise PhysimError(f"{path}: is not a {name.replace('-', ' ')}")
    if data.get("version") not in range(1, 1 + (known := model.model_fields["version"].default)):
        raise PhysimError(
            f"{path}: has version {quoted(data.get('version'))}, and this physim reads 1-{known}"
        )
    return validated(model, data, path)
