"""The headline: one number for an agent over many worlds.

A prediction score has no floor, so one crash could undo nine good episodes. Here each is limited
to [−1, 1], then averaged over seeds, and then over worlds.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from physim.interface.grouping import group_by
from physim.runs.records.record import Record
from physim.runs.reports.estimates import Estimate, as_dicts, interquartile_mean, stratified
from physim.runs.reports.summary import Edition, Row
from physim.runs.suites import SUITES, Suite

LIMIT = 1.0


def limited(score: float) -> float:
    return max(-LIMIT, min(LIMIT, score))


@dataclass(frozen=True)
class Headline:
    """One agent's rows under one set of conditions, one for each world."""

    rows: list[Row]
    is_shipped: bool = False
    """Whether it is a suite's baseline, which was not played in this run."""

    @property
    def agent(self) -> str:
        return self.rows[0].agent

    @property
    def told(self) -> str:
        return ", ".join(sorted({row.told for row in self.rows} - {""}))

    @cached_property
    def records(self) -> list[Record]:
        return [record for row in self.rows for record in row.records]

    @cached_property
    def score(self) -> Estimate | None:
        return _over_worlds(self._scores.values())

    @property
    def iqm(self) -> float | None:
        scores = [score for seeds in self._scores.values() for score in seeds.values()]
        return interquartile_mean(scores) if scores else None

    @cached_property
    def by_track(self) -> dict[str, Estimate | None]:
        return self._split(lambda row: row.track)

    @cached_property
    def by_world(self) -> dict[str, Estimate | None]:
        return self._split(lambda row: row.edition.world)

    @property
    def preparation(self) -> float | None:
        return self._mean(lambda record: record.preparation)

    @property
    def theory(self) -> float | None:
        """Over the episodes that had one."""
        return self._mean(lambda record: record.theory and limited(record.theory))

    @property
    def mechanisms_found(self) -> float | None:
        """As a share of each world's."""
        return self._mean(
            lambda r: r.mechanisms_found / len(r.mechanisms) if r.mechanisms else None
        )

    @property
    def coverage(self) -> float | None:
        return self._mean(lambda record: record.coverage)

    @property
    def ticks_used(self) -> float | None:
        return self._mean(lambda record: record.ticks_used if record.kind == "agent" else None)

    @property
    def tokens(self) -> float | None:
        return self._mean(lambda record: record.tokens)

    @property
    def failures(self) -> int:
        return sum(record.status != "ok" for record in self.records)

    @property
    def retries(self) -> int:
        return sum(record.attempts - 1 for record in self.records)

    @cached_property
    def suite(self) -> Suite | None:
        """The suite, if these are all of its episodes and every one has a score."""
        suite = SUITES.get(self.records[0].suite or "")
        scored = {(r.world, r.seed) for r in self.records if r.is_scored}
        is_whole = suite and len(scored) == len(suite) and all(map(suite.holds, self.records))
        return suite if is_whole else None

    @cached_property
    def scope(self) -> str:
        """What it was measured on. A part of a suite never goes by the suite's name."""
        first, count = self.records[0], sum(map(len, self._scores.values()))
        if not (suite := SUITES.get(first.suite or "")):
            worlds = [row.edition.world for row in self.rows]
            return ", ".join(worlds) if len(worlds) <= 3 else f"{len(worlds)} worlds"
        name = suite.name
        if first.salt_fingerprint != suite.fingerprint:
            name = f"a private copy of {name}"
        return name if self.suite else f"{count} of the {len(suite)} episodes of {name}"

    def lead_over(self, other: "Headline") -> Estimate | None:
        """The difference in the headline, on the episodes that both have played."""
        theirs = other._scores
        differences = (
            [score - theirs[world][seed] for seed, score in seeds.items() if seed in theirs[world]]
            for world, seeds in self._scores.items()
            if world in theirs
        )
        return stratified(differences, 2 * LIMIT)

    def as_json(self, others: Iterable["Headline"]) -> dict[str, Any]:
        names = ["agent", "told", "scope", "iqm", "preparation", "theory", "mechanisms_found"]
        names += ["coverage", "ticks_used", "tokens", "failures", "retries"]
        conditions = {"salt_fingerprint", "tools_off", "budget_scale"}
        leads = [(o.agent, lead) for o in others if o is not self and (lead := self.lead_over(o))]
        return {
            **{name: getattr(self, name) for name in names},
            **self.records[0].model_dump(include=conditions),
            "suite": self.suite.name if self.suite else None,
            "shipped": self.is_shipped,
            "headline": self.score and asdict(self.score),
            "tracks": as_dicts(self.by_track),
            # Of an agent's several headlines, the one that shares most episodes is kept.
            "leads": as_dicts(dict(sorted(leads, key=lambda pair: pair[1].seeds))),
        }

    @cached_property
    def _scores(self) -> dict[Edition, dict[int, float]]:
        return {row.edition: row.by_seed("prediction", limited) for row in self.rows}

    def _split(self, name_of: Callable[[Row], str]) -> dict[str, Estimate | None]:
        return {
            name: _over_worlds(self._scores[row.edition] for row in rows)
            for name, rows in group_by(self.rows, name_of).items()
        }

    def _mean(self, figure: Callable[[Record], float | None]) -> float | None:
        worlds = ([x for x in map(figure, row.scored) if x is not None] for row in self.rows)
        means = [fmean(values) for values in worlds if values]
        return fmean(means) if means else None


def headlines_of(rows: Iterable[Row], shipped: Iterable[Row] = ()) -> list[Headline]:
    """Highest first. There is none for an agent that has two editions of one world."""
    groups: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for is_shipped, some in ((False, rows), (True, shipped)):
        for row in some:
            if row.main_metric == "prediction":
                # Under one private salt, two suites that share a world also share its row.
                for suite in dict.fromkeys(record.suite for record in row.records):
                    part = replace(row, records=[r for r in row.records if r.suite == suite])
                    groups[is_shipped, row.agent, suite, row.edition.conditions].append(part)
    found = [
        Headline(group, is_shipped)
        for (is_shipped, *_), group in groups.items()
        if len({row.edition.world for row in group}) == len(group)
    ]
    return sorted(found, key=lambda each: -each.score.mean if each.score else LIMIT + 1)


def _over_worlds(worlds: Iterable[dict[int, float]]) -> Estimate | None:
    return stratified((list(seeds.values()) for seeds in worlds), LIMIT)
