"""Forecasts that only the evaluator can make, against which agents and worlds are judged."""

from physim.engine.world import World
from physim.evaluator.examiner import Examiner
from physim.evaluator.grading import grade_answers
from physim.evaluator.report import Report
from physim.evaluator.scoring import Floats
from physim.evaluator.starts import Starts
from physim.interface.answers import Answer

_PURPOSE = "reference"


def one_replay(examiner: Examiner) -> Report:
    """Each contract's program, played once on the true world from a start of its own."""
    return report_on(examiner, examiner.draws(_PURPOSE, 1))


def true_distribution(examiner: Examiner, starts: int = 32) -> Report:
    """Samples from the true world, independent of the draws that they are scored on."""
    return report_on(examiner, examiner.draws(_PURPOSE, starts))


def altered_world(examiner: Examiner, altered: World, starts: int = 8) -> Report:
    """Samples from `world.altered(...)`. A low score shows that the contracts need that law."""
    paper, ensembles = examiner.paper(), Starts(altered, examiner.starts.threads)
    return report_on(
        examiner, ensembles.draws(paper.seen.programs, paper.measures, _PURPOSE, starts)
    )


def report_on(examiner: Examiner, samples: Floats) -> Report:
    """The report on samples shaped (programs, measures, any number)."""
    paper = examiner.paper()
    answers = [Answer(row.tolist()) for row in samples.reshape(-1, samples.shape[-1])]
    return Report(grade_answers(paper, paper.seen, examiner.truth(), answers), [], None)
