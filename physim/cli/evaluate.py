"""`physim eval`, `physim report` and `physim certify`."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from physim.console import print_table, say
from physim.errors import PhysimError

SeedsOption = Annotated[str, typer.Option(help="Such as 0-9 or 3,7,20-29. With PHYSIM_SALT.")]
Workers = Annotated[
    int | None, typer.Option(min=1, max=4096, help="Episodes at once. By default, one a core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
]
# A table holds all of its records at once. Past this many, that is left to `physim report`.
_MOST_RECORDS_SHOWN = 2_000
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def evaluate(
    agent: Annotated[
        list[str],
        typer.Option(help="A built-in name, 'ladder', or your module:callable. May be repeated."),
    ],
    worlds: Annotated[
        str, typer.Option(help="Ids, tracks or preset files with commas between; all; or ca-gas.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for records. Run again to resume.")],
    seeds: SeedsOption = "0-9",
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
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Play again where the agent failed.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Run agents on many worlds and seeds. Exits with 1 if any episode failed."""
    from physim.evaluator.salt import salt_from_environment
    from physim.runs.execution.agents import choose_agents
    from physim.runs.execution.progress import run_with_progress
    from physim.runs.execution.runner import Plan
    from physim.runs.execution.selection import parse_options, parse_seeds, parse_worlds
    from physim.runs.reports import summary, tables

    if timeout is not None and not 0 < timeout <= 1e6:
        raise PhysimError("--timeout: must be above 0, and at most 1,000,000 seconds")
    options = parse_options(option or [])
    options |= {key: text for key, text in [("model", model), ("base_url", base_url)] if text}
    chosen_seeds, chosen = parse_seeds(seeds), parse_worlds(worlds, settings)
    agents = choose_agents(agent, type(chosen[0]), options, name)
    plan = Plan(agents, chosen, chosen_seeds, out, salt_from_environment(), timeout, retry_failed)
    tally = run_with_progress(plan, workers, scheduler)
    if len(plan) <= _MOST_RECORDS_SHOWN:
        tables.tabulate(summary.rows_of(plan.records())).print()
    say(f"Records are in {out}. See them with: physim report {out}")
    raise typer.Exit(0 if tally["ok"] == len(plan) else 1)


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="From physim eval.")],
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page that shows every episode.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Compare all with this one, not with the next below."),
    ] = None,
) -> None:
    """Scores with 95% intervals over seeds, and paired differences between agents."""
    from physim.runs.records.folder import read_record, record_files
    from physim.runs.reports import page, summary, tables

    records = {path: read_record(path) for path in record_files(folders)}
    rows = summary.rows_of(records.values())
    tabulated = tables.tabulate(rows, against)
    if html:
        page.write_page(html, rows, tabulated, records)
        say(f"Wrote {html}")
    if as_json:
        print(json.dumps(summary.as_json(rows), indent=2))
    else:
        tabulated.print()


def certify(
    world: Annotated[str, typer.Argument(help="A world such as D0, or a preset file.")],
    seeds: SeedsOption = "0-4",
    out: Annotated[
        Path | None, typer.Option(help="Keep the records here, to resume or report on them.")
    ] = None,
    as_json: AsJson = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Check that a world has its law and that the score rewards it. Exits with 1 if not."""
    from physim.environments.worlds import WorldEnvironment
    from physim.environments.worlds.references import LAW_CHECK
    from physim.evaluator.salt import salt_from_environment
    from physim.runs.execution.agent_call import AgentSpec
    from physim.runs.execution.agents import choose_agents
    from physim.runs.execution.progress import run_with_progress
    from physim.runs.execution.runner import Plan
    from physim.runs.execution.selection import parse_seeds
    from physim.runs.reports import summary, tables
    from physim.runs.reports.certify import checks_of, law_failures

    chosen = WorldEnvironment.of(world)
    agents = [AgentSpec(LAW_CHECK, LAW_CHECK, "check"), *choose_agents(["ladder"], type(chosen))]
    with tempfile.TemporaryDirectory(prefix="physim-certify-") as scratch:
        folder = out or Path(scratch)
        plan = Plan(agents, [chosen], parse_seeds(seeds), folder, salt_from_environment())
        run_with_progress(plan, workers, scheduler)
        records = list(plan.records())
    checks, rows, notes = checks_of(records), summary.rows_of(records), law_failures(records)
    certified = all(check.passed for check in checks)
    if as_json:
        verdict = {"world": chosen.id, "certified": certified, "law_failures": notes}
        found = {"checks": list(map(asdict, checks)), "ladder": summary.as_json(rows)}
        print(json.dumps(verdict | found, indent=2))
    else:
        tables.tabulate(rows).print()
        failed = ", ".join(check.name for check in checks if not check.passed)
        notes.append(f"Not certified: {failed}." if failed else "Certified.")
        print_table([check.cells for check in checks], *notes)
    raise typer.Exit(0 if certified else 1)
