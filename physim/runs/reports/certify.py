"""Whether a kind of world is fit to judge agents: the findings, from a run of the ladder."""

from dataclasses import dataclass

from physim.environments.worlds.references import LAW_CHECK, MECHANISM_OFF, TRUE_DISTRIBUTION
from physim.runs.records.record import Record
from physim.runs.reports.summary import Row, rows_of
from physim.runs.reports.tables import shown

BLIND_AGENTS = ("guess", "resting", "pooled")
MOST_REDRAWN = 0.2
LEAST_LAWFUL = 0.9
LEAST_FALL = 0.2
MOST_BLIND = 0.1
LEAST_TRUE = 0.95


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    found: str
    wanted: str

    @property
    def cells(self) -> dict[str, str | int]:
        verdict = "pass" if self.passed else "FAIL"
        return {"check": self.name, "": verdict, "found": self.found, "wanted": self.wanted}


def checks_of(records: list[Record]) -> list[Check]:
    """From the records of one kind of world, which include those of the law check."""
    laws = [r for r in records if r.agent == LAW_CHECK and r.status == "ok"]
    rows = {row.agent: row for row in rows_of(records)}
    failed = sum(record.status == "infrastructure_failed" for record in records)
    return [
        Check("episodes", not failed, f"{failed} of {len(records)} could not be played", "none"),
        _redraws(laws),
        _law(laws),
        _dependence(rows),
        *(_score(rows[name], -float("inf"), MOST_BLIND) for name in BLIND_AGENTS),
        _score(rows[TRUE_DISTRIBUTION], LEAST_TRUE, float("inf")),
    ]


def law_failures(records: list[Record]) -> list[str]:
    """What the law's experiment measured, on each seed where it went wrong."""
    notes = []
    for record in records:
        details = record.details
        if record.agent != LAW_CHECK or _is_lawful(record):
            continue
        if record.status != "ok":
            notes.append(f"Seed {record.seed}: {record.error}")
        elif details["holds"]:
            notes.append(f"Seed {record.seed}, with the mechanism off: {details['control']}")
        else:
            notes.append(f"Seed {record.seed}: {details['finding']}")
    return notes


def _is_lawful(record: Record) -> bool:
    return bool(record.details.get("holds") and not record.details["holds_in_control"])


def _redraws(laws: list[Record]) -> Check:
    redraws = sum(int(record.details["redraws"] or 0) for record in laws)
    draws = redraws + len(laws)
    passed = bool(laws) and redraws <= MOST_REDRAWN * draws
    return Check("redraws", passed, f"{redraws} of {draws} draws", f"at most {MOST_REDRAWN:.0%}")


def _law(laws: list[Record]) -> Check:
    lawful = sum(map(_is_lawful, laws))
    found = f"holds, and vanishes in the control, on {lawful} of {len(laws)} seeds"
    passed = bool(laws) and lawful >= LEAST_LAWFUL * len(laws)
    return Check("law", passed, found, f"at least {LEAST_LAWFUL:.0%}")


def _dependence(rows: dict[str, Row]) -> Check:
    fall = rows[TRUE_DISTRIBUTION].lead_over(rows[MECHANISM_OFF])
    found = f"without its mechanism, a simulator loses {shown(fall)}"
    passed = fall is not None and fall.mean >= LEAST_FALL
    return Check("contracts need the law", passed, found, f"at least {LEAST_FALL}")


def _score(row: Row, least: float, most: float) -> Check:
    score = row.estimates["prediction"]
    wanted = f"at least {least}" if most == float("inf") else f"at most {most}"
    return Check(row.agent, score is not None and least <= score.mean <= most, shown(score), wanted)
