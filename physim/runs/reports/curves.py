"""An agent's headline at each of several budgets."""

from collections.abc import Iterable
from dataclasses import replace

from physim.interface.grouping import group_by
from physim.runs.reports.headline import Headline, rankings
from physim.runs.reports.summary import Row

Curve = list[Headline]
"""From the least budget to the most, all on the same episodes."""


def curves_of(rows: Iterable[Row]) -> list[Curve]:
    """One for each agent that played several budgets, on the episodes that they all have."""
    played = (r for r in rows if r.main_metric == "prediction" and r.records[0].kind == "agent")
    groups = group_by(played, lambda row: (row.agent, row.edition.at_any_budget.conditions))
    curves = filter(None, map(_curve, groups.values()))
    return sorted(curves, key=lambda curve: -curve[-1].score.mean if curve[-1].score else 0)


def lone_points(curves: list[Curve], headlines: list[Headline]) -> list[Headline]:
    """The agents and baselines that played the episodes of some curve at one budget alone."""
    ends = [curve[-1] for curve in curves]
    names, ids = {end.agent for end in ends}, set(map(id, ends))
    others = [each for each in headlines if each.agent not in names and each.ticks_used is not None]
    beside = (group for group in rankings(ends + others) if ids & set(map(id, group)))
    return [each for group in beside for each in group if id(each) not in ids]


def _curve(rows: list[Row]) -> Curve | None:
    by_budget = group_by(rows, lambda row: row.edition.budget_scale)
    first, *others = (
        {(row.edition.at_any_budget, seed) for row in own for seed in row.seeds}
        for own in by_budget.values()
    )
    shared = first.intersection(*others)
    editions = {edition for edition, _ in shared}
    # As with headlines, two editions of one world are never pooled.
    if not (others and shared) or len({each.world for each in editions}) < len(editions):
        return None

    def part(row: Row) -> Row:
        edition = row.edition.at_any_budget
        return replace(row, records=[r for r in row.scored if (edition, r.seed) in shared])

    return [
        Headline([row for row in map(part, by_budget[scale]) if row.records])
        for scale in sorted(by_budget)
    ]
