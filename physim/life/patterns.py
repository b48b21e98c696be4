"""Pattern files: RLE, macrocell, plaintext and Life 1.05 and 1.06, told apart by what they hold."""

import gzip
import os
import re
import textwrap
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from physim.errors import PhysimError, quoted
from physim.host.files import decode_text, replacing
from physim.life import macrocell, rle
from physim.life.hashlife import Hashlife
from physim.life.macrocell import Quadtree
from physim.life.plane import MAX_CELLS, MAX_COORDINATE, MEMORY_MB, Integers, group, pack, unpack

MAX_FILE_BYTES = 16 * 2**20
MAX_LINES = 1_000_000

Lines = list[tuple[int, str]]  # Each with its number in the file.

_PAIR = r"([-+]?[0-9]{1,18})[\s,]+([-+]?[0-9]{1,18})"
_CONWAY = re.compile(r"b3[/_]?s(23|32)|s(23|32)[/_]?b3|(23|32)/3|life|conway(['’]?s)?(life)?")
_HEADER = re.compile(
    r"x\s*=\s*([0-9]{1,18})[\s,]+y\s*=\s*([0-9]{1,18})[\s,]*(?:rule\s*=(.*))?", re.IGNORECASE
)
_RULE_COMMENT = re.compile(r"(?:[#!]\s*rule\s*[=:]|#r\s)(.*)", re.IGNORECASE)
_POSITION = re.compile(rf"#(?:CXRLE\b.*?\bPos\s*=|[PR])\s*{_PAIR}(?:\s|$)", re.IGNORECASE)
_BLOCK = re.compile(r"#P(?![a-z])\s*([-+]?[0-9]{1,18})?[\s,]*([-+]?[0-9]{1,18})?", re.IGNORECASE)


def read_pattern(path: str | os.PathLike[str]) -> Integers:
    """The live cells of a pattern file, as rows of (x, y)."""
    with _errors_in(str(path)):
        return parse_pattern(_read_text(Path(path)))


def read_cells_or_tree(path: str | os.PathLike[str]) -> Integers | Quadtree:
    """Like `read_pattern`, but leaves a macrocell file as a tree, with any number of cells."""
    with _errors_in(str(path)):
        return _parse(_read_text(Path(path)))


def parse_pattern(text: str) -> Integers:
    """The live cells in the text of a pattern file, as rows of (x, y) in reading order."""
    pattern = _parse(text)
    if not isinstance(pattern, Quadtree):
        return pattern
    engine = _as_hashlife(pattern)
    if engine.population > MAX_CELLS:
        raise PhysimError(
            f"has {engine.population:,} live cells, and at most {MAX_CELLS:,} can be listed. "
            "Universe.load runs it without listing them."
        )
    return _in_reading_order(unpack(engine.words()))


def write_pattern(path: str | os.PathLike[str], cells: Integers | Quadtree) -> None:
    """Save rows of (x, y) as RLE, or as macrocell under a name in .mc. Add .gz to compress it."""
    if isinstance(cells, Quadtree):
        text = macrocell.encode(cells)
    elif is_macrocell_name(path):
        words = pack(np.asarray(cells, dtype=np.int64).reshape(-1, 2))
        text = macrocell.encode(_as_hashlife(words).quadtree())
    else:
        text = rle.encode(np.asarray(cells, dtype=np.int64))
    is_compressed = Path(path).suffix.lower() == ".gz"
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(
            gzip.compress(text.encode(), mtime=0) if is_compressed else text.encode()
        )


def is_macrocell_name(path: str | os.PathLike[str]) -> bool:
    return Path(path).name.lower().endswith((".mc", ".mc.gz"))


def _as_hashlife(start: Integers | Quadtree) -> Hashlife:
    try:
        return Hashlife(start, MEMORY_MB)
    except MemoryError:
        raise PhysimError(f"the pattern's tree takes over {MEMORY_MB} MB") from None


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            is_compressed = file.peek(2).startswith(b"\x1f\x8b")
            raw = (gzip.GzipFile(fileobj=file) if is_compressed else file).read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise PhysimError("is a gzip file that is damaged or cut short") from None
    except OSError as error:
        raise PhysimError(f"cannot be read: {error.strerror}") from None
    if len(raw) > MAX_FILE_BYTES:
        raise PhysimError(f"its text is over the limit of {MAX_FILE_BYTES:,} bytes")
    # Old files have names in their comments, in all manner of 8-bit encodings.
    text = decode_text(raw, errors="replace")
    if "\0" in text:
        raise PhysimError("is not text")
    return text


