"""Compares the reference `informed` with a real fit, which never sees the true constants.

python benchmarks/informed.py --levels M4,M8 --seeds 5

The fit has the same experiments and the same model. It begins in the middle of every public range,
and takes damped steps. Between those, it searches the ranges of each layer's constants in turn.
"""

from typing import Annotated

import numpy as np
import typer

import physim
from physim.arrays import Floats
from physim.evaluator.scores import references
from physim.evaluator.scores.informed import Observer, Posterior, Trial
from physim.evaluator.truth import TruthCache
from physim.host.console import print_table
from physim.host.processors import in_threads
from physim.presets import Preset, draw_world
from physim.runs.suites import suite_named

DAMPINGS = (3, 100, 3000)
MOST_STEPS, LEAST_PROGRESS = 8, 0.02
GENERATIONS, POPULATION, PARENTS = 5, 20, 5


def misfit(trial: Trial) -> float:
    return trial.misfit


def searched(observer: Observer, best: Trial, weights: Floats, rng: np.random.Generator) -> Trial:
    """An evolution strategy, since a period or a threshold has minima that steps do not leave.

    `weights` is gauges by constants. Each constant is judged by its own gauges, or stays if it has
    none, so that one trial serves all regions of a layer.
    """

    def losses(trial: Trial) -> Floats:
        return np.asarray(np.log(trial.variances).mean(axis=(0, 1)) @ weights)

    is_free, tried = weights.any(axis=0), [best]
    drawn = rng.random((2 * POPULATION, len(is_free)))
    for _ in range(GENERATIONS):
        offspring = np.where(is_free, drawn.clip(0, 1), best.places)
        tried += in_threads(lambda places: observer.trial(places, best.starts), offspring, None)
        ranks = np.argsort([losses(trial) for trial in tried], axis=0)[:PARENTS]
        parents = np.take_along_axis(np.array([trial.places for trial in tried]), ranks, axis=0)
        drawn = parents[rng.integers(PARENTS, size=POPULATION)]
        drawn += rng.normal(size=drawn.shape) * (0.03 + 0.6 * parents.std(axis=0))
    return observer.trial(parents[0], best.starts)


def descended(observer: Observer, best: Trial, steps: int) -> Trial:
    for _ in range(steps):
        posterior, before = observer.posterior(best), best.misfit
        tried = [observer.trial(posterior.centre(damping), best.starts) for damping in DAMPINGS]
        best = observer.rematched(min(best, *tried, key=misfit))
        if before - best.misfit < LEAST_PROGRESS:
            break
    return best


def fit(observer: Observer, preset: Preset) -> Posterior:
    rng, names = np.random.default_rng(0), list(observer.ranges)
    depths = np.array([each.depth for each in preset.mechanisms.values()])
    owns = np.array([[name.startswith(f"{m}.") for name in names] for m in preset.mechanisms])
    best = descended(observer, observer.trial(np.full(len(names), 0.5)), 2)
    for depth in np.unique(depths):
        layer = observer.relevance * (depths == depth)
        if depth:  # The constants of a messenger end in its number.
            is_messenger = ~owns.any(axis=0) & [name.endswith(str(depth)) for name in names]
            best = searched(observer, best, np.outer(layer.sum(axis=1), is_messenger), rng)
        best = descended(observer, searched(observer, best, layer @ owns, rng), 2)
    return observer.posterior(descended(observer, best, MOST_STEPS))


def compare(level: str, seed: int, salt: str) -> dict[str, str | int]:
    preset = physim.draw_preset(level, seed, salt)
    truth = TruthCache(draw_world(preset, seed, salt), preset)
    posterior = fit(observer := Observer(preset, truth.world, threads=None), preset)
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
