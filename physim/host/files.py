"""Reading files as people save them, and writing files that are whole or absent."""

import io
import json
import logging
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from physim.errors import PhysimError

MIRROR_VARIABLE = "PHYSIM_MIRROR"
_cache_failures: list[str] = []


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, as `decode_text` gives it."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise PhysimError(f"{path}: cannot be read: {error.strerror}") from None
    if len(raw) > max_bytes:
        raise PhysimError(f"{path}: is over the limit of {max_bytes:,} bytes")
    try:
        return decode_text(raw)
    except UnicodeDecodeError as error:
        encoding = error.encoding.upper()
        raise PhysimError(f"{path}: is not {encoding} text, at byte {error.start}") from None


def decode_text(raw: bytes, errors: str = "strict") -> str:
    """UTF-8, unless a byte-order mark or zero bytes show UTF-16 or 32. Lines end in a line feed."""
    return io.TextIOWrapper(io.BytesIO(raw), json.detect_encoding(raw), errors).read()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file beside `path`, which takes its place only if the block succeeds."""
    scratch = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        if path.is_dir():
            raise PhysimError(f"{path}: is a folder, not a file")
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise PhysimError(f"{path}: cannot be written: {error.strerror or error}") from None


def cache_folder(name: str) -> Path:
    """A folder of the user's cache that nobody else can read. PHYSIM_CACHE moves the cache."""
    return _private_folder(cache_roots()[0] / name, "PHYSIM_CACHE", "the cache")


def data_folder(name: str) -> Path:
    """The same for what cannot be made again. PHYSIM_DATA moves the user's data."""
    return _private_folder(data_roots()[0] / name, "PHYSIM_DATA", "your data")


def cache_roots() -> list[Path]:
    """The cache in use, and then the default one."""
    return _roots("PHYSIM_CACHE", platformdirs.user_cache_dir("physim"))


def data_roots() -> list[Path]:
    return _roots("PHYSIM_DATA", platformdirs.user_data_dir("physim"))


def mirrored(folder: Path) -> Path:
    """The folder, or the copy of it in which a process under Landlock can make files."""
    copy = Path(os.environ.get(MIRROR_VARIABLE, ""), *folder.resolve().parts[1:])
    return copy if copy.is_absolute() and copy.resolve() == copy and copy.is_dir() else folder


def dated_name() -> str:
    """For a file or a folder that the user did not name."""
    return f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(3)}"


def _roots(variable: str, default: str) -> list[Path]:
    return [Path(os.environ.get(variable) or default).absolute(), Path(default)]


def _private_folder(folder: Path, variable: str, purpose: str) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise PhysimError(
            f"{folder}: cannot hold {purpose}: {error.strerror}. "
            f"Set {variable} to a writable folder."
        ) from None
    return folder


@contextmanager
def optional_cache() -> Iterator[None]:
    """Leaves the block if the cache is full or read-only, with a note the first time."""
    try:
        yield
    except (OSError, PhysimError) as error:
        if not _cache_failures:
            _cache_failures.append(str(error))
            logging.getLogger("physim").warning("Note: carrying on without the cache. %s", error)
