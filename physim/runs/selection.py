"""Which worlds, seeds and options a command line names."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, get_args

from physim.errors import PhysimError, quoted, suggestion
from physim.presets import builtin_ids, builtin_presets, load_preset
from physim.presets.schema import Track
from physim.runs.subjects import GAS, Subject, gas_subject, world_subject

MAX_SEEDS = 1_000_000
MAX_SEED = 2**53 - 1  # The largest whole number that every JSON reader keeps exactly.


@dataclass(frozen=True)
class Seeds:
    """Distinct seeds in rising order, held as ranges so that many take no more room than few."""

    ranges: tuple[range, ...]

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self.ranges)

    def __len__(self) -> int:
        return sum(map(len, self.ranges))


def parse_seeds(text: str) -> Seeds:
    """From text such as "0-9" or "3,7,20-29". A range includes both ends."""
    merged: list[range] = []
    for span in sorted(map(_span, text.split(",")), key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(span.stop, merged[-1].stop))
        else:
            merged.append(span)
    seeds = Seeds(tuple(merged))
    if len(seeds) > MAX_SEEDS:
        raise PhysimError(f"--seeds: {len(seeds):,} seeds are over the limit of {MAX_SEEDS:,}")
    return seeds


def _span(text: str) -> range:
    found = re.fullmatch(r"\s*([0-9]{1,30})\s*(?:[-–]\s*([0-9]{1,30})\s*)?", text)
    if not found:
        raise PhysimError(f"--seeds: {quoted(text)} is not a seed or a range such as 0-9")
    first, last = int(found[1]), int(found[2] or found[1])
    if first > last:
        raise PhysimError(f"--seeds: {first}-{last} runs backward. Write {last}-{first}.")
    if last > MAX_SEED:
        raise PhysimError(f"--seeds: {last} is over the limit of 2^53 - 1")
    return range(first, last + 1)


def parse_worlds(text: str, gas_settings: str | None = None) -> list[Subject]:
    """From ids, tracks, preset files, "all" and "ca-gas", with commas between."""
    subjects: dict[str, Subject] = {}
    for name in filter(None, map(str.strip, text.split(","))):
        for subject in _subjects(name, gas_settings):
            if subjects.setdefault(subject.id.lower(), subject).digest != subject.digest:
                raise PhysimError(f"--worlds: two different worlds have the id {subject.id}")
    if not subjects:
        raise PhysimError("--worlds: names no world")
    if gas_settings is not None and GAS not in subjects:
        raise PhysimError("--settings: are for CA Gas, which --worlds does not name")
    return list(subjects.values())


def _subjects(name: str, gas_settings: str | None) -> list[Subject]:
    word, groups = name.lower().replace("_", "-"), ["all", GAS, *get_args(Track)]
    if word == GAS:
        return [gas_subject(gas_settings or "{}")]
    if word in groups:
        return [world_subject(each) for each in builtin_presets() if word in ("all", each.track)]
    if word.isalpha() and len(word) > 3 and (hint := suggestion(word, groups + builtin_ids())):
        raise PhysimError(f"--worlds: no world or track {quoted(name)}.{hint}")
    return [world_subject(load_preset(name))]


def parse_options(pairs: Iterable[str]) -> dict[str, Any]:
    """From KEY=VALUE. A value is JSON if it reads as JSON, and otherwise text."""
    options = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        key = key.strip().replace("-", "_")
        if not (equals and key.isidentifier()):
            raise PhysimError(f"--option: {quoted(pair)} is not of the form KEY=VALUE")
        if key in options:
            raise PhysimError(f"--option: {key} is given twice")
        try:
            options[key] = json.loads(text)
            json.dumps(options[key], allow_nan=False)
        except (ValueError, RecursionError):
            options[key] = text
    return options
