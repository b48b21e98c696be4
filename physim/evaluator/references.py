"""Forecasts that only the evaluator can make, against which agents and worlds are judged."""

from physim.engine.world import World
from physim.evaluator.grading import grade_answers
from physim.evaluator.report import Report
from physim.evaluator.scoring import Floats
from physim.evaluator.starts import Starts
from physim.evaluator.truth import TruthCache
from physim.interface.answers import Answer

_PURPOSE = "reference"


def one_replay(truth_cache: TruthCache) -> Report:
    """Each contract's program, played once on the true world from a start of its own."""
    return report_on(truth_cache, truth_cache.draws(_PURPOSE, 1))


def true_distribution(truth_cache: TruthCache, starts: int = 32) -> Report:
    """Samples from the true world, independent of the draws that they are scored on."""
    return report_on(truth_cache, truth_cache.draws(_PURPOSE, starts))


def altered_world(truth_cache: TruthCache, altered: World, starts: int = 8) -> Report:
    """Samples from `world.altered(...)`. A low score shows that the contracts need that law."""
    contract_set, ensembles = (
        truth_cache.contract_set(),
        Starts(altered, truth_cache.starts.threads),
    )
    return report_on(
        truth_cache,
        ensembles.draws(contract_set.seen.programs, contract_set.measures, _PURPOSE, starts),
    )


def report_on(truth_cache: TruthCache, samples: Floats) -> Report:
    """The report on samples shaped (programs, measures, any number)."""
    contract_set = truth_cache.contract_set()
    answers = [Answer(row.tolist()) for row in samples.reshape(-1, samples.shape[-1])]
    return Report(
        grade_answers(contract_set, contract_set.seen, truth_cache.truth(), answers), [], None
    )
