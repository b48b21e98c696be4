"""Plays a suite's baselines, and stores their scores in the package.

python benchmarks/baselines.py core-1                    play what is missing, then store it
python benchmarks/baselines.py core-1 --agent lookup --worlds G1,G2       only a part
python benchmarks/baselines.py core-1 --no-play          store the records that are there
python benchmarks/baselines.py quick-1 --check           play afresh, and compare with the store

Stored episodes that were not played this time are kept, unless their world has changed.
"""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from physim.environments.worlds import WorldEnvironment
from physim.runs.evaluation import plan_run
from physim.runs.execution.progress import run_with_progress
from physim.runs.reports.results import Results
from physim.runs.suites import suite_named


def main(
    name: Annotated[str, typer.Argument(help="The suite.")],
    agent: Annotated[str | None, typer.Option(help="By default, all of its baselines.")] = None,
    worlds: str | None = None,
    seeds: str | None = None,
    out: Annotated[Path, typer.Option(help="Holds a folder for each suite.")] = Path("build"),
    play: bool = True,
    check: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> None:
    suite = suite_named(name)
    choice = {"suite": suite.name, "salt": suite.salt, "worlds": worlds, "seeds": seeds}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) if check else out / suite.name
        plan = plan_run([agent] if agent else suite.agents, folder, retry_failed=True, **choice)
        if play:
            run_with_progress(plan, workers, scheduler)
        played = [record for record in plan.records().values() if record.is_scored]
    stored = {(each.agent, each.world, each.seed): each for each in suite.baselines()}
    if check:
        pairs = [(stored.get((each.agent, each.world, each.seed)), each) for each in played]
        gaps = [abs(old.prediction - new.prediction) for old, new in pairs if old]
        print(f"{len(gaps)} episodes compared. The largest difference is {max(gaps):.1e}.")
        raise typer.Exit(int(max(gaps) > 1e-6))
    stored |= {(each.agent, each.world, each.seed): each for each in played}
    digests = {id: WorldEnvironment.of(id).digest for id in suite.versions}
    suite.ship(r for r in stored.values() if suite.holds(r) and r.world_digest == digests[r.world])
    Results(suite.baselines()).tables.print()
    print(f"Wrote {suite.file}")


if __name__ == "__main__":
    typer.run(main)
