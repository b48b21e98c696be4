"""Grading what an agent submitted."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from physim.errors import ExplodedError
from physim.evaluator.contracts.preparations import trial_starts
from physim.evaluator.contracts.sampling import ContractSet, ProgramSet
from physim.evaluator.report import PreparationResult, QuestionResult, Report, TheoryResult, Trial
from physim.evaluator.starts import Start
from physim.evaluator.steering import code_seed, steer
from physim.evaluator.truth import TruthCache
from physim.interface.answers import Answer
from physim.interface.contracts import Measure, Preparation
from physim.interface.program import Segment, parse_program
from physim.sandbox import CodeError, Sandbox
from physim.scoring import Floats, Forecast

# Far beyond any reading, but small enough that squares and sums of it stay finite.
_WILDEST_READING = 1e100
_DIVERGED = "The policy drove the world until its numbers overflowed."


@dataclass
class Submissions:
    answers: dict[int, Answer] = field(default_factory=dict)
    policies: dict[int, str] = field(default_factory=dict)
    theory: str | None = None


def grade(truth_cache: TruthCache, sandbox: Sandbox, submissions: Submissions) -> Report:
    contract_set, truth = truth_cache.contract_set(), truth_cache.truth()
    answers = [submissions.answers.get(id) for id in range(truth[..., 0].size)]
    aims = truth_cache.aims()
    if submissions.theory is None:
        truth_cache.stop_background()
    return Report(
        grade_answers(contract_set, contract_set.seen, truth, answers),
        [
            _grade_preparation(truth_cache, sandbox, contract, first, submissions)
            for contract, first in zip(
                contract_set.preparations, contract_set.first_starts, strict=True
            )
        ],
        _grade_theory(truth_cache, sandbox, submissions.theory) if submissions.theory else None,
        aims,
    )


def grade_answers(
    contract_set: ContractSet,
    program_set: ProgramSet,
    truth: Floats,
    answers: Sequence[Answer | None],
) -> list[QuestionResult]:
    results = []
    for contract, answer in zip(contract_set.questions(program_set), answers, strict=True):
        program, measure = divmod(contract.id, len(contract_set.measures))
        results.append(
            QuestionResult(
                contract,
                program_set.strata[program],
                answer is not None,
                Forecast.from_answer(answer, contract.range),
                truth[program, measure],
                contract_set.scales[measure],
            )
        )
    return results


def _grade_preparation(
    truth_cache: TruthCache,
    sandbox: Sandbox,
    contract: Preparation,
    first: int,
    submitted: Submissions,
) -> PreparationResult:
    code = submitted.policies.get(contract.id)
    if code is None:
        return PreparationResult(contract, [])
    world = truth_cache.world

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

    trials = []
    for number, start in enumerate(trial_starts(truth_cache.starts, first)):
        try:
            trials.append(trial(number, start))
        except ExplodedError:
            nothing = np.zeros((0, world.dials), np.float32)
            trials.append(Trial(False, None, _DIVERGED, nothing, nothing[:, 0]))
    return PreparationResult(contract, trials)


def _grade_theory(truth_cache: TruthCache, sandbox: Sandbox, code: str) -> TheoryResult:
    contract_set = truth_cache.contract_set()
    errors: list[CodeError] = []

    def answers(program_set: ProgramSet, name: str) -> list[Answer | None]:
        found: list[Answer | None] = []
        for number, program in enumerate(program_set.programs):
            # Code that hangs once would cost the whole time limit on every program.
            if not any(error.kind == "time" for error in errors):
                try:
                    purpose = f"theory {name}/{number}"
                    found += _simulate(
                        truth_cache, sandbox, code, program, contract_set.measures, purpose
                    )
                    continue
                except CodeError as error:
                    errors.append(error)
            found += [None] * len(contract_set.measures)
        return found

    unseen, seen = answers(contract_set.held_out, "held out"), answers(contract_set.seen, "seen")
    return TheoryResult(
        grade_answers(contract_set, contract_set.seen, truth_cache.truth(), seen),
        grade_answers(contract_set, contract_set.held_out, truth_cache.held_out_truth(), unseen),
        str(errors[0]) if errors else None,
    )


def _simulate(
    truth_cache: TruthCache,
    sandbox: Sandbox,
    code: str,
    program: list[Segment],
    measures: list[Measure],
    purpose: str,
) -> list[Answer]:
    world = truth_cache.world
    dials = parse_program(program, world.dials, truth_cache.grammar.longest).expand()
    replays = [
        sandbox.replay(code, history, dials, code_seed(world, f"{purpose}/{number}")).gauges
        for number, history in enumerate(truth_cache.histories())
    ]
    readings = np.clip(replays, -_WILDEST_READING, _WILDEST_READING)
    return [Answer(measure.measure(readings).tolist()) for measure in measures]
