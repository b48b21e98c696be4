"""A report as one page that needs no script and no other file."""

import json
import shlex
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path

import jinja2
from markupsafe import Markup

from physim.environments import environment_of
from physim.environments.story import QuestionStory, Spread, Story
from physim.generator.levels import ALL_LEVELS
from physim.host.files import replacing
from physim.presets import builtin_ids
from physim.runs.records.folder import TRANSCRIPT, keys_recorded, read_story
from physim.runs.records.known import make_page_known
from physim.runs.records.record import Record
from physim.runs.reports.mechanisms import count_explored, outcome_of, tested
from physim.runs.reports.summary import Row
from physim.runs.reports.tables import ReportTables, world_names
from physim.runs.suites import is_private


def write_page(
    path: Path,
    rows: list[Row],
    figures: list[str],
    report: ReportTables,
    records: Mapping[Path, Record],
    truth: bool,
) -> None:
    """Stories are read one at a time, as the page is written.

    A private salt's are withheld whole, unless `truth` is set: a good agent's forecasts, code
    and notes give its world away as surely as the truth does.
    """
    files, worlds = {id(record): file for file, record in records.items()}, world_names(rows)

    def episodes(row: Row) -> Iterator[tuple[Record, bool, Story | None, str]]:
        for record in row.records:
            file, is_shown = files.get(id(record)), truth or not is_private(record.salt_fingerprint)
            story = read_story(file) if file and is_shown else None
            yield record, is_shown, story, _viewer(file, record) if file else ""

    groups = ((row, worlds[row.edition], episodes(row)) for row in rows)
    template = _environment().get_template("report.html.j2")
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(
            template.generate(report=report, figures=map(Markup, figures), groups=groups)
        )
    make_page_known(path)


def tables_html(report: ReportTables) -> str:
    return _environment().get_template("tables.html.j2").render(report=report)


def _viewer(record_file: Path, record: Record) -> str:
    """The command that shows what the world did, if there is a transcript."""
    if not (transcript := record_file.with_suffix(TRANSCRIPT)).exists():
        return ""
    if keys_recorded(record_file):  # An earlier release named the folder by them.
        return ""
    is_built_in = record.world in builtin_ids() or record.world in ALL_LEVELS
    preset = [] if is_built_in else ["--preset", f"{record.world}.toml"]
    return shlex.join(["physim", "replay", str(transcript), *preset, "--html", "episode.html"])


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
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pretty = partial(json.dumps, indent=2, ensure_ascii=False)
    environment.filters.update(placed=_placed, axis=_axis, score="{:z.2f}".format, pretty=pretty)
    environment.filters.update(tested=tested, outcome=outcome_of, explored=count_explored)
    environment.globals.update(environment_of=environment_of)
    return environment
