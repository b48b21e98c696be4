"""Private caches on disk. One that is damaged, full or read-only costs time and nothing else."""

import contextlib
import hashlib
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from numpy.typing import NDArray

from physim.errors import PhysimError
from physim.host.files import cache_folder, optional_cache, replacing

FORMAT = 2
# Each shard has an equal part of the limit, so that a write has few files to look through.
SHARDS = 64
_POLL_SECONDS = 0.2
_CHECKSUM_BYTES = 32


@dataclass(frozen=True)
class Cache:
    """A folder of the user's cache. Past `max_bytes`, the least recently used entries go."""

    name: str
    max_bytes: int

    def fetch(
        self, key: str, make: Callable[[], bytes], waiting: Callable[[], None] = lambda: None
    ) -> bytes:
        """What is stored under the key. If several processes miss it, one makes it.

        The rest wait, and call `waiting` from time to time, which may raise to give up.
        """
        if (found := self.read(key)) is not None:
            return found
        with self._locked(key, waiting):
            if (found := self.read(key)) is None:
                self.write(key, found := make())
            return found

    def fetch_array(
        self, key: str, make: Callable[[], NDArray[Any]], waiting: Callable[[], None]
    ) -> NDArray[Any]:
        def saved() -> bytes:
            np.save(file := io.BytesIO(), make())
            return file.getvalue()

        return np.asarray(np.load(io.BytesIO(self.fetch(key, saved, waiting))))

    def read(self, key: str) -> bytes | None:
        """None if the entry is absent, or fails its checksum."""
        try:
            stored = (path := self._path(key)).read_bytes()
        except (OSError, PhysimError):
            return None
        with contextlib.suppress(OSError):
            path.touch()
        content = stored[_CHECKSUM_BYTES:]
        return content if stored == _with_checksum(key, content) else None

    def write(self, key: str, content: bytes) -> None:
        with optional_cache():
            with replacing(path := self._path(key)) as scratch:
                scratch.chmod(0o600)
                scratch.write_bytes(_with_checksum(key, content))
            self._trim(path.parent)

    def _path(self, key: str) -> Path:
        digest = hashlib.sha256(key.encode()).digest()
        return cache_folder(self.name) / str(digest[0] % SHARDS) / f"v{FORMAT}-{digest.hex()}.bin"

    def _trim(self, shard: Path) -> None:
        entries = []
        for path in shard.glob("v*.bin"):
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        room = self.max_bytes // SHARDS
        for _, size, path in sorted(entries, reverse=True):
            room -= size
            if room < 0:
                path.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _locked(self, key: str, waiting: Callable[[], None]) -> Iterator[None]:
        """Where locks fail or race, work is only done twice."""
        with contextlib.ExitStack() as held:
            while True:
                try:
                    path = self._path(key).with_suffix(".lock")
                    held.enter_context(filelock.FileLock(path).acquire(timeout=_POLL_SECONDS))
                except filelock.Timeout:
                    waiting()
                    continue
                except (OSError, PhysimError):
                    break
                held.callback(_remove, path)
                break
            yield


def _with_checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest() + content


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
