"""The transcript of an episode: JSON lines that are only ever appended.

The first line is a header, and each later line is an entry. An entry is on disk before its
reply is sent. No line holds the salt or the truth.
"""

import base64
import contextlib
import json
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

import filelock
import numpy as np
from pydantic import BaseModel, Field

from physim.arrays import Singles
from physim.errors import PhysimError, quoted
from physim.evaluator.retries import Ticket
from physim.host.files import data_folder, dated_name, read_text
from physim.host.salt import chosen_salt, find_salt, named_salt
from physim.interface import lenient
from physim.interface.tools import TOOLS_NOT_IN_0_1, Message
from physim.interface.validation import validated

FORMAT = "physim-transcript"
VERSION = 2
_HEADER_OPENING = f'{{"format": "{FORMAT}"'
MAX_BYTES = 1_000_000_000
MAX_SERIES_VALUES = 20_000


class TranscriptInUse(PhysimError):
    """Another episode has the file open."""


class Header(BaseModel, frozen=True):
    format: Literal["physim-transcript"] = "physim-transcript"
    version: int = VERSION
    package_version: str
    scoring_version: int
    world: str
    world_version: int
    seed: int
    practice: bool
    """True if there was no salt, so that anyone could have rebuilt the world."""
    salt_fingerprint: str | None
    confined: bool
    budget: int
    budget_scale: float = 1.0
    tools_off: list[str]


class Entry(BaseModel, frozen=True):
    request: Message | None = None
    """The clean form of an accepted message."""
    refused: str | None = None
    """The beginning of a refused one."""
    reply: Message
    ticket: Ticket | None = None
    dials: str | None = None
    """What a policy did, so that it need not be run again."""
    charged: int | None = Field(default=None, ge=1)
    """The ticks that a policy saw, in an experiment that diverged and was undone."""
    seconds: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """What an analysis took of the episode's allowance."""
    result: Message | None = None
    """After `finish`, the report's summary."""


class Transcript:
    """Keeps the entries in memory, and in a file if it has one."""

    def __init__(self, header: Header, path: Path | None = None, resume: bool = False) -> None:
        self.header = header
        self.path = path
        self.entries: list[Entry] = []
        self.series_kept = MAX_SERIES_VALUES
        self._postponed: list[bytes] | None = None
        self._held = contextlib.ExitStack()
        try:
            self._file = self._held.enter_context(_open_locked(path)) if path else None
            if path and path.stat().st_size:
                self._take_over(path, resume)
            else:
                self._write(header.model_dump())
        except BaseException:
            self.close()
            raise

    def append(self, entry: Entry) -> None:
        series = entry.reply.get("series") or {}
        if sum(map(len, series.values())) > self.series_kept:
            entry = entry.model_copy(update={"reply": {**entry.reply, "series": None}})
        self._write({key: value for key, value in vars(entry).items() if value is not None})
        self.entries.append(entry)

    @contextlib.contextmanager
    def postponed(self, keep: bool) -> Iterator[None]:
        """Entries made in this block reach the file together at its end, and only if `keep`."""
        lines: list[bytes] = []
        self._postponed = lines
        try:
            yield
        finally:
            self._postponed = None
        if keep and lines:
            self._append_bytes(b"".join(lines))

    def close(self) -> None:
        self._held.close()

    def _take_over(self, path: Path, resume: bool) -> None:
        if not resume:
            raise PhysimError(f"{path}: exists already. Name another file, or resume it.")
        header, self.entries = read_transcript(path)
        check_same_episode(path, header, self.header)
        self.header = header
        assert self._file is not None
        raw = path.read_bytes()
        if not (encoding := json.detect_encoding(raw).upper()).startswith("UTF-8"):
            raise PhysimError(f"{path}: is {encoding}. Save it as UTF-8 to resume it.")
        if tail := raw[raw.rfind(b"\n") + 1 :]:
            if _is_torn(tail.decode(errors="replace")):
                self._file.truncate(len(raw) - len(tail))
            else:
                self._append_bytes(b"\n")

    def _write(self, line: Message) -> None:
        if self._file is None:
            return
        data = json.dumps(line, allow_nan=False).encode() + b"\n"
        if self._postponed is None:
            self._append_bytes(data)
        else:
            self._postponed.append(data)

    def _append_bytes(self, data: bytes) -> None:
        """All of the bytes or none, so that a full disk leaves a file that can be resumed."""
        assert self._file is not None
        size = self._file.seek(0, os.SEEK_END)
        try:
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            with contextlib.suppress(OSError):
                self._file.truncate(size)
            raise PhysimError(f"{self.path}: cannot be written: {error.strerror}") from None


