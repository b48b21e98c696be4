"""From the records of the ladder to the small summary that the site is drawn from."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from physim.environments.worlds import WorldEnvironment
from physim.errors import PhysimError
from physim.evaluator.scoring import SCORING_VERSION
from physim.files import replacing
from physim.runs.records.folder import read_story
from physim.runs.records.record import Record
from physim.runs.reports.estimates import Estimate
from physim.runs.reports.summary import Row, by_edition, rows_of
from site_builder.results import FORMAT, VERSION

TOLD_WORLDS = ("D0", "D4", "C0", "C4", "B0", "E0")
TOLD_AGENTS = ("theorist", "lookup")
_ACTIONS_TOLD = 16


def summarise(records: Mapping[Path, Record], salt: str) -> dict[str, Any]:
    files = {id(record): path for path, record in records.items()}
    worlds = {}
    for edition, rows in by_edition(rows_of(records.values())).items():
        subject = WorldEnvironment.of(edition.world)
        if (edition.world_digest, edition.scoring_version) != (subject.digest, SCORING_VERSION):
            raise PhysimError(
                f"{edition.world}: has changed since it was played. Use a new folder."
            )
        by_agent = {row.agent: row for row in rows}
        theorist, lookup = by_agent.get("theorist"), by_agent.get("lookup")
        worlds[edition.world] = {
            "version": edition.world_version,
            "agents": {row.agent: _figures(row) for row in rows},
            "lead": _rounded(theorist.lead_over(lookup)) if theorist and lookup else None,
            "episodes": _episodes(by_agent, files) if edition.world in TOLD_WORLDS else [],
        }
    head = {"format": FORMAT, "version": VERSION, "scoring_version": SCORING_VERSION}
    return head | {"salt": salt, "worlds": worlds}


def write_summary(path: Path, summary: dict[str, Any]) -> None:
    """A line for each world, so that a diff shows which have changed."""

    def compact(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"))

    head = compact({key: value for key, value in summary.items() if key != "worlds"})
    worlds = ",\n".join(f'"{id}":{compact(world)}' for id, world in summary["worlds"].items())
    with replacing(path) as scratch:
        scratch.write_text(f'{head[:-1]},"worlds":{{\n{worlds}\n}}}}\n', encoding="utf-8")


def _figures(row: Row) -> dict[str, Any]:
    return {
        "seeds": len(row.scored),
        "failed": row.failures["agent_failed"],
        "lost": row.failures["infrastructure_failed"],
        **{key: _rounded(row.estimates[key]) for key in ("prediction", "preparation", "theory")},
    }


def _rounded(estimate: Estimate | None) -> dict[str, Any] | None:
    if estimate is None:
        return None
    return {key: value and round(value, 3) for key, value in asdict(estimate).items()}


def _episodes(rows: dict[str, Row], files: Mapping[int, Path]) -> list[dict[str, Any]]:
    """The first seed's episodes, so that none is picked for its looks."""
    told = []
    for row in (rows[agent] for agent in TOLD_AGENTS if agent in rows and rows[agent].scored):
        record = min(row.scored, key=lambda record: record.seed)
        if story := read_story(files[id(record)]):
            short = story.model_copy(update={"actions": story.actions[:_ACTIONS_TOLD]})
            keys = {"agent", "seed", "prediction", "preparation", "theory", "ticks_used"}
            told.append(
                record.model_dump(include=keys)
                | {"actions": len(story.actions), "story": short.model_dump(exclude_defaults=True)}
            )
    return told
