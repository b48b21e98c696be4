"""Progress and reports in the terminal. What came from an agent is only ever text."""

import sys
import time
from collections import Counter

from rich import box, progress
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from physim.errors import PhysimError
from physim.runs.calling import Status
from physim.runs.certify import Check
from physim.runs.records import Record
from physim.runs.runner import Plan, run
from physim.runs.tables import Table, Tables

# A table holds all of its records at once. Past this many, that is left to `physim report`.
MOST_RECORDS_SHOWN = 2_000
_FAILURES_SHOWN = 20
_LOG_SECONDS = 10


def inert(text: object) -> Text:
    """No markup, and no character that could move a terminal's cursor or change its colours."""
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text)))


def say(text: str) -> None:
    Console(stderr=True).print(inert(text), soft_wrap=True)


def run_with_progress(plan: Plan, workers: int | None, scheduler: str | None) -> Counter[Status]:
    meter = _Meter(len(plan))
    try:
        with meter.bar:
            tally = run(plan, workers, scheduler, meter.start, meter.count)
    except KeyboardInterrupt:
        say(f"Stopped at {meter.done:,} of {len(plan):,} episodes. Run it again to resume.")
        sys.exit(130)
    except PhysimError as error:
        raise PhysimError(inert(error).plain) from None
    if failed := tally["agent_failed"]:
        say(f"The agent failed in {failed:,} episodes. To play them again, add --retry-failed.")
    if lost := tally["infrastructure_failed"]:
        say(f"Infrastructure failed in {lost:,} episodes. Run the command again to retry them.")
    return tally


class _Meter:
    """A bar in a terminal, and a line now and then in a log."""

    def __init__(self, total: int) -> None:
        console = Console(stderr=True)
        self.bar = progress.Progress(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("episodes, {task.fields[failed]} failed"),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=console,
            disable=not console.is_terminal,
            speed_estimate_period=600,
        )
        self.total, self.done, self.failed = total, 0, 0
        self._task = self.bar.add_task("", total=total, failed=0)
        self._logged = time.monotonic()

    def start(self, settled: int) -> None:
        self.done = settled
        self.bar.reset(self._task, completed=settled, failed=0)
        if settled:
            self._print(f"Resuming: {settled:,} of {self.total:,} episodes are already recorded.")

    def count(self, record: Record) -> None:
        self.done += 1
        if record.status != "ok":
            self.failed += 1
            if self.failed <= _FAILURES_SHOWN:
                episode = f"{record.agent} on {record.world}, seed {record.seed}"
                self._print(f"{episode}: {record.status.replace('_', ' ')}: {record.error}")
        self.bar.update(self._task, advance=1, failed=self.failed)
        is_due = self.done == self.total or time.monotonic() > self._logged + _LOG_SECONDS
        if self.bar.disable and is_due:
            self._logged = time.monotonic()
            self._print(f"{self.done:,}/{self.total:,} episodes, {self.failed:,} failed")

    def _print(self, text: str) -> None:
        self.bar.console.print(inert(text), soft_wrap=True)


def print_tables(tables: Tables) -> None:
    _print_table(tables.scores)
    _print_table(tables.differences)
    _print_notes(["In brackets: 95% bootstrap intervals over seeds.", *tables.notes])


def print_checks(checks: list[Check], notes: list[str]) -> None:
    _print_table(
        [
            {
                "check": c.name,
                "": "pass" if c.passed else "FAIL",
                "found": c.found,
                "wanted": c.wanted,
            }
            for c in checks
        ]
    )
    failed = ", ".join(check.name for check in checks if not check.passed)
    _print_notes([*notes, f"Not certified: {failed}." if failed else "Certified."])


def _print_table(rows: Table) -> None:
    if not rows:
        return
    table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for key, value in rows[0].items():
        table.add_column(
            key, justify="right" if isinstance(value, int) else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(inert, row.values()))
    # In a file or a pipe, a row stays on one line however long it is.
    Console(width=None if sys.stdout.isatty() else 2_000).print(table)


def _print_notes(notes: list[str]) -> None:
    for note in notes:
        Console().print(inert(note), soft_wrap=True)
