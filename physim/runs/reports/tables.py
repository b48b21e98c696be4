"""The words and figures of a report, which the terminal and the page both show."""

from collections import Counter
from dataclasses import dataclass

from physim.console import print_table
from physim.errors import PhysimError, quoted, suggestion
from physim.runs.reports.summary import METRICS, Edition, Estimate, Row, by_edition, pairs

Cells = list[dict[str, str | int]]


@dataclass(frozen=True)
class ReportTables:
    scores: Cells
    differences: Cells
    notes: list[str]

    def print(self) -> None:
        print_table(self.scores)
        print_table(
            self.differences, "In brackets: 95% bootstrap intervals over seeds.", *self.notes
        )


def tabulate(rows: list[Row], against: str | None = None) -> ReportTables:
    agents = {row.agent for row in rows}
    if against is not None and against not in agents:
        raise PhysimError(f"--against: no agent {quoted(against)}.{suggestion(against, agents)}")
    worlds = world_names(rows)
    metrics = [metric for metric in METRICS if any(row.estimates[metric] for row in rows)]
    scores: Cells = [
        {
            "world": worlds[row.edition],
            "agent": row.agent,
            "episodes": len(row.scored),
            **{metric: shown(row.estimates[metric]) for metric in metrics},
        }
        for row in rows
    ]
    differences: Cells = [
        {
            "world": worlds[row.edition],
            "agent": row.agent,
            "minus": other.agent,
            "seeds": lead.seeds,
            "paired difference": shown(lead, "+"),
        }
        for row, other, lead in pairs(rows, against)
    ]
    notes = [f"{row.agent} on {worlds[row.edition]}: {n}" for row in rows for n in _notes(row)]
    if len(worlds) > len({edition.world for edition in worlds}):
        notes.append("Versions of a world, and salted and practice worlds, are never pooled.")
    if any(edition.practice for edition in worlds):
        notes.append("Worlds played without PHYSIM_SALT are practice: anyone can rebuild them.")
    return ReportTables(scores, differences, notes)


def shown(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return "–"
    interval = "" if estimate.low is None else f" [{estimate.low:z.2f}, {estimate.high:z.2f}]"
    return f"{estimate.mean:{sign}z.2f}{interval}"


def world_names(rows: list[Row]) -> dict[Edition, str]:
    """A world's id, with whatever tells it from other editions in the same report."""
    editions = list(by_edition(rows))
    forms = {
        "world_version": "v{}",
        "scoring_version": "scoring {}",
        "world_digest": "#{:.6}",
    }

    def name(edition: Edition) -> str:
        kin = [other for other in editions if other.world == edition.world]
        words = [edition.world]
        if edition.practice and not all(other.practice for other in kin):
            words.append("practice")
        for key, form in forms.items():
            own = getattr(edition, key)
            if any(getattr(other, key) != own for other in kin):
                words.append(form.format(own))
                kin = [other for other in kin if getattr(other, key) == own]
        return " ".join(words)

    return {edition: name(edition) for edition in editions}


def _notes(row: Row) -> list[str]:
    """All that a reader must know before trusting the row's means."""
    total, scored, notes = len(row.records), row.scored, []
    fates = {
        "agent_failed": "the agent failed in {} of {}, scored on what it had submitted",
        "infrastructure_failed": "infrastructure failed in {} of {}, left out of the means",
    }
    for status, count in row.failures.items():
        errors = Counter(record.error for record in row.records if record.status == status)
        notes.append(f"{fates[status].format(count, total)}. {errors.most_common(1)[0][0]}")
    counts = {
        "has a theory score in only {} of {} episodes.": sum(r.theory is not None for r in scored),
        "had preparations in only {} of {} episodes.": sum(
            r.preparation is not None for r in scored
        ),
    }
    notes += [text.format(n, len(scored)) for text, n in counts.items() if 0 < n < len(scored)]
    if blank := sum(r.status == "ok" and r.answered != r.questions for r in scored):
        notes.append(f"left questions unanswered in {blank} of {len(scored)} episodes.")
    if any(record.confined is False for record in scored):
        notes.append("its code was not confined.")
    return notes
