"""Compares the reference `informed` with a real fit, which never sees the true constants.

python benchmarks/informed.py --levels M4,M8 --seeds 5

The fit has the same experiments and the same model. It begins in the middle of every public range,
and takes damped steps. Whenever it stalls, it tries other constants for each region in turn.
"""

from typing import Annotated

import numpy as np
import typer

import physim
from physim.evaluator.scores import references
from physim.evaluator.scores.informed import Observer, Posterior, Trial
from physim.evaluator.truth import TruthCache
from physim.host.console import print_table
from physim.presets import draw_world
from physim.runs.suites import suite_named

DAMPINGS = (10, 300, 10_000)
MOST_STEPS, MOST_SEARCHES, TRIES = 12, 2, 12
LEAST_PROGRESS = 0.02


def misfit(trial: Trial) -> float:
    return trial.misfit


def searched(observer: Observer, best: Trial, rng: np.random.Generator) -> Trial:
    """A clock's period has many local minima, which steps alone do not leave."""
    owners = np.array([name.rpartition(".")[0] for name in observer.ranges])
    for owner in dict.fromkeys(owners):
        for _ in range(TRIES):
            moved = best.places + (owners == owner) * rng.normal(0, 0.25, len(owners))
            best = min(best, observer.trial(moved.clip(0, 1), best.starts), key=misfit)
    return best


def fit(observer: Observer) -> Posterior:
    rng, searches = np.random.default_rng(0), MOST_SEARCHES
    best = observer.trial(np.full(len(observer.ranges), 0.5))
    for _ in range(MOST_STEPS):
        posterior, before = observer.posterior(best), best.misfit
        steps = [observer.trial(posterior.centre(damping), best.starts) for damping in DAMPINGS]
        best = min(best, *steps, key=misfit)
        best = min(best, observer.trial(best.places), key=misfit)
        if before - best.misfit < LEAST_PROGRESS:
            if not searches:
                break
            best, searches = searched(observer, best, rng), searches - 1
    return observer.posterior(best)


def compare(level: str, seed: int, salt: str) -> dict[str, str | int]:
    preset = physim.draw_preset(level, seed, salt)
    truth = TruthCache(draw_world(preset, seed, salt), preset)
    posterior = fit(observer := Observer(preset, truth.world, threads=None))
    worlds = observer.worlds(posterior, posterior.about.places, references.POSTERIOR_DRAWS)
    return {
        "level": level,
        "seed": seed,
        "informed": f"{references.informed(truth).score.prediction:.2f}",
        "fit": f"{references.pooled_over(truth, worlds).score.prediction:.2f}",
    }


def main(
    levels: Annotated[str, typer.Option(help="With commas between.")] = "M4,M8",
    seeds: Annotated[int, typer.Option(help="How many of each level of core-2.")] = 5,
) -> None:
    salt = suite_named("core-2").salt
    print_table([compare(id, seed, salt) for id in levels.split(",") for seed in range(seeds)])


if __name__ == "__main__":
    typer.run(main)
