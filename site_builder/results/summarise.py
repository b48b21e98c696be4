"""From records to the few figures of each world that the results page shows."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from physim.environments.worlds import WorldEnvironment
from physim.errors import PhysimError
from physim.host.files import replacing
from physim.presets import Preset
from physim.runs.records.record import Record
from physim.runs.reports.estimates import Estimate
from physim.runs.reports.headline import Headline, headlines_of
from physim.runs.reports.summary import Row, by_edition, rows_of
from physim.runs.suites import SUITES
from physim.scoring import SCORING_VERSION
from site_builder.results import FORMAT, VERSION, read_summary

Figures = dict[str, Any]


def summarise(records: Iterable[Record], salt: str) -> Figures:
    """The teaching set: plain means, and the theorist's lead over the lookup."""
    worlds = _worlds(records, "theorist", _figures, Row.lead_over)
    head = {"format": FORMAT, "version": VERSION, "scoring_version": SCORING_VERSION}
    return head | {"salt": salt, "worlds": worlds}


def teaching_set(presets: tuple[Preset, ...]) -> Figures:
    """The stored summary's worlds, with any further agents whose scores their suite ships."""
    suite = SUITES["classic-1"]
    worlds: Figures = read_summary(presets)["worlds"]
    further = [
        r for r in suite.baselines() if r.agent not in worlds.get(r.world, {}).get("agents", ())
    ]
    for id, shipped in summarise(further, suite.salt)["worlds"].items():
        worlds.setdefault(id, shipped)
        worlds[id]["agents"].update(shipped["agents"])
    return worlds


def summarise_levels(records: Iterable[Record]) -> Figures:
    """The generated track, where each score is limited as in the headline."""

    def figures(row: Row) -> Figures:
        alone = Headline([row])
        return _figures(row) | {
            "prediction": _rounded(alone.score),
            "found": alone.mechanisms_found,
            "explored": alone.mechanisms_explored,
        }

    def lead(row: Row, other: Row) -> Estimate | None:
        return Headline([row]).lead_over(Headline([other]))

    return _worlds(records, "scientist", figures, lead)


def summarise_headlines(records: Iterable[Record]) -> list[Figures]:
    """Only for agents that played a whole suite: a part must not pass for it."""
    return [
        {"agent": each.agent, "score": _rounded(each.score), "iqm": each.iqm}
        | {"found": each.mechanisms_found, "preparation": each.preparation, "theory": each.theory}
        | {"horizon": each.horizon and str(each.horizon), "by_depth": each.by_depth}
        for each in headlines_of(rows_of(records))
        if each.suite
    ]


def write_summary(path: Path, summary: Figures) -> None:
    """A line for each world, so that a diff shows which have changed."""

    def compact(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"))

    head = compact({key: value for key, value in summary.items() if key != "worlds"})
    worlds = ",\n".join(f'"{id}":{compact(world)}' for id, world in summary["worlds"].items())
    with replacing(path) as scratch:
        scratch.write_text(f'{head[:-1]},"worlds":{{\n{worlds}\n}}}}\n', encoding="utf-8")


def _worlds(
    records: Iterable[Record],
    leader: str,
    figures: Callable[[Row], Figures],
    lead: Callable[[Row, Row], Estimate | None],
) -> Figures:
    worlds = {}
    for edition, rows in by_edition(rows_of(records)).items():
        present = WorldEnvironment.of(edition.world).digest, SCORING_VERSION
        if (edition.world_digest, edition.scoring_version) != present:
            raise PhysimError(f"{edition.world}: has changed since it was played. Play it again.")
        by_agent = {row.agent: row for row in rows}
        ahead, behind = by_agent.get(leader), by_agent.get("lookup")
        worlds[edition.world] = {
            "version": edition.world_version,
            "agents": {row.agent: figures(row) for row in rows},
            "lead": _rounded(lead(ahead, behind)) if ahead and behind else None,
        }
    return worlds


def _figures(row: Row) -> Figures:
    return {
        "seeds": len(row.scored),
        "failed": row.failures["agent_failed"],
        "lost": row.failures["infrastructure_failed"],
        **{key: _rounded(row.estimates[key]) for key in ("prediction", "preparation", "theory")},
    }


def _rounded(estimate: Estimate | None) -> Figures | None:
    if estimate is None:
        return None
    # With fewer digits, rounding again for the page could differ from a report in the last place.
    return {key: value and round(value, 5) for key, value in asdict(estimate).items()}