def new_transcript_path() -> Path:
    return data_folder("transcripts") / f"{dated_name()}.jsonl"


@contextlib.contextmanager
def _open_locked(path: Path) -> Iterator[BinaryIO]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            raise PhysimError(f"{path}: is not a plain file")
        file = path.open("ab", buffering=0)
    except OSError as error:
        raise PhysimError(f"{path}: cannot be written: {error.strerror}") from None
    with file, _lock(file, path):
        yield file


def _lock(file: BinaryIO, path: Path) -> contextlib.AbstractContextManager[object]:
    """On the file itself or, on a disk that has no such locks, by a file beside it."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return contextlib.nullcontext()
        except BlockingIOError:
            raise TranscriptInUse(f"{path}: is in use by another episode") from None
        except OSError:
            pass
    beside = path.with_name(f".{path.name}.lock")
    try:
        return filelock.SoftFileLock(beside, thread_local=False).acquire(blocking=False)
    except filelock.Timeout:
        raise TranscriptInUse(
            f"{path}: is in use by another episode. If none is running, delete {beside.name}."
        ) from None
    except OSError as error:
        raise PhysimError(f"{beside}: cannot be written: {error.strerror}") from None


def check_same_episode(path: Path, recorded: Header, present: Header) -> None:
    if recorded.salt_fingerprint != present.salt_fingerprint:
        how = "without a salt" if recorded.practice else "with another salt"
        raise PhysimError(f"{path}: was played {how}. Name no salt, and unset PHYSIM_SALT.")
    for key in ("world", "world_version", "seed", "scoring_version", "budget"):
        was, now = getattr(recorded, key), getattr(present, key)
        if was != now:
            raise PhysimError(f"{path}: its {key} is {quoted(was)}, not {quoted(now)}")
    if had := sorted(set(present.tools_off) - set(recorded.tools_off)):
        raise PhysimError(f"{path}: was played with {', '.join(had)}, which cannot now be off")


def read_transcript(path: Path) -> tuple[Header, list[Entry]]:
    """A last line that was cut short is left out: its entry was never acknowledged."""
    *lines, tail = read_text(path, MAX_BYTES).split("\n")
    if not (lines and _is_torn(tail)):
        lines.append(tail)
    numbered = [(f"{path}: line {n}", line) for n, line in enumerate(lines, 1) if line.strip()]
    if not numbered:
        raise PhysimError(f"{path}: is empty")
    (place, line), *rest = numbered
    if _HEADER_OPENING.startswith(line[: len(_HEADER_OPENING)]) and _is_torn(line):
        lost = "" if rest else ", and holds no calls. Remove it to begin again"
        raise PhysimError(f"{path}: its header is cut short or damaged{lost}")
    first = lenient.parse_json(line, place)
    if not isinstance(first, dict) or first.get("format") != FORMAT:
        raise PhysimError(f"{path}: is not a physim transcript")
    if first.get("version") == 1:
        first["tools_off"] = TOOLS_NOT_IN_0_1
    elif first.get("version") != VERSION:
        raise PhysimError(
            f"{path}: is a transcript of version {quoted(first.get('version'))}, "
            f"and this physim reads versions up to {VERSION}"
        )
    entries = [validated(Entry, lenient.parse_json(line, place), place) for place, line in rest]
    return validated(Header, first, place), entries


def salt_for(path: Path | None, salt: str | None) -> str:
    """The salt that is named, or else that of the transcript, if it has been begun."""
    if named_salt(salt) is None and path and path.is_file() and path.stat().st_size:
        return find_salt(read_transcript(path)[0].salt_fingerprint, path)
    return chosen_salt(salt)


def _is_torn(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return True
    return False


def pack_dials(dials: Singles) -> str:
    return base64.b64encode(zlib.compress(dials.astype("<f4").tobytes())).decode()


def unpack_dials(text: str, dials: int, max_ticks: int) -> Singles:
    try:
        raw = zlib.decompressobj().decompress(base64.b64decode(text), 4 * dials * max_ticks + 1)
        return np.frombuffer(raw, "<f4").reshape(-1, dials).astype(np.float32)
    except (ValueError, zlib.error):
        raise PhysimError("dials: are damaged") from None
