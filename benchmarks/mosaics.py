"""Draws mosaics from cold and computes their truth, and says what each costs.

python benchmarks/mosaics.py --levels M4,M8 --seeds 5
python benchmarks/mosaics.py --suite core-2            its worlds, compared with those that it ships
python benchmarks/mosaics.py --suite NAME --store      ship the worlds of a new suite

Each world has a process of its own. Run it with an empty PHYSIM_CACHE, or the truth costs nothing.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Annotated, Any

import numpy as np
import typer

import physim
from physim.engine.rules.structure import structure_of
from physim.evaluator.truth import TruthCache
from physim.generator.levels import MOSAICS
from physim.generator.mosaic.drawing import draw_mosaic
from physim.host.console import print_table
from physim.interface.grouping import group_by
from physim.presets import draw_world
from physim.presets.digests import check_released, ship
from physim.presets.drawing import level_secret
from physim.runs.suites import suite_named

SALT = "physim sweep"
BASELINE_TICKS = 2000


def measure(id: str, seed: int, salt: str, store_in: str | None) -> dict[str, Any]:
    began, clock = time.process_time(), time.perf_counter()
    secret, rejections = level_secret(MOSAICS[id], seed, salt), list[str]()
    preset = draw_mosaic(MOSAICS[id], secret, rejected=rejections.append)
    drawn = time.process_time()
    check_released(preset, seed, salt)
    if store_in:
        ship(store_in, salt, seed, preset)
    TruthCache(draw_world(preset, seed, salt), preset).prepare()
    return {
        "level": id,
        "seed": seed,
        "structure": structure_of(preset.physics.plan),
        "rejections": rejections,
        "draw": round(drawn - began, 1),
        "truth": round(time.process_time() - drawn, 1),
        "wall": round(time.perf_counter() - clock, 1),
        "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def seconds_for_a_tick_of_b0() -> float:
    world = physim.load_world("B0", 0, "")
    start, began = world.start(0), time.process_time()
    world.run(start, np.zeros((BASELINE_TICKS, world.dials), np.float32))
    return (time.process_time() - began) / BASELINE_TICKS


def summary(draws: list[dict[str, Any]], tick: float) -> dict[str, Any]:
    totals = [each["draw"] + each["truth"] for each in draws]
    return {
        "level": draws[0]["level"],
        "structures": f"{len({each['structure'] for each in draws})} of {len(draws)}",
        "rejected": f"{median(len(each['rejections']) for each in draws):.0f}",
        **{f"{key} s": f"{median(each[key] for each in draws):.1f}" for key in ("draw", "truth")},
        "most s": f"{max(totals):.0f}",
        "wall s": f"{median(each['wall'] for each in draws):.1f}",
        "thousand ticks of B0": f"{median(totals) / tick / 1000:.0f}",
        "most MB": max(each["MB"] for each in draws),
    }


def main(
    levels: Annotated[str, typer.Option(help="With commas between.")] = "M4,M8,M16,M32",
    seeds: Annotated[int, typer.Option(help="How many of each level.")] = 10,
    suite: Annotated[str | None, typer.Option(help="Draw under this suite's salt.")] = None,
    store: bool = False,
) -> None:
    salt, draws = suite_named(suite).salt if suite else SALT, []
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for id in levels.split(","):
            for seed in range(seeds):
                draws.append(
                    pool.submit(measure, id, seed, salt, suite if store else None).result()
                )
                print(draws[-1], flush=True)
    tick = seconds_for_a_tick_of_b0()
    print_table([summary(own, tick) for own in group_by(draws, lambda d: d["level"]).values()])
    print("Seconds are medians of processor time, but for the most and the wall.")


if __name__ == "__main__":
    typer.run(main)
