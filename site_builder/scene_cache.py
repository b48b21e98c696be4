"""Makes scenes on all cores, and keeps each under a digest of what it depends on."""

import json
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from physim.errors import PhysimError
from physim.host.processors import available_cores
from physim.presets import Preset
from site_builder.media import Media, to_json
from site_builder.plan import Scene
from site_builder.sources import PRESETS, code_behind, digest, files_under, writable_cache

# Enough to go back and forth between a few edits or branches without making a scene again.
VERSIONS_KEPT = 4


@dataclass(frozen=True)
class Entry:
    """A scene, and the folder in the cache for this version of it."""

    scene: Scene
    folder: Path

    @property
    def media(self) -> Path:
        return self.folder / "media"

    @property
    def is_made(self) -> bool:
        """False too if a cache cleaner has removed any of its files."""
        try:
            return all((self.media / name).exists() for name in self._record()["files"])
        except (OSError, ValueError):
            return False

    def data(self) -> Any:
        return self._record()["data"]

    def _record(self) -> Any:
        return json.loads((self.folder / "scene.json").read_text(encoding="utf-8"))


def cache_entries(scenes: list[Scene]) -> list[Entry]:
    code = {module: code_behind(module) for module in {s.make.__module__ for s in scenes}}
    cache = writable_cache("site")
    return [Entry(s, cache / s.name / _key(s, code[s.make.__module__])) for s in scenes]


def keep_recent(entry: Entry) -> None:
    """Marks this entry as just used, and drops the scene's least recently used ones."""
    entry.folder.touch()
    siblings = [path for path in entry.folder.parent.iterdir() if path.is_dir()]
    for old in sorted(siblings, key=lambda path: path.stat().st_mtime)[:-VERSIONS_KEPT]:
        shutil.rmtree(old, ignore_errors=True)


def _key(scene: Scene, code: set[Path]) -> str:
    files = [*code, *(file for path in scene.reads for file in files_under(path))]
    if not any(isinstance(arg, Preset) for arg in scene.args):
        files += PRESETS.glob("*.toml")
    return digest(files, scene.name, scene.make.__qualname__, repr(scene.args))


def make_entries(entries: list[Entry]) -> Iterator[Entry]:
    """Yields each one as soon as it is made."""
    workers = min(len(entries), available_cores())
    if workers < 2:
        yield from map(_make, entries)
        return
    context = multiprocessing.get_context("spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, initializer=_follow_parent) as pool:
        try:
            for future in as_completed([pool.submit(_make, entry) for entry in entries]):
                yield future.result()
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _make(entry: Entry) -> Entry:
    entry.folder.parent.mkdir(parents=True, exist_ok=True)
    # Two builds may want the same scene: the second waits, then finds it made.
    with FileLock(entry.folder.parent / "lock"):
        if not entry.is_made:
            shutil.rmtree(entry.folder, ignore_errors=True)
            entry.media.mkdir(parents=True)
            try:
                data = entry.scene.make(Media(entry.media, entry.scene.name), *entry.scene.args)
            except PhysimError as error:
                raise PhysimError(f"{entry.scene.name}: {error}") from None
            record = {"files": sorted(path.name for path in entry.media.iterdir()), "data": data}
            (entry.folder / "scene.json").write_text(to_json(record), encoding="utf-8")
    return entry


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to the build, and ends with it however it dies."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
