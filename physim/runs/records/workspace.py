"""An episode's workspace: the one folder of a run that its agent can see, kept between attempts.

It is DIR/.checkpoints/RANDOM, and is found by a link, so that its name tells no world or seed.
"""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from physim.environments.protocol import digest

CHECKPOINTS, CHECKPOINT = ".checkpoints", "checkpoint"
MAX_SMALL_FILE, MAX_SMALL_FILES, MAX_SMALL_BYTES = 2_000_000, 200, 16_000_000
_MADE_BY_TOOLS = {".git", ".venv", "venv", "node_modules", "__pycache__"}


def workspace_path(record_file: Path) -> Path:
    return record_file.parents[2] / CHECKPOINTS / f"e{digest(record_file.parts[-3:])}"


def checkpoint_of_0_2(record_file: Path) -> Path:
    link = workspace_path(record_file)
    return link.with_name(f"c{link.name[1:]}")


def open_workspace(record_file: Path) -> Path:
    """Its real path. It is made if need be."""
    link = workspace_path(record_file)
    link.parent.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(link):
        with suppress(OSError):  # A disk that has no links gets a plain folder.
            link.symlink_to(secrets.token_hex(6), target_is_directory=True)
    (folder := link.resolve()).mkdir(exist_ok=True)
    if (earlier := checkpoint_of_0_2(record_file)).exists():
        earlier.replace(folder / CHECKPOINT)
    return folder


def remove_workspace(record_file: Path, only_if_empty: bool = False) -> None:
    link = workspace_path(record_file)
    if only_if_empty and any(link.glob("*")):
        return
    # A run's folder may come from someone else, with a link that leads anywhere.
    if link.resolve().parent == link.parent.resolve():
        remove_entry(link.resolve())
    remove_entry(link)
    if not only_if_empty:
        checkpoint_of_0_2(record_file).unlink(missing_ok=True)


def remove_entry(path: Path) -> None:
    """Whatever an agent left under this name, as far as it can be removed."""
    with suppress(OSError, RecursionError):
        if stat.S_ISDIR(path.lstat().st_mode):
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def entries_in(
    folder: Path, skipped: set[str] | None = None
) -> Iterator[tuple[Path, os.stat_result]]:
    """All within it, the shallowest first. No link is followed, since an agent made them."""
    folders = [folder]
    for each in folders:
        with suppress(OSError):
            for path in sorted(each.iterdir()):
                with suppress(OSError):
                    status = path.lstat()
                    if stat.S_ISDIR(status.st_mode) and path.name not in (skipped or ()):
                        folders.append(path)
                    yield path, status


def small_files(folder: Path) -> dict[str, bytes]:
    """By their paths within it, as many as the limits allow."""
    found, room = dict[str, bytes](), MAX_SMALL_BYTES
    for path, status in entries_in(folder, _MADE_BY_TOOLS):
        if len(found) == MAX_SMALL_FILES:
            break
        if stat.S_ISREG(status.st_mode) and status.st_size <= min(MAX_SMALL_FILE, room):
            with suppress(OSError):
                found[path.relative_to(folder).as_posix()] = path.read_bytes()
                room -= status.st_size
    return found
