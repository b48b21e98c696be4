"""What the evolving families share: a trait's statistics, and a climate of storms."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.engine.family import Clock, Family, Layout, Parameter, View
from physim.engine.symbols import Value

BINS = 5
NEUTRAL = 0.2
EXTINCT = -1.0  # The mean trait of a lattice without life.

EXPRESSION = Parameter("how much of the trait acts: at 0 it is a mere label", 0, 1, default=1)
STORMS = {
    "severity": Parameter("the share of the supply that a storm takes", 0, 1, default=0),
    "period": Parameter("ticks from one storm to the next", 10, 100_000, default=3000),
    "storminess": Parameter("the share of the time spent in storms", 0, 1, default=0.5),
    "jitter": Parameter("ticks by which their phase varies between starts", 0, 1e5, default=0),
}


def expressed(trait: Value, expression: Value) -> Value:
    """Without expression, all tissue acts alike: frugally enough to outlive a famine."""
    return expression * trait + NEUTRAL * (1 - expression)


class Stormy(Family):
    """A family with STORMS among its parameters, whose rule reads the clock `storm`."""

    def lay_out(
        self, parameters: Mapping[str, float], side: int, rng: np.random.Generator
    ) -> Layout:
        period = parameters["period"]
        width = period * parameters["storminess"]
        storm = Clock(period, width, period * rng.random(), parameters["jitter"])
        return Layout(clocks={"storm": storm})


def trait_view(alive: float) -> View:
    title = "Trait, from frugal (0) to greedy (1)"
    return View(title, ({"trait": 1},), 0, 1, "diverging", mask="tissue", mask_level=alive)


def trait_modes(trait: NDArray[Any], tissue: NDArray[Any], alive: float) -> dict[str, NDArray[Any]]:
    """The mean, spread and histogram in each frame, weighted by living tissue."""
    rows = np.array([_statistics(*frame, alive) for frame in zip(trait, tissue, strict=True)])
    bins = [f"share of tissue: trait {n / BINS:.1f} to {(n + 1) / BINS:.1f}" for n in range(BINS)]
    return dict(zip(["trait: mean", "trait: spread", *bins], rows.T, strict=True))


def _statistics(trait: NDArray[Any], tissue: NDArray[Any], alive: float) -> list[float]:
    living = np.flatnonzero(tissue > alive)
    if not len(living):
        return [EXTINCT, 0.0, *[0.0] * BINS]
    traits, weights = trait.take(living).astype(float), tissue.take(living).astype(float)
    weights /= weights.sum()
    mean = weights @ traits
    bins = (traits * BINS).astype(np.intp).clip(0, BINS - 1)
    return [mean, np.sqrt(weights @ (traits - mean) ** 2), *np.bincount(bins, weights, BINS)]
