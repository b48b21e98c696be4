"""Runs the ladder on every world, rewrites the site's summary, and holds it against the targets.

python benchmarks/ladder.py                 play what is missing (about an hour), then summarise
python benchmarks/ladder.py --no-play       summarise the records that are there
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from physim.runs.execution.agents import choose_agents
from physim.runs.execution.plan import Plan
from physim.runs.execution.progress import run_with_progress
from physim.runs.execution.selection import parse_seeds, parse_worlds
from physim.runs.records.folder import read_record, record_files
from site_builder.results import SUMMARY_FILE
from site_builder.results.summarise import summarise, write_summary

# Public, so that anyone can repeat the figures. No world or agent is tuned on these seeds.
SALT = "physim ladder"
SEEDS = {"bulk,chemistry": "2000-2009", "ecology,evolution": "2000-2004"}
THEORIST_TARGETS = {0.8: "D0 D1 C0", 0.6: "D2 D4 C4", 0.4: "B0 E0"}


def main(
    out: Annotated[Path, typer.Option(help="The folder for records.")] = Path("build/ladder"),
    play: bool = True,
    scheduler: str | None = None,
) -> None:
    for tracks, seeds in SEEDS.items() if play else ():
        worlds = parse_worlds(tracks)
        plan = Plan(
            choose_agents(["ladder"], type(worlds[0])), worlds, parse_seeds(seeds), out, SALT
        )
        run_with_progress(plan, None, scheduler)
    summary = summarise({path: read_record(path) for path in record_files([out])}, SALT)
    write_summary(SUMMARY_FILE, summary)
    misses = [line for line in targets(summary["worlds"]) if line]
    print("\n".join(misses) or "Every target is met.")
    raise typer.Exit(1 if misses else 0)


def targets(worlds: dict[str, Any]) -> Iterator[str]:
    """For each target, how it is missed, or nothing."""

    def score(world: str, agent: str, metric: str = "prediction") -> Any:
        return worlds.get(world, {}).get("agents", {}).get(agent, {}).get(metric)

    def check(name: str, found: Any, least: float = -1e9, most: float = 1e9) -> str:
        if not found:
            return f"{name}: not run"
        wanted = f"at least {least:g}" if most == 1e9 else f"at most {most:g}"
        return "" if least <= found["mean"] <= most else f"{name}: {found['mean']}, not {wanted}"

    for tracks, seeds in SEEDS.items():
        for world in (subject.id for subject in parse_worlds(tracks)):
            for agent in ("guess", "resting", "pooled"):
                yield check(f"{agent} on {world}", score(world, agent), most=0.1)
            yield check(f"true distribution on {world}", score(world, "true-distribution"), 0.95)
            rows = worlds.get(world, {}).get("agents", {}).values()
            fewest = {"mean": min((row["seeds"] for row in rows), default=0)}
            yield check(f"seeds of {world}", fewest, len(parse_seeds(seeds)))
    for world in ("D4", "C4", "B2"):
        yield check(f"lookup on {world}", score(world, "lookup"), most=0.35)
    yield check("lookup on D0", score("D0", "lookup"), 0.6)
    for least, names in THEORIST_TARGETS.items():
        for world in names.split():
            yield check(f"theorist on {world}", score(world, "theorist"), least)
    for world in ("D4", "C4"):
        yield check(f"theorist's lead on {world}", worlds.get(world, {}).get("lead"), 0.25)
    blind = (score("D4", "guess", "preparation") or {"mean": 1})["mean"]
    for world, least in {"D0": 0.6, "D1": 0.6, "D2": 0.6, "D4": blind + 0.001}.items():
        found = score(world, "theorist", "preparation")
        yield check(f"theorist's preparation on {world}", found, least)


if __name__ == "__main__":
    typer.run(main)
