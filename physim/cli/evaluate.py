"""`physim eval`, `physim report` and `physim certify`."""

import json
import shlex
import tempfile
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TextIO

import typer

from physim.cli.options import AsJson, ToolsOff, WorldName
from physim.errors import PhysimError
from physim.host.console import print_table, say

if TYPE_CHECKING:
    from physim.runs.execution.plan import Plan
    from physim.runs.records.record import Status

Workers = Annotated[
    int | None, typer.Option(min=1, max=4096, help="Episodes at once. By default, one a core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
]
# A table holds all of its records at once. Past this many, that is left to `physim report`.
_MOST_RECORDS_SHOWN = 2_000
_HOLDS_TRUTH = "It holds the truth of a private salt. Keep it from agents that will play under it."
_HOLDS_SCORES = "Of episodes under a private salt, it has the scores alone. --truth adds the rest."


def evaluate(
    out: Annotated[Path, typer.Option(help="The folder for records. Run again to resume.")],
    agent: Annotated[
        list[str] | None,
        typer.Option(help="A built-in name, 'ladder', or your module:callable. May be repeated."),
    ] = None,
    command: Annotated[
        str | None,
        typer.Option(help="An agent with a shell, run in a new folder for each episode."),
    ] = None,
    suite: Annotated[
        str | None, typer.Option(help="Fixed worlds and seeds: core-1, classic-1 or quick-1.")
    ] = None,
    worlds: Annotated[
        str | None,
        typer.Option(help="Ids, tracks or preset files with commas between; all; or ca-gas."),
    ] = None,
    seeds: Annotated[
        str | None, typer.Option(help="Such as 3,7,20-29. By default 0-9, or the suite's.")
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A keyword for the agent. May be repeated."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="Short for --option model=NAME.")] = None,
    base_url: Annotated[str | None, typer.Option(help="Short for --option base_url=URL.")] = None,
    name: Annotated[str | None, typer.Option(help="What reports call the agent.")] = None,
    settings: Annotated[
        str | None, typer.Option(metavar="JSON", help="The settings of CA Gas.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop your agent after this long.")
    ] = None,
    without: ToolsOff = None,
    budget_scale: Annotated[
        str, typer.Option(help="Multiply each world's budget. Several, as 0.25,0.5,1, play each.")
    ] = "1",
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Resume the episodes in which the agent failed.")
    ] = False,
    allow_changed: Annotated[
        bool,
        typer.Option("--allow-changed", help="Resume although the code or server has changed."),
    ] = False,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Hide no files from the agent. Reports say so.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Run agents on many worlds and seeds. Exits with 1 if any episode failed."""
    from physim.runs.evaluation import plan_run
    from physim.runs.execution.progress import run_with_progress
    from physim.runs.execution.selection import parse_options

    options = parse_options(option or [])
    options |= {key: text for key, text in [("model", model), ("base_url", base_url)] if text}
    plan = plan_run(
        agent or (),
        out,
        command=command,
        suite=suite,
        worlds=worlds,
        seeds=seeds,
        options=options,
        name=name,
        settings=settings,
        without=without or (),
        budget_scale=budget_scale,
        timeout=timeout,
        retry_failed=retry_failed,
        allow_changed=allow_changed,
        unconfined=unconfined,
    )
    show_run(plan, run_with_progress(plan, workers, scheduler))


def show_run(plan: "Plan", tally: "Counter[Status]", file: TextIO | None = None) -> NoReturn:
    from physim.runs.reports.results import Results

    if len(plan) <= _MOST_RECORDS_SHOWN:
        Results(plan.records()).tables.print(file)
    out = plan.folder
    folder = shlex.quote(f"./{out}" if str(out).startswith("-") else str(out))
    say(f"Records are in {out}. See them with: physim report {folder}")
    raise typer.Exit(0 if tally["ok"] == len(plan) else 1)


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help)


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="From physim eval.")],
    as_json: AsJson = False,
    headline: Annotated[
        bool, typer.Option("--headline", help="Print the headlines as JSON, and not the rows.")
    ] = False,
    html: Annotated[Path | None, _file("Write a page that shows every episode.")] = None,
    truth: Annotated[
        bool, typer.Option("--truth", help="With --html, show episodes of a private salt in full.")
    ] = False,
    csv: Annotated[Path | None, _file("Write a row for each episode.")] = None,
    markdown: Annotated[Path | None, _file("Write the tables as Markdown.")] = None,
    latex: Annotated[Path | None, _file("Write the tables as LaTeX.")] = None,
    figure: Annotated[Path | None, _file("Draw the headlines, as .svg, .pdf or .png.")] = None,
    curves: Annotated[Path | None, _file("Draw the headline against ticks and tokens.")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENTS", help="Show only these agents and shipped baselines."),
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT=LABEL", help="Give one another name. May be repeated."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Compare all with this one, not with the next below."),
    ] = None,
) -> None:
    """The headline and each world's scores, with 95% intervals and paired differences."""
    from physim.host.files import replacing
    from physim.runs.reports import summary
    from physim.runs.reports.choice import parse_labels
    from physim.runs.reports.figures import check_figure_path
    from physim.runs.reports.results import load_results
    from physim.runs.suites import is_private

    if truth and not html:
        raise PhysimError("--truth needs --html FILE")
    for path in filter(None, (figure, curves)):
        check_figure_path(path)
    paths = list(filter(None, (html, csv, markdown, latex, figure, curves)))
    if len({path.resolve() for path in paths}) < len(paths):
        raise PhysimError("Two of the outputs have the same name, so one would be lost.")
    for path in paths:
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise PhysimError(f"{path}: is not a plain file")
    labels = parse_labels(label or ())
    results = load_results(*folders, against=against, only=only or (), labels=labels)
    tables = results.tables
    for file, draw in (curves, results.curves), (figure, results.figure):
        if file:
            draw().save(file)
            say(f"Wrote {file}")
    if html:
        results.write_html(html, truth)
        say(f"Wrote {html}")
        if any(is_private(record.salt_fingerprint) for record in results.records):
            say(_HOLDS_TRUTH if truth else _HOLDS_SCORES)
    texts = results.to_csv, results.to_markdown, lambda: results.to_latex(Path(latex or "").stem)
    for file, text in zip((csv, markdown, latex), texts, strict=True):
        if file:
            with replacing(file) as scratch:
                scratch.write_text(text(), encoding="utf-8", newline="")
            say(f"Wrote {file}")
    if headline:
        print(json.dumps([h.as_json(results.headlines) for h in results.headlines], indent=2))
    elif as_json:
        print(json.dumps(summary.as_json(results.rows), indent=2))
    else:
        tables.print()


def certify(
    world: WorldName,
    seeds: Annotated[str, typer.Option(help="Such as 0-9 or 3,7,20-29. With PHYSIM_SALT.")] = "0-4",
    out: Annotated[
        Path | None, typer.Option(help="Keep the records here, to resume or report on them.")
    ] = None,
    as_json: AsJson = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Check that a world has its law and that the score rewards it. Exits with 1 if not."""
    from physim.environments.worlds import WorldEnvironment
    from physim.environments.worlds.references import FOR_MOSAICS, LAW_CHECK
    from physim.generator.mosaic.level import TRACK
    from physim.runs.evaluation import plan_run
    from physim.runs.execution.agent_spec import AgentSpec
    from physim.runs.execution.progress import run_with_progress
    from physim.runs.reports import summary
    from physim.runs.reports.certify import checks_of, law_failures, weaknesses_of
    from physim.runs.reports.results import Results

    chosen = WorldEnvironment.of(world)
    agents = [name for name in chosen.ladder() if name != "scientist"]  # Slow, and not judged.
    agents += FOR_MOSAICS * (chosen.preset.track == TRACK)
    with tempfile.TemporaryDirectory(prefix="physim-certify-") as scratch:
        plan = plan_run(agents, out or Path(scratch), worlds=world, seeds=seeds)
        plan = replace(plan, agents=[AgentSpec(LAW_CHECK, LAW_CHECK, "check"), *plan.agents])
        run_with_progress(plan, workers, scheduler)
        records = list(plan.records().values())
    checks, rows, notes = checks_of(records), summary.rows_of(records), law_failures(records)
    certified, weaknesses = all(check.passed for check in checks), weaknesses_of(records)
    if as_json:
        verdict = {"world": chosen.id, "certified": certified, "law_failures": notes}
        verdict["weaknesses"] = weaknesses
        found = {"checks": list(map(asdict, checks)), "ladder": summary.as_json(rows)}
        print(json.dumps(verdict | found, indent=2))
    else:
        Results(records).tables.print()
        failed = ", ".join(check.name for check in checks if not check.passed)
        passed = "Certified, with the weaknesses above." if weaknesses else "Certified."
        notes += [f"Weakness: {weakness}" for weakness in weaknesses]
        notes.append(f"Not certified: {failed}." if failed else passed)
        print_table([check.cells for check in checks], *notes)
    raise typer.Exit(0 if certified else 1)
