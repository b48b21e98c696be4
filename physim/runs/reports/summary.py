"""Records as rows: means with intervals over seeds, and paired differences between agents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from physim.environments import environment_of
from physim.presets import builtin_presets
from physim.runs.records.record import Record

METRICS = ("prediction", "preparation", "theory", "reward")
_RESAMPLES = 2_000
Draw = tuple[str, int]
"""A salt's fingerprint and a seed, which together name one world."""


class Edition(NamedTuple):
    """Scores are pooled or compared only within one of these."""

    world: str
    world_version: int
    scoring_version: int
    world_digest: str
    practice: bool


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds, with a 95% bootstrap interval if there are several."""

    mean: float
    low: float | None
    high: float | None
    seeds: int


def estimate(values: Sequence[float]) -> Estimate | None:
    if len(values) < 2:
        return Estimate(values[0], None, None, 1) if values else None
    rng, ordered = np.random.default_rng(0), np.sort(values)
    batch = _RESAMPLES if len(values) <= 1_000 else 10
    means = [
        rng.choice(ordered, (batch, len(values))).mean(axis=1) for _ in range(_RESAMPLES // batch)
    ]
    low, high = np.quantile(means, [0.025, 0.975])
    return Estimate(fmean(values), float(low), float(high), len(values))


@dataclass(frozen=True)
class Row:
    agent: str
    edition: Edition
    records: list[Record]

    @property
    def main_metric(self) -> str:
        return environment_of(self.edition.world).scores[0]

    @cached_property
    def scored(self) -> list[Record]:
        return [record for record in self.records if record.status != "infrastructure_failed"]

    @cached_property
    def estimates(self) -> dict[str, Estimate | None]:
        return {metric: estimate(list(self.by_draw(metric).values())) for metric in METRICS}

    @property
    def failures(self) -> Counter[str]:
        return Counter(record.status for record in self.records if record.status != "ok")

    def by_draw(self, metric: str) -> dict[Draw, float]:
        """Repeats on one world are averaged first: they are not independent evidence."""
        values = defaultdict(list)
        for record in self.scored:
            if (value := getattr(record, metric)) is not None:
                values[record.salt_fingerprint or "", record.seed].append(value)
        return {draw: fmean(repeats) for draw, repeats in values.items()}

    def lead_over(self, other: "Row", metric: str | None = None) -> Estimate | None:
        """The mean difference, on the worlds that both have played."""
        ours, theirs = (row.by_draw(metric or self.main_metric) for row in (self, other))
        return estimate([value - theirs[draw] for draw, value in ours.items() if draw in theirs])

    def mean_of(self, key: str) -> float | None:
        values = [value for record in self.scored if (value := getattr(record, key)) is not None]
        return fmean(values) if values else None

    def totals(self) -> dict[str, float]:
        """The sums of the numbers that the agent returned, such as counts of tokens."""
        sums: dict[str, float] = defaultdict(int)
        for record in self.records:
            for key, value in record.details.items():
                if isinstance(value, int | float) and not isinstance(value, bool):
                    sums[key] += value
        return dict(sums)


def rows_of(records: Iterable[Record]) -> list[Row]:
    """World by world, and within one from the lowest score to the highest."""
    groups: dict[tuple[str, Edition], list[Record]] = defaultdict(list)
    for record in records:
        if record.kind != "check":
            practice = record.salt_fingerprint is None and environment_of(record.world).is_salted
            versions = record.world_version, record.scoring_version, record.world_digest
            groups[record.agent, Edition(record.world, *versions, practice)].append(record)
    places = {preset.id: place for place, preset in enumerate(builtin_presets())}

    def order(row: Row) -> tuple[int, Edition, float, str]:
        score = row.estimates[row.main_metric]
        place = places.get(row.edition.world, len(places))
        return place, row.edition, score.mean if score else -np.inf, row.agent

    return sorted((Row(*key, group) for key, group in groups.items()), key=order)


def by_edition(rows: Iterable[Row]) -> dict[Edition, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.edition].append(row)
    return dict(groups)


def pairs(rows: list[Row], against: str | None = None) -> Iterator[tuple[Row, Row, Estimate]]:
    """Each agent with the one named, or else with the next below it that shares a seed."""
    for group in by_edition(rows).values():
        for place, row in enumerate(group):
            named = [other for other in group if other.agent == against and other is not row]
            for other in group[:place][::-1] if against is None else named:
                if lead := row.lead_over(other):
                    yield row, other, lead
                    break


def as_json(rows: list[Row]) -> list[dict[str, Any]]:
    return [_row_as_json(row, group) for group in by_edition(rows).values() for row in group]


def _row_as_json(row: Row, group: list[Row]) -> dict[str, Any]:
    def present(estimates: Mapping[str, Estimate | None]) -> dict[str, Any]:
        return {key: asdict(value) for key, value in estimates.items() if value}

    return {
        "agent": row.agent,
        "world": row.edition.world,
        "episodes": len(row.scored),
        **{metric: found and found.mean for metric, found in row.estimates.items()},
        **row.edition._asdict(),
        "briefed": any(record.briefed for record in row.records),
        "agent_failures": row.failures["agent_failed"],
        "infrastructure_failures": row.failures["infrastructure_failed"],
        "coverage": row.mean_of("coverage"),
        "ticks_used": row.mean_of("ticks_used"),
        "totals": row.totals(),
        "intervals": present(row.estimates),
        "leads": present({each.agent: row.lead_over(each) for each in group if each is not row}),
    }
