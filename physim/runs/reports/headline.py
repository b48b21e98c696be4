"""The headline: one number for an agent over many worlds.

A prediction score has no floor, so one crash could undo nine good episodes. Here each is limited
to [−1, 1], then averaged over seeds, and then over worlds.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any

from physim.generator.levels import MOSAICS
from physim.interface.grouping import group_by
from physim.runs.records.record import Record
from physim.runs.reports.estimates import Estimate, as_dicts, interquartile_mean, stratified
from physim.runs.reports.horizon import Horizon, horizon_of
from physim.runs.reports.mechanisms import (
    ONLY_EXPLORED,
    UNEXPLORED,
    count_explored,
    outcome_of,
    tested,
)
from physim.runs.reports.summary import Edition, Row, rows_of
from physim.runs.suites import SUITES, Suite

LIMIT = 1.0
DEPTHS = ("under a dial", "one messenger away", "further")
TOKENS = ("input_tokens", "cached_tokens", "output_tokens")


def limited(score: float) -> float:
    return max(-LIMIT, min(LIMIT, score))


def tokens_of(kind: str, record: Record) -> float | None:
    count = record.details.get(kind)
    return count if isinstance(count, int | float) else None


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

    @property
    def is_scaled(self) -> bool:
        return self.rows[0].edition.budget_scale != 1

    @cached_property
    def records(self) -> list[Record]:
        return [record for row in self.rows for record in row.records]

    @cached_property
    def scored(self) -> list[Record]:
        return [record for row in self.rows for record in row.scored]

    @property
    def episodes(self) -> int:
        """How many were scored. Repeats of one count once."""
        return sum(map(len, self._scores.values()))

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

    @cached_property
    def horizon(self) -> Horizon | None:
        """There is none unless it played mosaics of several sizes."""
        by_size = defaultdict[int, list[float]](list)
        for edition, seeds in self._scores.items():
            if edition.world in MOSAICS:
                by_size[MOSAICS[edition.world].regions] += seeds.values()
        return horizon_of(by_size)

    @cached_property
    def by_depth(self) -> dict[str, float | None]:
        """On mosaics, the score on regions by the messengers between them and the dials."""

        def at(depth: int, record: Record) -> float | None:
            own = [f["prediction"] for f in record.findings if min(f.get("depth", -1), 2) == depth]
            return limited(fmean(own)) if own else None

        return {name: self._mean(partial(at, depth)) for depth, name in enumerate(DEPTHS)}

    @property
    def preparation(self) -> float | None:
        return self._mean(lambda record: record.preparation)

    @property
    def theory(self) -> float | None:
        """Over the episodes that had one."""
        return self._mean(lambda record: record.theory and limited(record.theory))

    @property
    def mechanisms_found(self) -> float | None:
        """As a share of each world's. There is none if release 0.2 judged some episode."""
        if any(record.lacks_findings for record in self.scored):
            return None
        return self._share(lambda finding: finding["found"])

    @property
    def mechanisms_explored(self) -> float | None:
        """Whether or not they were found. There is none unless every episode was judged."""
        if any(r.lacks_findings or (tested(r) and count_explored(r) is None) for r in self.scored):
            return None
        return self._share(lambda finding: finding["explored"])

    @property
    def mechanisms_missed(self) -> dict[str, float | None]:
        """The shares that were not found, by the reason."""

        def share(outcome: str) -> float | None:
            return self._share(lambda finding: outcome_of(finding) == outcome)

        is_judged = self.mechanisms_explored is not None
        return {why: share(why) if is_judged else None for why in (UNEXPLORED, ONLY_EXPLORED)}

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
    def tokens_by_kind(self) -> dict[str, float | None]:
        return {kind: self._mean(partial(tokens_of, kind)) for kind in TOKENS}

    @property
    def cost(self) -> float | None:
        """The price of an episode, if the agent reported one."""
        return self._mean(partial(tokens_of, "cost"))

    @property
    def failures(self) -> int:
        return sum(record.status != "ok" for record in self.records)

    @property
    def refused(self) -> int:
        return sum(record.is_refused for record in self.records)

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
        first, count = self.records[0], self.episodes
        if not (suite := SUITES.get(first.suite or "")):
            worlds = [row.edition.world for row in self.rows if row.scored] or ["no world"]
            return ", ".join(worlds) if len(worlds) <= 3 else f"{len(worlds)} worlds"
        name = suite.name
        if first.salt_fingerprint != suite.fingerprint:
            name = f"a private copy of {name}"
        return name if self.suite else f"{count} of the {len(suite)} episodes of {name}"

    def lead_over(self, other: "Headline") -> Estimate | None:
        """The difference in the headline, on the episodes that both have played."""
        theirs = {row.edition: row for row in other.rows}
        differences = (
            row.differences(theirs[row.edition], "prediction", limited)
            for row in self.rows
            if row.edition in theirs
        )
        return stratified(differences, 2 * LIMIT)

    def as_json(self, others: Iterable["Headline"]) -> dict[str, Any]:
        names = ["agent", "told", "scope", "episodes", "iqm", "preparation", "theory"]
        names += ["mechanisms_found", "mechanisms_explored", "coverage", "ticks_used", "tokens"]
        names += ["failures", "refused", "retries"]
        conditions = {"salt_fingerprint", "tools_off", "shell", "budget_scale"}
        leads = [(o.agent, lead) for o in others if o is not self and (lead := self.lead_over(o))]
        return {
            **{name: getattr(self, name) for name in names},
            "mechanisms_unexplored": self.mechanisms_missed[UNEXPLORED],
            "mechanisms_explored_not_found": self.mechanisms_missed[ONLY_EXPLORED],
            **self.tokens_by_kind,
            **self.records[0].model_dump(include=conditions),
            "suite": self.suite.name if self.suite else None,
            "shipped": self.is_shipped,
            "headline": self.score and asdict(self.score),
            "horizon": self.horizon and self.horizon.as_json(),
            "depths": {name: x for name, x in self.by_depth.items() if x is not None},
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

    def _share(self, test: Callable[[dict[str, Any]], bool]) -> float | None:
        return self._mean(lambda r: fmean(map(test, tested(r))) if tested(r) else None)

    def _mean(self, figure: Callable[[Record], float | None]) -> float | None:
        worlds = ([x for x in map(figure, row.scored) if x is not None] for row in self.rows)
        means = [fmean(values) for values in worlds if values]
        return fmean(means) if means else None


def headlines_of(rows: Iterable[Row], shipped: Iterable[Record] = ()) -> list[Headline]:
    """In the order of `rankings`, with the shipped baselines on the episodes of each agent.

    There is none for an agent that has two editions of one world.
    """
    found, baselines = _grouped(rows), list(shipped)
    beside = {}
    for first, *_ in rankings(found):
        played = {_episode(record): record for record in first.scored}
        alike = (r for r in baselines if (own := played.get(_episode(r))) and own.has_draw_of(r))
        for each in _grouped(rows_of(alike), is_shipped=True):
            beside[each.agent, frozenset(map(_episode, each.scored))] = each
    return [each for ranking in rankings([*found, *beside.values()]) for each in ranking]


def rankings(headlines: Iterable[Headline]) -> list[list[Headline]]:
    """Those that were scored on the very same episodes, highest first. The widest comes first."""
    by_score = sorted(headlines, key=lambda each: -each.score.mean if each.score else LIMIT + 1)
    known = {_episode(r): r.draw_digest for each in by_score for r in each.scored if r.draw_digest}

    def episodes(headline: Headline) -> frozenset[object]:
        drawn = ((_episode(record), record.draw_digest) for record in headline.scored)
        return frozenset((episode, digest or known.get(episode)) for episode, digest in drawn)

    return sorted(group_by(by_score, episodes).values(), key=lambda group: -group[0].episodes)


def _episode(record: Record) -> tuple[Any, ...]:
    """Tools and budgets are left out: an agent may be ranked against itself without a tool.

    A shell is not, since it makes another task.
    """
    edition = record.world, record.world_version, record.world_digest, record.scoring_version
    return *edition, record.salt_fingerprint, record.seed, record.shell


def _grouped(rows: Iterable[Row], is_shipped: bool = False) -> list[Headline]:
    groups: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in rows:
        if row.main_metric == "prediction":
            # Under one private salt, two suites that share a world also share its row.
            for suite, records in group_by(row.records, lambda record: record.suite).items():
                groups[row.agent, suite, row.edition.conditions].append(
                    replace(row, records=records)
                )
    return [
        Headline(group, is_shipped)
        for group in groups.values()
        if len({row.edition.world for row in group}) == len(group)
    ]


def _over_worlds(worlds: Iterable[dict[int, float]]) -> Estimate | None:
    return stratified((list(seeds.values()) for seeds in worlds), LIMIT)
