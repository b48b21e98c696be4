"""Grading what an agent submitted."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from physim.evaluator.examiner import Examiner
from physim.evaluator.paper import Paper, Sheet
from physim.evaluator.preparations import trial_starts
from physim.evaluator.report import PreparationResult, QuestionResult, Report, TheoryResult, Trial
from physim.evaluator.scoring import Floats, Forecast
from physim.evaluator.starts import Start
from physim.evaluator.steering import code_seed, steer
from physim.interface.answers import Answer
from physim.interface.contracts import Measure, Preparation
from physim.interface.program import Segment, parse_program
from physim.sandbox import CodeError, Sandbox

# Far beyond any reading, but small enough that squares and sums of it stay finite.
_WILDEST_READING = 1e100


@dataclass
class Submissions:
    answers: dict[int, Answer] = field(default_factory=dict)
    policies: dict[int, str] = field(default_factory=dict)
    theory: str | None = None


def grade(examiner: Examiner, sandbox: Sandbox, submissions: Submissions) -> Report:
    paper, truth = examiner.paper(), examiner.truth()
    if submissions.theory is None:
        examiner.stop_background()
    answers = [submissions.answers.get(id) for id in range(truth[..., 0].size)]
    return Report(
        grade_answers(paper, paper.seen, truth, answers),
        [
            _grade_preparation(examiner, sandbox, contract, first, submissions)
            for contract, first in zip(paper.preparations, paper.first_starts, strict=True)
        ],
        _grade_theory(examiner, sandbox, submissions.theory) if submissions.theory else None,
    )


def grade_answers(
    paper: Paper, sheet: Sheet, truth: Floats, answers: Sequence[Answer | None]
) -> list[QuestionResult]:
    results = []
    for contract, answer in zip(paper.questions(sheet), answers, strict=True):
        program, measure = divmod(contract.id, len(paper.measures))
        results.append(
            QuestionResult(
                contract,
                sheet.strata[program],
                answer is not None,
                Forecast.from_answer(answer, contract.range),
                truth[program, measure],
                paper.scales[measure],
            )
        )
    return results


def _grade_preparation(
    examiner: Examiner, sandbox: Sandbox, contract: Preparation, first: int, submitted: Submissions
) -> PreparationResult:
    code = submitted.policies.get(contract.id)
    if code is None:
        return PreparationResult(contract, [])
    world = examiner.world

    def trial(number: int, start: Start) -> Trial:
        purpose = f"preparation {contract.id}/{number}"
        run = steer(world, start.state, start.history[-1], sandbox, code, contract.ticks, purpose)
        if run.error:
            return Trial(False, None, str(run.error), run.dials, run.gauges[:, contract.channel])
        after = world.run(run.state, np.zeros((contract.hold, world.dials), np.float32))
        return Trial(
            bool(contract.passes(after.gauges)),
            float(contract.measure(after.gauges)),
            None,
            np.concatenate([run.dials, after.dials]),
            np.concatenate([run.gauges, after.gauges])[:, contract.channel],
        )

    starts = trial_starts(examiner.starts, first)
    return PreparationResult(contract, [trial(n, start) for n, start in enumerate(starts)])


def _grade_theory(examiner: Examiner, sandbox: Sandbox, code: str) -> TheoryResult:
    paper = examiner.paper()
    errors: list[CodeError] = []

    def answers(sheet: Sheet, name: str) -> list[Answer | None]:
        found: list[Answer | None] = []
        for number, program in enumerate(sheet.programs):
            # Code that hangs once would cost the whole time limit on every program.
            if not any(error.kind == "time" for error in errors):
                try:
                    purpose = f"theory {name}/{number}"
                    found += _simulate(examiner, sandbox, code, program, paper.measures, purpose)
                    continue
                except CodeError as error:
                    errors.append(error)
            found += [None] * len(paper.measures)
        return found

    unseen, seen = answers(paper.held_out, "held out"), answers(paper.seen, "seen")
    return TheoryResult(
        grade_answers(paper, paper.seen, examiner.truth(), seen),
        grade_answers(paper, paper.held_out, examiner.held_out_truth(), unseen),
        str(errors[0]) if errors else None,
    )


def _simulate(
    examiner: Examiner,
    sandbox: Sandbox,
    code: str,
    program: list[Segment],
    measures: list[Measure],
    purpose: str,
) -> list[Answer]:
    world = examiner.world
    dials = parse_program(program, world.dials, examiner.grammar.longest).expand()
    replays = [
        sandbox.replay(code, history, dials, code_seed(world, f"{purpose}/{number}")).gauges
        for number, history in enumerate(examiner.histories())
    ]
    readings = np.clip(replays, -_WILDEST_READING, _WILDEST_READING)
    return [Answer(measure.measure(readings).tolist()) for measure in measures]
