"""Forecasts that only the evaluator can make, against which agents and worlds are judged."""

import numpy as np

from physim.engine.world import World
from physim.evaluator.grading import grade_answers
from physim.evaluator.report import Report
from physim.evaluator.starts import Starts
from physim.evaluator.truth import TruthCache
from physim.generator.checks import nudged_world
from physim.generator.draft import draw_constant
from physim.interface.answers import Answer
from physim.scoring import Floats

_PURPOSE = "reference"
_REDRAWS = 32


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
    near = nudged_world(world, _constants(truth_cache), world.stream("nudged"))
    return altered_world(truth_cache, near, starts=32)


def redrawn(truth_cache: TruthCache) -> Report:
    """The true form and wiring, with one sample from each of many draws of the constants.

    That is all that recall can give. A low score shows that the constants must be measured.
    """
    world, preset, samples = truth_cache.world, truth_cache.preset, []
    rng, public = world.stream("redrawn"), preset.instance.ranges if preset.instance else {}
    for number in range(_REDRAWS):
        constants = {
            name: draw_constant(public[name][0], public[name][1], rng)
            if name in public
            else preset.ranges[name].draw(rng)
            for name in _constants(truth_cache)
            if name in preset.ranges
        }
        samples.append(_samples(truth_cache, world.altered(**constants), f"redrawn {number}", 1))
    return report_on(truth_cache, np.concatenate(samples, axis=-1))


def report_on(truth_cache: TruthCache, samples: Floats) -> Report:
    """The report on samples shaped (programs, measures, any number)."""
    contract_set = truth_cache.contract_set()
    answers = [Answer(row.tolist()) for row in samples.reshape(-1, samples.shape[-1])]
    questions = grade_answers(contract_set, contract_set.seen, truth_cache.truth(), answers)
    return Report(questions, [], None, truth_cache.aims())


def _samples(truth_cache: TruthCache, world: World, purpose: str, count: int) -> Floats:
    contract_set, starts = truth_cache.contract_set(), Starts(world, truth_cache.starts.threads)
    return starts.draws(contract_set.seen.programs, contract_set.measures, purpose, count)


def _constants(truth_cache: TruthCache) -> list[str]:
    """Counts and the switches of mechanisms belong to the form, and are left alone."""
    parameters, switches = truth_cache.world.family.parameters, truth_cache.preset.mechanisms
    return [name for name, rule in parameters.items() if not rule.whole and name not in switches]