def _parse(text: str) -> Integers | Quadtree:
    text = text.lstrip("\ufeff").rstrip().rstrip("\x1a")
    if text.count("\n") > MAX_LINES:
        raise PhysimError(f"has over {MAX_LINES:,} lines")
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), start=1)]
    opening = next((line for _, line in lines if line), "")
    first = next((line for _, line in lines if line and line[0] not in "#!"), "")
    declared = re.match(r"#\s*life\s*1\.0([56])", opening, re.IGNORECASE)
    version = declared and declared[1]
    if not first and not version:
        raise PhysimError("holds no pattern")
    _check_rule_comments(lines)
    if opening.upper().startswith(macrocell.MARK):
        return macrocell.decode([(n, line) for n, line in lines if line and line[0] != "#"][1:])
    if version == "6" or (not version and re.fullmatch(_PAIR, first)):
        cells = _read_coordinates(lines)
    elif not version and re.search(r"^[xX]\s*=|[0-9b$!]", first):
        cells = _read_rle(lines)
    else:
        cells = _read_picture(text)
    return _in_reading_order(cells)


def _in_reading_order(cells: Integers) -> Integers:
    if np.abs(cells).max(initial=0) > MAX_COORDINATE:
        raise PhysimError(f"a run count or position is over the limit of {MAX_COORDINATE:,}")
    return np.column_stack(group(cells[:, 0], cells[:, 1])[:2])


@contextmanager
def _errors_in(place: str) -> Iterator[None]:
    try:
        yield
    except PhysimError as error:
        raise PhysimError(f"{place}: {error}") from None


def _check_rule(rule: str) -> None:
    if not _CONWAY.fullmatch("".join(rule.lower().split()).strip("\"',")):
        raise PhysimError(
            f"the rule is {quoted(rule.strip())}, but only unbounded B3/S23 is supported"
        )


def _check_rule_comments(lines: Lines) -> None:
    for number, line in lines:
        # In RLE, `#R` with two numbers is a position.
        if (rule := _RULE_COMMENT.match(line)) and not _POSITION.match(line):
            with _errors_in(f"line {number}"):
                _check_rule(rule[1])


def _read_coordinates(lines: Lines) -> Integers:
    cells, pair = [], re.compile(_PAIR)
    for number, line in lines:
        if found := pair.fullmatch(line):
            cells.append((int(found[1]), int(found[2])))
        elif line and line[0] != "#":
            raise PhysimError(f"line {number}: {quoted(line)} is not the x and y of a cell")
    return np.array(cells, dtype=np.int64).reshape(-1, 2)


def _read_picture(text: str) -> Integers:
    """Rows of dots and stars: plaintext, or Life 1.05, in which `#P x y` begins a block."""
    if sum(map(text.count, "Oo*")) > MAX_CELLS:
        raise PhysimError(f"has over {MAX_CELLS:,} live cells")
    rows: list[str] = []
    origins = []
    left = top = 0
    for number, line in enumerate(textwrap.dedent(text).splitlines(), start=1):
        if position := _POSITION.match(line.strip()) or _BLOCK.match(line.strip()):
            # As in Golly, a number that is left out stays as it was.
            left, top = int(position[1] or left), int(position[2] or top)
        elif not line.lstrip().startswith(("#", "!")) and (line or rows):
            if stray := re.search(r"[^.Oo*]", line.rstrip()):
                raise PhysimError(
                    f"line {number}: {quoted(stray[0])} is neither . (dead) nor O or * (alive)"
                )
            rows.append(line.rstrip())
            origins.append((left, top))
            top += 1
    alive = np.flatnonzero(np.frombuffer("".join(rows).encode(), dtype=np.uint8) != ord("."))
    starts = np.cumsum([0, *map(len, rows)])
    row = np.searchsorted(starts, alive, side="right") - 1
    cells = np.array(origins, dtype=np.int64).reshape(-1, 2)[row]
    cells[:, 0] += alive - starts[row]
    return cells


def _read_rle(lines: Lines) -> Integers:
    body: list[str] = []
    origin, size, closed = (0, 0), None, ""
    for number, line in lines:
        if position := _POSITION.match(line):
            origin = (int(position[1]), int(position[2]))
        elif line and line[0] != "#" and (line[0] != "!" or body or size):
            with _errors_in(f"line {number}"):
                if line[0] in "xX" and not body and not size:
                    size = _read_header(line)
                    continue
                runs, closed, _ = line.partition("!")
                rle.check_symbols(runs)
            body.append(runs)
            if closed:
                break
    cells = rle.decode("".join(body) if closed else "".join(body).rstrip("0123456789 \t"))
    # People drop the last mark by hand, but a file that falls short of its header was cut off.
    if not closed and size and size != tuple(cells.max(axis=0, initial=-1) + 1):
        raise PhysimError(
            "has no closing '!' and is not of its header's size, so the file may be cut short. "
            "If it is whole, add the '!'"
        )
    cells += origin
    return cells


def _read_header(line: str) -> tuple[int, int]:
    if not (header := _HEADER.fullmatch(line)):
        raise PhysimError(f"{quoted(line)} is not an RLE header, as in x = 3, y = 3, rule = B3/S23")
    if header[3]:
        _check_rule(header[3])
    return int(header[1]), int(header[2])
