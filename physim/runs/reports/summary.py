"""Records as rows: means with intervals over seeds, and paired differences between agents."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf
from statistics import fmean
from typing import Any, NamedTuple

from physim.environments import environment_of
from physim.environments.protocol import digest
from physim.generator.levels import ALL_LEVELS
from physim.interface.grouping import group_by
from physim.presets import builtin_presets
from physim.runs.records.record import Record
from physim.runs.reports.estimates import Estimate, as_dicts, estimate

METRICS = ("prediction", "preparation", "theory", "reward")
WITH_A_SHELL = "with a shell"
_LIMITS = {"preparation": (0, 1)}


class Edition(NamedTuple):
    """Scores are pooled or compared only within one of these."""

    world: str
    world_version: int
    scoring_version: int
    world_digest: str
    practice: bool
    salt_fingerprint: str
    tools_off: tuple[str, ...]
    shell: bool
    budget_scale: float

    @classmethod
    def of(cls, record: Record) -> "Edition":
        salt = record.salt_fingerprint or ""
        world = record.world, record.world_version, record.scoring_version, record.world_digest
        practice = not salt and environment_of(record.world).is_salted
        means = tuple(record.tools_off), record.shell, record.budget_scale
        return cls(*world, practice, salt, *means)

    @property
    def conditions(self) -> tuple[Any, ...]:
        """What the worlds of one headline share."""
        means = self.tools_off, self.shell, self.budget_scale
        return self.scoring_version, self.salt_fingerprint, *means

    @property
    def at_any_budget(self) -> "Edition":
        return self._replace(budget_scale=1.0)

    @property
    def salt_in_words(self) -> str:
        return f"salt {self.salt_fingerprint:.6}" if self.salt_fingerprint else "practice"

    @property
    def handicaps(self) -> list[str]:
        tools = [f"without {', '.join(self.tools_off)}"] if self.tools_off else []
        tools += [WITH_A_SHELL] * self.shell
        return tools + ([f"budget ×{self.budget_scale:g}"] if self.budget_scale != 1 else [])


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
        return [record for record in self.records if record.is_scored]

    @cached_property
    def seeds(self) -> tuple[int, ...]:
        """Those that were scored."""
        return tuple(sorted({record.seed for record in self.scored}))

    @cached_property
    def estimates(self) -> dict[str, Estimate | None]:
        found = {metric: list(self.by_seed(metric).values()) for metric in METRICS}
        return {
            metric: estimate(found[metric], _LIMITS.get(metric, (-inf, inf))) for metric in found
        }

    @property
    def failures(self) -> Counter[str]:
        return Counter(record.status for record in self.records if record.status != "ok")

    @property
    def track(self) -> str:
        """Release 0.1 did not record it."""
        built_in = (each.track for each in builtin_presets() if each.id == self.edition.world)
        return self.records[0].track or next(built_in, "other")

    @property
    def disclosure(self) -> tuple[str, str] | None:
        return environment_of(self.edition.world).disclosure(self.records[0].entry, self.track)

    @cached_property
    def told(self) -> str:
        """What the agent was told, beyond the tools."""
        briefing = "briefing" if any(record.briefed for record in self.records) else ""
        return self.disclosure[0] if self.disclosure else briefing

    def by_seed(self, metric: str, change: Callable[[float], float] = float) -> dict[int, float]:
        """Repeats on one world are averaged first: they are not independent evidence."""
        values = defaultdict(list)
        for record in self.scored:
            if (value := getattr(record, metric)) is not None:
                values[record.seed].append(change(value))
        return {seed: fmean(repeats) for seed, repeats in values.items()}

    def lead_over(self, other: "Row", metric: str | None = None) -> Estimate | None:
        """The mean difference from a row of the same edition, on the seeds that both have."""
        return estimate(self.differences(other, metric or self.main_metric))

    def differences(
        self, other: "Row", metric: str, change: Callable[[float], float] = float
    ) -> list[float]:
        """A seed is left out if it drew another world for each, as after an edit of physim."""
        ours, theirs = (row.by_seed(metric, change) for row in (self, other))
        draws = group_by(self.scored + other.scored, lambda record: record.seed)
        return [
            value - theirs[seed]
            for seed, value in ours.items()
            if seed in theirs and len({r.draw_digest for r in draws[seed]} - {None}) < 2
        ]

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
    """World by world, and among rows of the same seeds from the lowest score to the highest."""
    groups: dict[tuple[str, Edition], list[Record]] = defaultdict(list)
    for agent, record in _named([record for record in records if record.kind != "check"]):
        groups[agent, Edition.of(record)].append(record)
    known = [*(preset.id for preset in builtin_presets()), *ALL_LEVELS]
    places = {world: place for place, world in enumerate(known)}

    def order(row: Row) -> tuple[Any, ...]:
        score = row.estimates[row.main_metric]
        place = places.get(row.edition.world, len(places))
        seeds = len(row.seeds), row.seeds
        return place, row.edition, seeds, score.mean if score else -inf, row.agent

    return sorted((Row(*key, group) for key, group in groups.items()), key=order)


def _named(records: list[Record]) -> Iterator[tuple[str, Record]]:
    """Each record with its agent's name, made distinct where one name stands for several."""
    codes = defaultdict(set)
    by_name = group_by(records, lambda record: record.agent)
    # Earlier releases kept no server, so their records join the only one.
    mixed = {
        name for name, own in by_name.items() if len({r.first_server for r in own} - {None}) > 1
    }
    agents = [
        (r.agent, digest([r.entry, r.options, *[r.first_server] * (r.agent in mixed)]))
        for r in records
    ]
    for agent, record in zip(agents, records, strict=True):
        codes[agent].add(record.pooled_with or record.agent_digest)
    for found in codes.values():
        if len(found) == 2:
            found.discard(None)  # Release 0.1 kept no digest, so its records join the only one.
    uses = Counter(name for (name, _), found in codes.items() for _ in found)
    for agent, record in zip(agents, records, strict=True):
        code = record.pooled_with or record.agent_digest if len(codes[agent]) > 1 else None
        mark = f" #{digest([agent, code]):.6}" if uses[record.agent] > 1 else ""
        yield record.agent + mark, record


def by_edition(rows: Iterable[Row]) -> dict[Edition, list[Row]]:
    return group_by(rows, lambda row: row.edition)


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
    return {
        "agent": row.agent,
        "world": row.edition.world,
        "episodes": len(row.scored),
        **{metric: found and found.mean for metric, found in row.estimates.items()},
        **row.edition._asdict(),
        "briefed": any(record.briefed for record in row.records),
        "told": row.told,
        "attempts": sum(record.attempts for record in row.records),
        "agent_failures": row.failures["agent_failed"],
        "infrastructure_failures": row.failures["infrastructure_failed"],
        "refused": sum(record.is_refused for record in row.records),
        "coverage": row.mean_of("coverage"),
        "ticks_used": row.mean_of("ticks_used"),
        "totals": row.totals(),
        "intervals": as_dicts(row.estimates),
        "leads": as_dicts({each.agent: row.lead_over(each) for each in group if each is not row}),
    }
