"""Programs: what the dials do over time, as holds, ramps and repeats."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.host import files
from physim.interface import lenient
from physim.interface.arguments import COUNT, NUMBER, Argument, Record, ValueType, list_of
from physim.interface.lenient import Refusal

MAX_SEGMENTS = 50_000
MAX_NESTING = 8
MAX_FILE_BYTES = 16_000_000

Segment = dict[str, Any]
DialRows = NDArray[np.float32]

_SHAPES = ({"t", "u"}, {"t", "u_start", "u_end"}, {"repeat", "program"})
_SETTING = ValueType(list_of(NUMBER))
_LINE = Record(
    t=Argument(COUNT, "Length in ticks, of a hold or a ramp."),
    u=Argument(_SETTING, "A hold: one value for each dial."),
    u_start=Argument(_SETTING, "A ramp: the dials on its first tick."),
    u_end=Argument(_SETTING, "A ramp: the dials on its last tick."),
)
SEGMENT = Record(
    **_LINE.arguments,
    repeat=Argument(COUNT, "A repeat: how many times to play its program."),
    program=Argument(ValueType(list_of(_LINE)), "A repeat: its segments.", alias="segments"),
)


def hold(ticks: int, dials: Iterable[float]) -> Segment:
    """Keep the dials at one setting."""
    return {"t": int(ticks), "u": [float(dial) for dial in dials]}


def ramp(ticks: int, start: Iterable[float], end: Iterable[float]) -> Segment:
    """Move the dials evenly, from `start` on the first tick to `end` on the last."""
    return {
        "t": int(ticks),
        "u_start": [float(dial) for dial in start],
        "u_end": [float(dial) for dial in end],
    }


def repeat(times: int, segments: Iterable[Segment]) -> Segment:
    """Play the segments several times over."""
    return {"repeat": int(times), "program": list(segments)}


@dataclass(frozen=True)
class _Line:
    ticks: int
    start: tuple[float, ...]
    end: tuple[float, ...]

    def fill(self, rows: DialRows) -> None:
        rows[:] = self.end
        for dial, (start, end) in enumerate(zip(self.start, self.end, strict=True)):
            if start != end and self.ticks > 1:
                rows[:, dial] = np.linspace(start, end, self.ticks)

    def to_json(self) -> Segment:
        if self.start == self.end:
            return hold(self.ticks, self.start)
        return ramp(self.ticks, self.start, self.end)


@dataclass(frozen=True)
class _Loop:
    times: int
    body: "tuple[_Line | _Loop, ...]"

    @cached_property
    def ticks(self) -> int:
        return self.times * sum(part.ticks for part in self.body)

    def fill(self, rows: DialRows) -> None:
        length = 0
        for part in self.body:
            part.fill(rows[length : length + part.ticks])
            length += part.ticks
        rows[length:].reshape(self.times - 1, length, rows.shape[1])[:] = rows[:length]

    def to_json(self) -> Segment:
        return repeat(self.times, [part.to_json() for part in self.body])


@dataclass(frozen=True)
class Program:
    """A checked program. `clipped` says that some dial was asked to leave [-1, 1]."""

    dials: int
    clipped: bool
    _root: _Loop

    @property
    def ticks(self) -> int:
        return self._root.ticks

    def expand(self) -> DialRows:
        """The setting of every dial at every tick."""
        rows = np.empty((self.ticks, self.dials), np.float32)
        self._root.fill(rows)
        return rows

    def to_json(self) -> list[Segment]:
        return [part.to_json() for part in self._root.body]


class _Parser:
    def __init__(self, dials: int) -> None:
        self.dials = dials
        self.segments = 0
        self.clipped = False

    def body(self, data: Any, place: str, depth: int) -> tuple[_Line | _Loop, ...]:
        if depth > MAX_NESTING:
            raise Refusal(f"{place}: repeats nest at most {MAX_NESTING} deep", "over_limit")
        items = lenient.one_or_more(data, place, MAX_SEGMENTS)
        self.segments += len(items)
        if self.segments > MAX_SEGMENTS:
            raise Refusal(f"{place}: a program has at most {MAX_SEGMENTS:,} segments", "over_limit")
        return tuple(self.part(item, f"{place}[{at}]", depth) for at, item in enumerate(items))

    def part(self, data: Any, place: str, depth: int) -> _Line | _Loop:
        sent = lenient.mapping(data, place)
        entries = _of_one_shape(SEGMENT.parse(sent, place), place)
        keys = self._keys_of(entries)
        for key in sorted(sent.keys() & keys - entries.keys()):  # It was left blank, but is needed.
            entries[key] = SEGMENT.arguments[key].type.parse(sent[key], f"{place}.{key}")
        lenient.record(entries, place, keys, required=keys)
        if "repeat" in keys:
            body = self.body(entries["program"], f"{place}.program", depth + 1)
            return _Loop(entries["repeat"], body)
        settings = [self.setting(entries[key], f"{place}.{key}") for key in keys[1:]]
        return _Line(entries["t"], settings[0], settings[-1])

    @staticmethod
    def _keys_of(data: Mapping[str, Any]) -> tuple[str, ...]:
        if data.keys() & {"repeat", "program"}:
            return ("repeat", "program")
        return ("t", "u_start", "u_end") if data.keys() & {"u_start", "u_end"} else ("t", "u")

    def setting(self, data: Any, place: str) -> tuple[float, ...]:
        items = lenient.decoded(data, place)
        if not isinstance(items, list) or len(items) != self.dials:
            got = len(items) if isinstance(items, list) else lenient.described(items)
            raise Refusal(f"{place}: must be a list of {self.dials} numbers, one a dial, not {got}")
        asked = lenient.numbers(items, place, self.dials)
        setting = [min(1.0, max(-1.0, dial)) for dial in asked]
        self.clipped |= setting != asked
        return tuple(setting)


def _of_one_shape(given: Segment, place: str) -> Segment:
    """A segment without the keys of other shapes, where those only hold zeros or say the same."""
    if given.keys() in _SHAPES:
        return given
    meant = {key for key, value in given.items() if not lenient.is_empty(value, or_zero=True)}
    meant -= {key for key in ("t", "repeat") if given.get(key) == 1}
    settings = {lenient.as_json(given.get(key)) for key in ("u", "u_start", "u_end")}
    if "u" in given and len(settings) == 1:
        meant -= {"u_start", "u_end"}
    fitting = [shape for shape in _SHAPES if meant <= shape]
    if not fitting:
        raise Refusal(
            f"{place}: mixes {', '.join(sorted(meant))}. A segment is a hold (t, u), a ramp "
            "(t, u_start, u_end) or a repeat (repeat, program), and only one of them."
        )
    shape = min(fitting, key=lambda shape: (bool(shape - given.keys()), len(given.keys() - shape)))
    return {key: value for key, value in given.items() if key in shape}


def parse_program(data: Any, dials: int, max_ticks: int) -> Program:
    """Check a program's plain form. Its length is found without expanding it."""
    data = lenient.decoded(data, "program")
    if isinstance(data, Mapping) and set(data) in ({"program"}, {"segments"}):
        (data,) = data.values()
    parser = _Parser(dials)
    root = _Loop(1, parser.body(data, "program", depth=0))
    check_length(root.ticks, max_ticks, "program")
    return Program(dials, parser.clipped, root)


