"""Answers to prediction contracts: a mean, quantiles or samples."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

from physim.errors import quoted
from physim.interface import lenient
from physim.interface.arguments import INDEX, NUMBER, Argument, Record, ValueType, list_of
from physim.interface.lenient import Refusal

MAX_ANSWERS = 1_000
MAX_SAMPLES = 10_000
MAX_QUANTILES = 1_001
_FINEST_LEVEL = 1e-12
_FORMS = ("samples", "quantiles", "mean")


@dataclass(frozen=True)
class Answer:
    """Values at the quantile `levels`, or equally likely values if there are no levels."""

    values: list[float]
    levels: list[float] | None = None
    unused_keys: list[str] = field(default_factory=list)

    @property
    def form(self) -> str:
        return "quantiles" if self.levels else "samples" if self.values[1:] else "one certain value"

    def to_json(self) -> dict[str, Any]:
        if self.levels is None:
            return {"samples": self.values}
        return {"quantiles": dict(zip(map(repr, self.levels), self.values, strict=True))}


def check_id(chosen: int, place: str, known: Collection[int]) -> int:
    if chosen not in known:
        fix = f"Use one from {min(known)} to {max(known)}." if known else "There are none."
        raise Refusal(f"{place}: no contract of this kind has the id {quoted(chosen)}. {fix}")
    return chosen


def parse_answers(data: Any, known: Collection[int]) -> dict[int, Answer]:
    """Every answer by id. One bad answer refuses them all."""
    answers: dict[int, Answer] = {}
    for index, item in enumerate(lenient.one_or_more(data, "answers", MAX_ANSWERS)):
        place = f"answers[{index}]"
        entries = lenient.mapping(item, place)
        bounds = {key: entries.pop(key, None) for key in ("high", "low")}
        named = f"{place} (id {lenient.described(entries.get('id'))})."
        given = ANSWER.parse(entries, place, prefix=named)
        chosen = check_id(given.pop("id"), f"{place}.id", known)
        if chosen in answers:
            raise Refusal(f"{place}: id {chosen} is answered twice in this call. Send it once.")
        if not given:
            raise Refusal(
                f"{named[:-1]}: needs 'mean' (a number), 'quantiles' or 'samples', with values"
            )
        answers[chosen] = _first_form(given, bounds)
    return answers


def _first_form(forms: dict[str, Any], bounds: dict[str, Any]) -> Answer:
    """A form that holds only zeros is filler, if another holds more."""
    meant = [key for key, value in (forms | bounds).items() if not lenient.is_empty(value, True)]
    form = min(forms, key=lambda form: (form not in meant, _FORMS.index(form)))
    unused, value = [key for key in meant if key != form], forms[form]
    if form == "quantiles":
        return Answer([pair[1] for pair in value], [pair[0] for pair in value], unused)
    return Answer([value] if form == "mean" else value, None, unused)


def _quantiles(data: Any, place: str) -> list[tuple[float, float]]:
    """From pairs of level and value, or from a mapping of one to the other."""
    entries = lenient.decoded(data, place)
    pairs = list(entries.items()) if isinstance(entries, Mapping) else entries
    if not isinstance(pairs, list) or not all(_is_pair(pair) for pair in pairs):
        raise Refusal(f"{place}: must pair levels with values, as in [[0.1, -0.2], [0.9, 0.4]]")
    knots = sorted(
        (_level(level, place), lenient.number(value, f"{place}[{quoted(level)}]"))
        for level, value in lenient.one_or_more(pairs, place, MAX_QUANTILES)
    )
    for (level, value), (next_level, next_value) in pairwise(knots):
        if next_level - level < _FINEST_LEVEL:
            raise Refusal(f"{place}: the level {level:g} is given twice. Give it once.")
        if value > next_value:
            raise Refusal(
                f"{place}: the quantiles cross: {value!r} at level {level:g} is above "
                f"{next_value!r} at level {next_level:g}. Values must not fall as levels rise."
            )
    return knots


def _is_pair(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2


def _level(key: Any, place: str) -> float:
    is_percent = isinstance(key, str) and key.strip().endswith("%")
    level = lenient.number(key.strip()[:-1] if is_percent else key, f"{place} level")
    level /= 100 if is_percent else 1
    if not 0 <= level <= 1:
        raise Refusal(f"{place}: the level {quoted(key)} is outside 0 to 1. Write 90% as 0.9.")
    return level


# The schema offers pairs, since some providers refuse a mapping whose keys are free.
_QUANTILES = ValueType(list_of(ValueType(list_of(NUMBER))), _quantiles)
_SAMPLES = ValueType(list_of(NUMBER), partial(lenient.numbers, limit=MAX_SAMPLES), takes_zero=True)
ANSWER = Record(
    id=Argument(INDEX, "The contract.", required=True),
    mean=Argument(NUMBER, "A single value, which claims certainty."),
    quantiles=Argument(
        _QUANTILES, "Pairs of level and value: [[0.1, -0.2], [0.5, 0], [0.9, 0.4]]."
    ),
    samples=Argument(_SAMPLES, "Equally likely values."),
)
