"""Forecasts that only the evaluator can make, against which agents and worlds are judged."""

from collections.abc import Iterable

import numpy as np

from physim.arrays import Floats
from physim.contracts.constants import nudged_world, redrawn_world, reshuffled_world
from physim.engine.world import World
from physim.errors import PhysimError
from physim.evaluator.scores.grading import grade_answers
from physim.evaluator.scores.informed import Observer
from physim.evaluator.scores.report import Report
from physim.evaluator.truth import TruthCache
from physim.generator.mosaic.level import TRACK
from physim.generator.mosaic.parts import DISORDER
from physim.interface.answers import Answer

_PURPOSE = "reference"
_REDRAWS, _RESHUFFLES = 32, 8
POSTERIOR_DRAWS = 16


def one_replay(truth_cache: TruthCache) -> Report:
    """Each contract's program, played once on the true world from a start of its own."""
    return report_on(truth_cache, truth_cache.draws(_PURPOSE, 1))


def true_distribution(truth_cache: TruthCache, starts: int = 32) -> Report:
    """Samples from the true world, independent of the draws that they are scored on."""
    return report_on(truth_cache, truth_cache.draws(_PURPOSE, starts))


def altered_world(truth_cache: TruthCache, altered: World, starts: int = 8) -> Report:
    """Samples from `world.altered(...)`. A low score shows that the contracts need that law."""
    return report_on(truth_cache, _samples(truth_cache, altered, _PURPOSE, starts))


def nudged(truth_cache: TruthCache) -> Report:
    """The true world, with every constant 0.5% off. A high score shows that the world is fair."""
    world = truth_cache.world
    near = nudged_world(truth_cache.preset, world, world.stream("nudged"))
    return altered_world(truth_cache, near, starts=32)


def redrawn(truth_cache: TruthCache) -> Report:
    """The true form and wiring, with one sample from each of many draws of the constants.

    That is all that recall can give. A low score shows that the constants must be measured.
    """
    rng = truth_cache.world.stream("redrawn")
    worlds = (redrawn_world(truth_cache.preset, truth_cache.world, rng) for _ in range(_REDRAWS))
    return pooled_over(truth_cache, worlds, "redrawn")


def reshuffled(truth_cache: TruthCache) -> Report:
    """The true mosaic, with the differences between its cells drawn afresh for each sample.

    A high score shows that no detail is needed that gauges cannot see.
    """
    world = _mosaic(truth_cache, "reshuffled")
    worlds = (reshuffled_world(world, number) for number in range(_RESHUFFLES))
    return report_on(
        truth_cache, np.hstack([_samples(truth_cache, w, _PURPOSE, 2) for w in worlds])
    )


def identical_cells(truth_cache: TruthCache) -> Report:
    """The true mosaic, with all cells of a region alike. Where it loses, a law is emergent."""
    return altered_world(
        truth_cache, _mosaic(truth_cache, "identical-cells").altered(**{DISORDER: 0})
    )


def informed(truth_cache: TruthCache) -> Report:
    """The forecasts of an observer who is told the form and the layout, but no number.

    A high score shows that the budget is enough, and not that the form can be found. Its fit is
    one step from the true constants, so it is optimistic where a real fit would lose its way.
    """
    world = _mosaic(truth_cache, "informed")
    observer = Observer(truth_cache.preset, world, truth_cache.starts.threads)
    posterior = observer.posterior(observer.trial(observer.true_places()))
    return pooled_over(truth_cache, observer.worlds(posterior, posterior.centre(), POSTERIOR_DRAWS))


def pooled_over(
    truth_cache: TruthCache, worlds: Iterable[World], purpose: str = _PURPOSE
) -> Report:
    """One sample from each world, each from a start of its own."""
    samples = [_samples(truth_cache, w, f"{purpose} {n}", 1) for n, w in enumerate(worlds)]
    return report_on(truth_cache, np.hstack(samples))


def report_on(truth_cache: TruthCache, samples: Floats) -> Report:
    """The report on a row of samples for each prediction."""
    answers = [Answer(row.tolist()) for row in samples]
    questions = grade_answers(truth_cache.contract_set().predictions, truth_cache.truth(), answers)
    return Report(questions, [], None, truth_cache.controls())


def _mosaic(truth_cache: TruthCache, reference: str) -> World:
    if truth_cache.preset.track != TRACK:
        raise PhysimError(
            f"{reference}: is a reference for mosaics, and {truth_cache.world.id} is none"
        )
    return truth_cache.world


def _samples(truth_cache: TruthCache, world: World, purpose: str, count: int) -> Floats:
    ensemble = truth_cache.starts.in_world(world).of(purpose, count)
    return ensemble.draws(truth_cache.contract_set().contracts.predictions)
