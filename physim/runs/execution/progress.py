"""A run, with its progress in the terminal."""

import time
from collections import Counter

from rich import progress
from rich.console import Console

from physim.errors import PhysimError
from physim.host.console import inert, say
from physim.runs.execution.plan import Plan
from physim.runs.execution.runner import run
from physim.runs.records.record import Record, Status

_FAILURES_SHOWN = 20
_LOG_SECONDS = 10


def run_with_progress(plan: Plan, workers: int | None, scheduler: str | None) -> Counter[Status]:
    shown = _Progress(len(plan))
    try:
        with shown.bar:
            tally = run(plan, workers, scheduler, shown.start, shown.count)
    except KeyboardInterrupt:
        say(f"Stopped at {shown.done:,} of {len(plan):,} episodes. Run it again to resume.")
        raise
    except PhysimError as error:
        raise PhysimError(inert(error).plain) from None
    if failed := tally["agent_failed"]:
        say(f"The agent failed in {failed:,} episodes. To resume them, add --retry-failed.")
    if lost := tally["infrastructure_failed"]:
        say(f"Infrastructure failed in {lost:,} episodes. Run the command again to retry them.")
    return tally


class _Progress:
    """A bar in a terminal, and a line now and then in a log."""

    def __init__(self, total: int) -> None:
        console = Console(stderr=True, force_jupyter=False)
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
        self._warnings: set[str] = set()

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
        # At once, so that a run that is badly set up can be stopped before it is all paid for.
        for warning in str(record.details.get("warning") or "").splitlines():
            is_new = warning not in self._warnings and warning != record.error
            if is_new and len(self._warnings) < _FAILURES_SHOWN:
                self._warnings.add(warning)
                self._print(f"{record.agent}: {warning}")
        self.bar.update(self._task, advance=1, failed=self.failed)
        is_due = self.done == self.total or time.monotonic() > self._logged + _LOG_SECONDS
        if self.bar.disable and is_due:
            self._logged = time.monotonic()
            self._print(f"{self.done:,}/{self.total:,} episodes, {self.failed:,} failed")

    def _print(self, text: str) -> None:
        self.bar.console.print(inert(text), soft_wrap=True)
