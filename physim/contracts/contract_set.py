"""The contracts of an episode, with what only the evaluator may know of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from physim.arrays import Floats
from physim.interface.contracts import Contract, Contracts, Measure, Preparation
from physim.interface.program import Segment, parse_program, policy_playing
from physim.interface.recipes import Stratum
from physim.schema.instance import Feedback, FixedProgram, FixedQuestion


@dataclass(frozen=True)
class Prediction:
    """Its contract's id is its place in a list of predictions."""

    contract: Contract
    measure: Measure
    program: int
    """The number of its program, which the predictions beside it may share."""
    stratum: Stratum
    scale: float
    mechanism: str | None
    """The one whose control changes its answer, if it was chosen for that."""


@dataclass(frozen=True)
class Goal:
    """A preparation, and a program or a controller that meets it."""

    contract: Preparation
    witness: list[Segment] | Feedback
    first_start: int = 0
    """Where, among the starts of the truth, those on which it is scored begin."""

    def witness_policy(self, dials: int) -> str:
        """The witness as the code that an agent would submit."""
        if isinstance(self.witness, Feedback):
            return self.witness.code(dials)
        return policy_playing(parse_program(self.witness, dials, self.contract.ticks).expand())


@dataclass(frozen=True)
class ContractSet:
    predictions: list[Prediction]
    held_out: list[Prediction]
    """Those on which a theory is scored."""
    goals: list[Goal]

    @property
    def contracts(self) -> Contracts:
        """All that the agent is shown."""
        return Contracts(contracts_of(self.predictions), [goal.contract for goal in self.goals])


def ask(
    programs: Sequence[FixedProgram], questions: Sequence[FixedQuestion], scales: Iterable[float]
) -> list[Prediction]:
    """After each program, the questions that it asks. `scales` has one for each question."""
    asked = list(zip(questions, scales, strict=True))
    predictions: list[Prediction] = []
    for number, program in enumerate(programs):
        for at in program.asks or range(len(asked)):
            (question, scale), id = asked[at], len(predictions)
            contract = Contract(id=id, program=program.segments, **vars(question.measure))
            mechanism = program.mechanism if at in program.questions else question.mechanism
            facts = number, program.stratum, float(scale), mechanism
            predictions.append(Prediction(contract, question.measure, *facts))
    return predictions


def contracts_of(predictions: Iterable[Prediction]) -> list[Contract]:
    return [prediction.contract for prediction in predictions]


def by_program(predictions: Iterable[Prediction]) -> list[list[Contract]]:
    return [contracts_of(own) for _, own in groupby(predictions, lambda each: each.program)]


def by_measure(predictions: Sequence[Prediction], draws: Floats) -> dict[Measure, Floats]:
    """From a row for each prediction, each measure's rows."""
    measures = np.array([prediction.measure for prediction in predictions])
    return {measure: draws[measures == measure] for measure in dict.fromkeys(measures)}
