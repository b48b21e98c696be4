"""Whether a kind of world is fit to judge agents: the findings, from a run of the ladder."""

from dataclasses import dataclass
from math import inf
from statistics import fmean

from physim.environments.worlds.references import (
    IDENTICAL_CELLS,
    INFORMED,
    LAW_CHECK,
    MECHANISM_OFF,
    RESHUFFLED,
    TRUE_DISTRIBUTION,
)
from physim.runs.records.record import Record
from physim.runs.reports.summary import Row, rows_of
from physim.runs.reports.tables import shown

BLIND_AGENTS = ("guess", "resting", "pooled")
MOST_REDRAWN = 0.2
LEAST_LAWFUL = 0.9
LEAST_FALL = 0.2
MOST_BLIND = 0.1
LEAST_TRUE = 0.95
# For a generated level.
LEAST_COST = 0.3
MOST_RECALLED = 0.3
LEAST_NUDGED = 0.8
MOST_BLIND_PREPARATION = 0.2
# For a mosaic.
LEAST_FAIR = 0.85
MOST_LOOKUP = 0.3
LEAST_EMERGENT = 0.25
# Past these, a world has a weakness.
FEWEST_SEEDS = 5
LOWEST_BLANK = -10
TRIVIAL_PREPARATION = 0.5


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
    laws, rows = _law_checks(records), {row.agent: row for row in rows_of(records)}
    failed = sum(not record.is_scored for record in records)
    if any(record.details.get("mechanisms") for record in laws):
        own = [
            _mechanisms(laws),
            _score(rows["redrawn"], most=MOST_RECALLED),
            _score(rows["nudged"], least=LEAST_NUDGED),
            _score(rows["guess"], most=MOST_BLIND_PREPARATION, metric="preparation"),
        ]
    else:
        own = [_redraws(laws), _law(laws), _dependence(rows)]
    if RESHUFFLED in rows:
        own += [
            _emergence(records),
            *(_score(rows[name], least=LEAST_FAIR) for name in (RESHUFFLED, INFORMED)),
            _score(rows["displaced"], most=MOST_BLIND),
            _score(rows["lookup"], most=MOST_LOOKUP),
        ]
    return [
        Check("episodes", not failed, f"{failed} of {len(records)} could not be played", "none"),
        *own,
        *(_score(rows[name], most=MOST_BLIND) for name in BLIND_AGENTS),
        _score(rows[TRUE_DISTRIBUTION], least=LEAST_TRUE),
    ]


def weaknesses_of(records: list[Record]) -> list[str]:
    """What fails no check, but limits what the world can show or how far the checks hold."""
    facts, found = [record.details for record in _law_checks(records)], []
    if (seeds := len({record.seed for record in records})) < FEWEST_SEEDS:
        found.append(f"Only {seeds} seed{'s' * (seeds > 1)}: check on at least {FEWEST_SEEDS}.")
    if count := sum(each.get("measures") == 1 for each in facts):
        found.append(f"It asks only one question of each program, on {count} of {seeds} seeds.")
    if count := sum(each.get("preparations") == 0 for each in facts):
        found.append(f"It has no preparation on {count} of {seeds} seeds.")
    blanks = [float(each["blank"] or 0) for each in facts if "blank" in each]
    if blanks and fmean(blanks) < LOWEST_BLANK:
        found.append(
            f"A blank scores {fmean(blanks):.0f}, so one failed episode swamps a plain mean. The "
            "programs' outcomes differ little, beside the range that an answer may take."
        )
    guessed = [r.preparation for r in records if r.entry == "guess" and r.preparation is not None]
    if guessed and fmean(guessed) >= TRIVIAL_PREPARATION:
        found.append(
            f"Its preparations are trivial: guess passes {fmean(guessed):.0%} with no experiment."
        )
    return found


def law_failures(records: list[Record]) -> list[str]:
    """What the law's experiment measured, on each seed where it went wrong."""
    notes = []
    for record in records:
        details = record.details
        if record.agent != LAW_CHECK or _is_lawful(record):
            continue
        if record.status != "ok":
            notes.append(f"Seed {record.seed}: {record.error}")
        elif "cost" in details:
            notes.append(f"Seed {record.seed}: its {details['weakest']} costs {_cost(record):.2f}.")
        elif details["holds"]:
            notes.append(f"Seed {record.seed}, with the mechanism off: {details['control']}")
        else:
            notes.append(f"Seed {record.seed}: {details['finding']}")
    return notes


def _law_checks(records: list[Record]) -> list[Record]:
    return [record for record in records if record.agent == LAW_CHECK and record.status == "ok"]


def _cost(record: Record) -> float:
    return float(record.details.get("cost") or 0)


def _mechanisms(laws: list[Record]) -> Check:
    least = min(map(_cost, laws))
    found = f"leaving out the weakest costs {least:.2f} on its contracts"
    return Check("mechanisms", least >= LEAST_COST, found, f"at least {LEAST_COST}")


def _emergence(records: list[Record]) -> Check:
    true = {each.seed: each.findings for each in records if each.agent == TRUE_DISTRIBUTION}
    shares = [
        fmean(
            whole["prediction"] - alike["prediction"] >= LEAST_COST
            for whole, alike in zip(true[record.seed], record.findings, strict=True)
        )
        for record in records
        if record.agent == IDENTICAL_CELLS and record.findings and true.get(record.seed)
    ]
    least = min(shares, default=0)
    found = (
        f"in each world, identical cells lose {LEAST_COST} on {least:.0%} of the regions or more"
    )
    return Check("emergence", least >= LEAST_EMERGENT, found, f"at least {LEAST_EMERGENT:.0%}")


def _is_lawful(record: Record) -> bool:
    if "cost" in record.details:
        return _cost(record) >= LEAST_COST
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


def _score(row: Row, least: float = -inf, most: float = inf, metric: str = "prediction") -> Check:
    score = row.estimates[metric]
    name = row.agent if metric == "prediction" else f"{row.agent} in {metric}"
    wanted = f"at least {least}" if most == inf else f"at most {most}"
    return Check(name, score is not None and least <= score.mean <= most, shown(score), wanted)
