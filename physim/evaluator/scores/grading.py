"""Grading what an agent submitted."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from physim.arrays import Floats
from physim.contracts.contract_set import Goal, Prediction, by_program
from physim.contracts.preparations import trial_starts
from physim.engine.ensemble import Start
from physim.errors import ExplodedError
from physim.evaluator.lab.steering import code_seed, steer
from physim.evaluator.scores.report import (
    PreparationResult,
    QuestionResult,
    Report,
    TheoryResult,
    Trial,
)
from physim.evaluator.truth import TruthCache
from physim.interface.answers import Answer
from physim.interface.contracts import Contract
from physim.sandbox import CodeError, Sandbox
from physim.scoring import Forecast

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
    answers = [submissions.answers.get(id) for id in range(len(truth))]
    controls = truth_cache.controls()
    if submissions.theory is None:
        truth_cache.stop_background()
    return Report(
        grade_answers(contract_set.predictions, truth, answers),
        [_grade_goal(truth_cache, sandbox, goal, submissions) for goal in contract_set.goals],
        _grade_theory(truth_cache, sandbox, submissions.theory) if submissions.theory else None,
        controls,
    )


def grade_answers(
    predictions: Sequence[Prediction], truth: Floats, answers: Sequence[Answer | None]
) -> list[QuestionResult]:
    return [
        QuestionResult(
            asked.contract,
            asked.stratum,
            answer is not None,
            Forecast.from_answer(answer, asked.contract.range),
            draws,
            asked.scale,
        )
        for asked, draws, answer in zip(predictions, truth, answers, strict=True)
    ]


def _grade_goal(
    truth_cache: TruthCache, sandbox: Sandbox, goal: Goal, submitted: Submissions
) -> PreparationResult:
    contract = goal.contract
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
    for number, start in enumerate(trial_starts(truth_cache.starts, goal.first_start).starts):
        try:
            trials.append(trial(number, start))
        except ExplodedError:
            nothing = np.zeros((0, world.dials), np.float32)
            trials.append(Trial(False, None, _DIVERGED, nothing, nothing[:, 0]))
    return PreparationResult(contract, trials)


def _grade_theory(truth_cache: TruthCache, sandbox: Sandbox, code: str) -> TheoryResult:
    contract_set = truth_cache.contract_set()
    errors: list[CodeError] = []

    def answers(predictions: list[Prediction], name: str) -> list[Answer | None]:
        found: list[Answer | None] = []
        for number, contracts in enumerate(by_program(predictions)):
            # Code that hangs once would cost the whole time limit on every program.
            if not any(error.kind == "time" for error in errors):
                try:
                    purpose = f"theory {name}/{number}"
                    found += _simulate(truth_cache, sandbox, code, contracts, purpose)
                    continue
                except CodeError as error:
                    errors.append(error)
            found += [None] * len(contracts)
        return found

    unseen = answers(contract_set.held_out, "held out")
    seen = answers(contract_set.predictions, "seen")
    return TheoryResult(
        grade_answers(contract_set.predictions, truth_cache.truth(), seen),
        grade_answers(contract_set.held_out, truth_cache.held_out_truth(), unseen),
        str(errors[0]) if errors else None,
    )


def _simulate(
    truth_cache: TruthCache, sandbox: Sandbox, code: str, contracts: list[Contract], purpose: str
) -> list[Answer]:
    """The theory's answers to contracts that share a program."""
    world = truth_cache.world
    dials = world.expand(contracts[0].program)
    replays = [
        sandbox.replay(code, history, dials, code_seed(world, f"{purpose}/{number}")).gauges
        for number, history in enumerate(truth_cache.histories())
    ]
    readings = np.clip(replays, -_WILDEST_READING, _WILDEST_READING)
    return [Answer(contract.measure(readings).tolist()) for contract in contracts]