def change_ticks(rows: NDArray[np.floating]) -> NDArray[np.intp]:
    """The first tick, and each at which some dial moves."""
    return np.flatnonzero(np.diff(rows, axis=0, prepend=np.nan).any(axis=1))


def policy_playing(rows: NDArray[np.floating]) -> str:
    """A policy that plays these settings, and then keeps the last."""
    settings = {int(tick): rows[tick].tolist() for tick in change_ticks(rows)}
    return (
        f"SETTINGS = {settings}\n\n"
        "def policy(t, y, mem):\n"
        "    mem['dials'] = SETTINGS.get(t) or mem['dials']\n"
        "    return mem['dials']\n"
    )


def check_length(ticks: int, max_ticks: int, place: str) -> None:
    if ticks > max_ticks:
        length = f"{ticks:,}" if ticks < 10**15 else "over 10^15"
        raise Refusal(
            f"{place}: takes {length} ticks, but only {max_ticks:,} are available. Shorten it.",
            "over_budget",
        )


def read_program(path: Path, dials: int, max_ticks: int) -> Program:
    """The program in a JSON file."""
    data = lenient.parse_json(files.read_text(Path(path), MAX_FILE_BYTES), str(path))
    try:
        return parse_program(data, dials, max_ticks)
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}", refusal.code) from None
