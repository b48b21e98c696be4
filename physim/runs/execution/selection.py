"""Which worlds, seeds and options a command line names."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, get_args

from physim.environments import all_environments, find_environment
from physim.environments.protocol import Environment, Json
from physim.environments.worlds import WorldEnvironment
from physim.errors import PhysimError, quoted, suggestion
from physim.evaluator.episode import MAX_BUDGET_SCALE
from physim.interface.lenient import parse_json
from physim.presets import builtin_ids, builtin_presets, level_ids, mosaic_ids
from physim.presets.loader import EXAMPLES
from physim.schema.preset import Track

MAX_SEEDS = 1_000_000
MAX_SEED = 2**53 - 1  # The largest whole number that every JSON reader keeps exactly.


@dataclass(frozen=True)
class Seeds:
    """Distinct seeds in rising order, held as ranges so that many take no more room than few."""

    ranges: tuple[range, ...]

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self.ranges)

    def __contains__(self, seed: int) -> bool:
        return any(seed in span for span in self.ranges)

    def __len__(self) -> int:
        return sum(map(len, self.ranges))


def parse_seeds(given: str | int | Iterable[int]) -> Seeds:
    """From numbers, or text such as "0-9" or "3,7,20-29". There, a range includes both ends."""
    if isinstance(given, range) and given.step == 1 and given:
        given = f"{given[0]}-{given[-1]}"
    elif isinstance(given, Iterable) and not isinstance(given, str):
        given = ",".join(map(str, islice(given, MAX_SEEDS + 1)))
    merged: list[range] = []
    for span in sorted(map(_span, str(given).split(",")), key=lambda span: span.start):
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


def parse_scales(given: str | float | Iterable[float]) -> list[float]:
    """From numbers, or text such as "0.25,0.5,1". They are distinct, and in rising order."""
    words = given.split(",") if isinstance(given, str) else given
    try:
        scales = set(map(float, words if isinstance(words, Iterable) else [words]))
    except (TypeError, ValueError, OverflowError):
        scales = set()
    if not (scales and all(0 < scale <= MAX_BUDGET_SCALE for scale in scales)):
        raise PhysimError(
            f"--budget-scale: must be numbers above 0 and at most {MAX_BUDGET_SCALE}, such as "
            f"0.25,0.5,1, not {quoted(given)}"
        )
    return sorted(scales)


def parse_worlds(
    text: str, given: str | Json | None = None, **conditions: Any
) -> list[Environment]:
    """From ids, tracks, preset files and "all", with commas between, or an environment's name.

    The conditions are settings for every world.
    """
    chosen: dict[str, Environment] = {}
    for name in filter(None, map(str.strip, text.split(","))):
        for each in _environments(name, given, conditions):
            if chosen.setdefault(each.id.lower(), each).digest != each.digest:
                raise PhysimError(f"--worlds: two different worlds have the id {each.id}")
    if not chosen:
        raise PhysimError("--worlds: names no world")
    others = [each.id for each in chosen.values() if not isinstance(each, WorldEnvironment)]
    if others and len(chosen) > 1:
        raise PhysimError(f"--worlds: agents play {others[0]} in another way, so run it by itself")
    if given is not None and not others:
        titles = (
            kind.title for kind in all_environments().values() if kind is not WorldEnvironment
        )
        raise PhysimError(
            f"--settings: are for {' or '.join(titles)}, which --worlds does not name"
        )
    return list(chosen.values())


def _environments(name: str, given: str | Json | None, conditions: Json) -> Sequence[Environment]:
    if kind := find_environment(name):
        settings = parse_json(given, "--settings") if isinstance(given, str) else given or {}
        if not isinstance(settings, dict) or settings.get("seed"):
            raise PhysimError("--settings: must be a JSON object. The seed comes from --seeds.")
        return kind.create(**settings | conditions)
    word, groups = name.lower(), ["all", "generated", "mosaic", *get_args(Track)]
    if word in ("generated", "mosaic"):
        name = ",".join(level_ids() if word == "generated" else mosaic_ids())
    elif word in groups:
        name = ",".join(each.id for each in builtin_presets() if word in ("all", each.track))
    elif word.isalpha() and len(word) > 3 and word not in EXAMPLES:
        hint = suggestion(word, [*groups, *builtin_ids(), *EXAMPLES])
        if hint:
            raise PhysimError(f"--worlds: no world or track {quoted(name)}.{hint}")
    worlds = WorldEnvironment.create(world=name, **conditions)
    if find_environment(worlds[0].id):
        raise PhysimError(f"id: {worlds[0].id} is the name of an environment")
    return worlds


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
