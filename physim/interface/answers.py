"""Answers to prediction contracts: a mean, quantiles or samples."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from physim.errors import quoted
from physim.interface import lenient
from physim.interface.lenient import Refusal

MAX_ANSWERS = 1_000
MAX_SAMPLES = 10_000
MAX_QUANTILES = 1_001
_FINEST_LEVEL = 1e-12
_FORMS = ("samples", "quantiles", "mean")
_KEYS = ("id", "mean", "quantiles", "samples", "low", "high")


@dataclass(frozen=True)
class Answer:
    """Values at the quantile `levels`, or equally likely values if there are no levels."""

    values: list[float]
    levels: list[float] | None = None
    unused_keys: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        if self.levels is None:
            return {"samples": self.values}
        return {"quantiles": dict(zip(map(repr, self.levels), self.values, strict=True))}


def parse_id(value: Any, place: str, known: Collection[int]) -> int:
    chosen = lenient.integer(value, place)
    if chosen not in known:
        fix = f"Use one from {min(known)} to {max(known)}." if known else "There are none."
        raise Refusal(f"{place}: no contract of this kind has the id {quoted(value)}. {fix}")
    return chosen


def parse_answers(data: Any, known: Collection[int]) -> dict[int, Answer]:
    """Every answer by id. One bad answer refuses them all."""
    answers: dict[int, Answer] = {}
    for index, item in enumerate(lenient.one_or_more(data, "answers", MAX_ANSWERS)):
        place = f"answers[{index}]"
        entries = lenient.record(item, place, _KEYS, required=["id"])
        chosen = parse_id(entries.pop("id"), f"{place}.id", known)
        if chosen in answers:
            raise Refusal(f"{place}: id {chosen} is answered twice in this call. Send it once.")
        answers[chosen] = _answer(entries, f"{place} (id {chosen})")
    return answers


def _answer(entries: dict[str, Any], place: str) -> Answer:
    # Strict tool calling fills every form that is not in use with null.
    given = {key: value for key, value in entries.items() if value is not None}
    form = next((form for form in _FORMS if form in given), None)
    if form is None:
        raise Refusal(f"{place}: needs 'mean' (a number), 'quantiles' or 'samples', and not null")
    for key in given.keys() & {"mean", "low", "high"}:
        given[key] = lenient.number(given[key], f"{place}.{key}")
    value, place = given.pop(form), f"{place}.{form}"
    if form == "quantiles":
        levels, values = _quantiles(value, place)
        return Answer(values, levels, sorted(given))
    items = lenient.one_or_more(value, place, MAX_SAMPLES)
    return Answer(lenient.numbers(items, place, MAX_SAMPLES), None, sorted(given))


def _quantiles(data: Any, place: str) -> tuple[list[float], list[float]]:
    entries = lenient.decoded(data, place)
    if not isinstance(entries, Mapping) or not entries:
        raise Refusal(f'{place}: must map levels to values, such as {{"0.1": -0.2, "0.9": 0.4}}')
    if len(entries) > MAX_QUANTILES:
        raise Refusal(f"{place}: the limit is {MAX_QUANTILES:,} levels", "over_limit")
    knots = sorted(
        (_level(level, place), lenient.number(value, f"{place}[{quoted(level)}]"))
        for level, value in entries.items()
    )
    for (level, value), (next_level, next_value) in pairwise(knots):
        if next_level - level < _FINEST_LEVEL:
            raise Refusal(f"{place}: the level {level:g} is given twice. Give it once.")
        if value > next_value:
            raise Refusal(
                f"{place}: the quantiles cross: {value!r} at level {level:g} is above "
                f"{next_value!r} at level {next_level:g}. Values must not fall as levels rise."
            )
    return [level for level, _ in knots], [value for _, value in knots]


def _level(key: Any, place: str) -> float:
    is_percent = isinstance(key, str) and key.strip().endswith("%")
    level = lenient.number(key.strip()[:-1] if is_percent else key, f"{place} level")
    level /= 100 if is_percent else 1
    if not 0 <= level <= 1:
        raise Refusal(f"{place}: the level {quoted(key)} is outside 0 to 1. Write 90% as 0.9.")
    return level
