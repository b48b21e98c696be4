"""The private disk cache of contracts and their truth. Confined code cannot read it."""

import contextlib
import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from numpy.typing import NDArray

from physim.errors import PhysimError
from physim.files import cache_folder, replacing

FORMAT = 1
_POLL_SECONDS = 0.2


def cached(
    name: str, make: Callable[[], NDArray[Any]], waiting: Callable[[], None]
) -> NDArray[Any]:
    """The array stored under `name`. If several processes miss it, one makes it and the rest wait.

    `waiting` is called from time to time, and may raise to give up.
    """
    path = cache_folder("truth") / f"v{FORMAT}-{name}.npz"
    if (found := _read(path)) is not None:
        return found
    with _alone(path.with_suffix(".lock"), waiting):
        if (found := _read(path)) is not None:
            return found
        made = make()
        # A full disk costs the next episode time, but need not cost this one its score.
        with contextlib.suppress(PhysimError), replacing(path) as scratch:
            scratch.chmod(0o600)
            np.savez(scratch, array=made)
        return made


def _read(path: Path) -> NDArray[Any] | None:
    """The stored array, or None if it is absent or fails its checksum."""
    try:
        with zipfile.ZipFile(path) as archive:
            return np.asarray(np.load(io.BytesIO(archive.read("array.npy")), allow_pickle=False))
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return None


@contextlib.contextmanager
def _alone(path: Path, waiting: Callable[[], None]) -> Iterator[None]:
    lock = filelock.FileLock(path)
    while True:
        try:
            lock.acquire(timeout=_POLL_SECONDS)
            break
        except filelock.Timeout:
            waiting()
        except OSError:
            break  # Without locks, work is only done twice.
    try:
        yield
    finally:
        lock.release()
