"""Holds the scores on the site's results page against the project's targets.

python benchmarks/ladder.py            check the stored scores
python benchmarks/ladder.py --play     first play the teaching set (hours), and store its summary

`python benchmarks/baselines.py core-1` plays and stores the generated track.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from physim.presets import builtin_presets
from physim.runs.evaluation import plan_run
from physim.runs.execution.progress import run_with_progress
from physim.runs.suites import SUITES
from site_builder.results import SUMMARY_FILE
from site_builder.results.summarise import summarise, summarise_levels, teaching_set, write_summary

CORE, CLASSIC = SUITES["core-1"], SUITES["classic-1"]
SCIENTIST_TARGETS = {"G1": 0.8, "G2": 0.6, "G3": 0.4}
THEORIST_TARGETS = {0.8: "D0 D1 C0", 0.6: "D2 D4 C4", 0.4: "B0 E0"}
Worlds = dict[str, Any]


def main(
    play: bool = False,
    out: Annotated[Path, typer.Option(help="The folder for records.")] = Path("build/classic-1"),
    scheduler: str | None = None,
) -> None:
    if play:
        plan = plan_run(CLASSIC.agents, out, suite=CLASSIC.name, salt=CLASSIC.salt)
        run_with_progress(plan, None, scheduler)
        write_summary(SUMMARY_FILE, summarise(plan.records().values(), CLASSIC.salt))
    worlds = summarise_levels(CORE.baselines()) | teaching_set(tuple(builtin_presets()))
    checks = [*shared_targets(worlds), *generated_targets(worlds), *teaching_targets(worlds)]
    misses = [line for line in checks if line]
    print("\n".join([*misses, f"{len(checks) - len(misses)} of {len(checks)} targets are met."]))
    raise typer.Exit(1 if misses else 0)


def shared_targets(worlds: Worlds) -> Iterator[str]:
    """For each target, how it is missed, or nothing."""
    check = partial(check_score, worlds)
    for world, seeds in {**CORE.seeds, **CLASSIC.seeds}.items():
        for agent in ("guess", "resting", "pooled"):
            yield check(world, agent, most=0.1)
        yield check(world, "true-distribution", 0.95)
        rows = worlds.get(world, {}).get("agents", {}).values()
        fewest = {"mean": min((row["seeds"] for row in rows), default=0)}
        yield check_mean(f"seeds of {world}", fewest, len(seeds))


def generated_targets(worlds: Worlds) -> Iterator[str]:
    check = partial(check_score, worlds)
    for level in CORE.seeds:
        yield check(level, "nudged", 0.8)
        yield check(level, "redrawn", most=0.3)
        yield check(level, "guess", most=0.2, metric="preparation")
        yield check(level, "lookup", most=0.4, metric="preparation")
        for agent in ("lookup", "theorist") if level != "G1" else ():
            yield check(level, agent, most=0.35)
    for level, least in SCIENTIST_TARGETS.items():
        yield check(level, "scientist", least)
    yield check_mean("scientist's lead on G2", worlds.get("G2", {}).get("lead"), 0.25)
    yield check("G2", "scientist", beating(worlds, "G2", "lookup"), metric="preparation")


def teaching_targets(worlds: Worlds) -> Iterator[str]:
    check = partial(check_score, worlds)
    for world in ("D4", "C4", "B2"):
        yield check(world, "lookup", most=0.35)
    yield check("D0", "lookup", 0.6)
    for least, names in THEORIST_TARGETS.items():
        for world in names.split():
            yield check(world, "theorist", least)
    for world in ("D4", "C4"):
        yield check_mean(f"theorist's lead on {world}", worlds.get(world, {}).get("lead"), 0.25)
    for world in ("D0", "D1", "D2"):
        yield check(world, "theorist", 0.6, metric="preparation")
        yield check(world, "scientist", 0.8)
    yield check("D4", "theorist", beating(worlds, "D4", "guess"), metric="preparation")


def score(worlds: Worlds, world: str, agent: str, metric: str) -> Any:
    return worlds.get(world, {}).get("agents", {}).get(agent, {}).get(metric)


def beating(worlds: Worlds, world: str, agent: str) -> float:
    """The least preparation score that is above this agent's."""
    return (score(worlds, world, agent, "preparation") or {"mean": 1})["mean"] + 0.001


def check_score(
    worlds: Worlds,
    world: str,
    agent: str,
    least: float = -1e9,
    most: float = 1e9,
    metric: str = "prediction",
) -> str:
    found = score(worlds, world, agent, metric)
    return check_mean(f"{agent}'s {metric} on {world}", found, least, most)


def check_mean(name: str, found: Any, least: float = -1e9, most: float = 1e9) -> str:
    if not found:
        return f"{name}: not run"
    wanted = f"at least {least:g}" if most == 1e9 else f"at most {most:g}"
    return "" if least <= found["mean"] <= most else f"{name}: {found['mean']}, not {wanted}"


if __name__ == "__main__":
    typer.run(main)
