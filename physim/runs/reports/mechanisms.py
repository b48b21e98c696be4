"""Why a mechanism was missed: because it was not explored, or although it was."""

from typing import Any

from physim.runs.records.record import Record

FOUND, ONLY_EXPLORED, UNEXPLORED = "found", "explored, not found", "unexplored"


def outcome_of(finding: dict[str, Any]) -> str:
    if finding.get("found"):
        return FOUND
    if "explored" not in finding:
        return "missed"
    return ONLY_EXPLORED if finding["explored"] else UNEXPLORED


def tested(record: Record) -> list[dict[str, Any]]:
    return [finding for finding in record.findings if finding.get("found") is not None]


def count_explored(record: Record) -> int | None:
    """None where it was not judged, as for a reference."""
    verdicts = [finding.get("explored") for finding in tested(record)]
    return sum(map(bool, verdicts)) if verdicts and None not in verdicts else None
