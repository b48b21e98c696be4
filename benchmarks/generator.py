"""Draws many worlds of each level, and says how varied they are and what a draw costs.

python benchmarks/generator.py                       200 seeds of G1 to G3, and 100 of G4 and G5
python benchmarks/generator.py --levels G2 --seeds 20
python benchmarks/generator.py --seeds 0             draw nothing, and summarise the file

Each draw is added to a file as it is made, so the sweep can be stopped and carried on.
"""

import json
import time
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer

from physim.engine.rules.structure import structure_of
from physim.engine.world import derive
from physim.generator.drawing import draw_level
from physim.generator.levels import LEVELS
from physim.host.console import print_table

SALT = b"physim sweep"
SEEDS = {"G1": 200, "G2": 200, "G3": 200, "G4": 100, "G5": 100}

Draw = dict[str, Any]


def draw(level: str, seed: int) -> Draw:
    began, rejections = time.process_time(), list[str]()
    preset = draw_level(LEVELS[level], derive(SALT, level, seed), rejections.append)
    seconds = time.process_time() - began
    contracts = preset.instance.contracts
    return {
        "level": level,
        "seed": seed,
        "structure": structure_of(preset.physics.plan),
        "kinds": list(preset.mechanisms),
        "predictions": len(contracts.programs) * len(contracts.questions),
        "preparations": len(contracts.preparations),
        "rejections": rejections,
        "seconds": seconds,
    }


def summary(level: str, draws: list[Draw]) -> dict[str, Any]:
    first = [each["structure"] for each in draws if each["seed"] < 100]
    kinds = Counter(kind for each in draws for kind in each["kinds"])
    kind, count = kinds.most_common(1)[0]
    return {
        "level": level,
        "seeds": len(draws),
        "structures": f"{len(set(first))} of {len(first)}",
        "kinds": len(kinds),
        "commonest": f"{kind} {count / len(draws):.0%}",
        "fewest contracts": " + ".join(
            str(min(each[key] for each in draws)) for key in ("predictions", "preparations")
        ),
        "rejected": f"{fmean(len(each['rejections']) for each in draws):.1f}",
        "seconds": f"{fmean(each['seconds'] for each in draws):.1f}",
    }


def main(
    levels: Annotated[str, typer.Option(help="With commas between.")] = ",".join(SEEDS),
    seeds: Annotated[int | None, typer.Option(help="How many of each level.")] = None,
    file: Path = Path("build/generator.jsonl"),
) -> None:
    def stored() -> list[Draw]:
        return [json.loads(line) for line in file.read_text("utf-8").splitlines()]

    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    counts = {id: SEEDS.get(id, 100) if seeds is None else seeds for id in levels.split(",")}
    done = {(each["level"], each["seed"]) for each in stored()}
    for seed in range(max(counts.values())):
        for level, count in counts.items():
            if seed < count and (level, seed) not in done:
                with file.open("a", encoding="utf-8") as lines:
                    lines.write(json.dumps(draw(level, seed)) + "\n")
    by_level = {id: [each for each in stored() if each["level"] == id] for id in counts}
    print_table([summary(level, draws) for level, draws in by_level.items() if draws])


if __name__ == "__main__":
    typer.run(main)
