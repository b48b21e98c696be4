"""A report as one page that needs no script and no other file."""

import json
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path

import jinja2
from markupsafe import Markup

from physim.environments import environment_of
from physim.environments.story import QuestionStory, Spread, Story
from physim.files import replacing
from physim.runs.records.folder import read_story
from physim.runs.records.record import Record
from physim.runs.reports.summary import Row
from physim.runs.reports.tables import ReportTables, world_names

TEMPLATES = Path(__file__).with_name("templates")


def write_page(
    path: Path, rows: list[Row], tables: ReportTables, records: Mapping[Path, Record]
) -> None:
    """Stories are read one at a time, as the page is written."""
    files, worlds = {id(record): file for file, record in records.items()}, world_names(rows)

    def episodes(row: Row) -> Iterator[tuple[Record, Story | None]]:
        return ((record, read_story(files[id(record)])) for record in row.records)

    groups = ((row, worlds[row.edition], episodes(row)) for row in rows)
    pieces = _environment().get_template("report.html.j2").generate(tables=tables, groups=groups)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(pieces)


def episode_html(story: Story, label: str) -> Markup:
    """One episode, for a page that has the styles of episode.css. `label` names its tables."""
    return Markup(_environment().get_template("episode.html.j2").render(story=story, label=label))


def _placed(spread: Spread, question: QuestionStory) -> list[float]:
    """Each quantile as a percentage of the way along an axis that all programs share."""
    low, high = _axis(question)
    return [round(4 + 92 * (value - low) / (high - low or 1), 1) for value in spread]


def _axis(question: QuestionStory) -> tuple[float, float]:
    values = [value for mark in question.marks for value in mark.truth + (mark.forecast or ())]
    return min(values), max(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pretty = partial(json.dumps, indent=2, ensure_ascii=False)
    environment.filters.update(placed=_placed, axis=_axis, score="{:z.2f}".format, pretty=pretty)
    environment.globals.update(environment_of=environment_of)
    return environment
