"""The full result of an episode. It holds the truth, so it stays on the evaluator's side."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

from physim import scoring
from physim.arrays import Floats, Singles
from physim.evaluator.scores.finding import RULE, Evidence, cost_of
from physim.evaluator.truth import Control
from physim.interface.client import Score
from physim.interface.contracts import Contract, Preparation
from physim.interface.recipes import Stratum
from physim.scoring import Forecast


@dataclass(frozen=True)
class QuestionResult:
    contract: Contract
    stratum: Stratum
    answered: bool
    forecast: Forecast
    truth: Floats
    scale: float

    @property
    def crps(self) -> float:
        return float(self.forecast.crps(self.truth).mean())

    @property
    def floor(self) -> float:
        return float(scoring.floor(self.truth))

    @property
    def skill(self) -> float:
        return scoring.skill(self.forecast, self.truth, self.scale)


def mean_skill(results: Iterable[QuestionResult]) -> float:
    return fmean(result.skill for result in results)


@dataclass(frozen=True)
class MechanismResult:
    """The forecasts on the contracts that test one mechanism."""

    name: str
    kind: str
    questions: list[QuestionResult]
    control: Floats
    depth: int | None = None
    explored: bool | None = None
    """Whether the agent's experiments showed it. None for a reference, which makes none."""
    explored_at: int | None = None
    """The tick by which they first did, counted through all of them."""

    @cached_property
    def evidence(self) -> list[Evidence]:
        pairs = zip(self.questions, self.control, strict=True)
        return [Evidence(q.answered, q.skill, cost_of(d, q.truth, q.scale)) for q, d in pairs]

    @property
    def skill(self) -> float:
        """On the contracts that decide whether it was found, if there are any."""
        return fmean(each.skill for each in RULE.telling(self.evidence) or self.evidence)

    @property
    def found(self) -> bool | None:
        return RULE.is_found(self.evidence)

    @property
    def cost(self) -> float:
        """The skill that a simulator loses on these contracts by leaving the mechanism out."""
        return fmean(each.cost for each in self.evidence)

    def summary(self) -> dict[str, Any]:
        facts = {"name": self.name, "kind": self.kind, "found": self.found, "skill": self.skill}
        if self.explored is not None:
            facts |= {"explored": self.explored, "explored_at": self.explored_at}
        if self.depth is None:
            return facts
        return facts | {"depth": self.depth, "prediction": mean_skill(self.questions)}


@dataclass(frozen=True)
class Trial:
    """One start of a preparation. `value` is None if the policy failed before letting go."""

    passed: bool
    value: float | None
    error: str | None
    dials: Singles
    gauge: Singles


@dataclass(frozen=True)
class PreparationResult:
    contract: Preparation
    trials: list[Trial]
    """Empty if the contract was not answered."""

    @property
    def share(self) -> float:
        return fmean(trial.passed for trial in self.trials) if self.trials else 0.0


@dataclass(frozen=True)
class TheoryResult:
    seen: list[QuestionResult]
    unseen: list[QuestionResult]
    error: str | None
    """The first failure. A program on which the theory fails counts as unanswered."""


@dataclass(frozen=True)
class Report:
    questions: list[QuestionResult]
    preparations: list[PreparationResult]
    theory: TheoryResult | None
    controls: list[Control] = field(default_factory=list)
    explored_at: Mapping[str, int | None] = field(default_factory=dict)

    @property
    def mechanisms(self) -> list[MechanismResult]:
        """Empty unless the contracts test mechanisms, as a generated world's are."""

        def result(control: Control) -> MechanismResult:
            name, own = control.name, [self.questions[id] for id in control.ids]
            tick = self.explored_at.get(name)
            explored = tick is not None if name in self.explored_at else None
            facts = control.draws, control.depth, explored, tick
            return MechanismResult(name, control.kind, own, *facts)

        return list(map(result, self.controls))

    @property
    def score(self) -> Score:
        shares = [preparation.share for preparation in self.preparations]
        return Score(
            prediction=mean_skill(self.questions),
            preparation=fmean(shares) if shares else None,
            theory=mean_skill(self.theory.unseen) if self.theory else None,
            answered=sum(question.answered for question in self.questions),
        )

    @property
    def strata(self) -> dict[Stratum, float]:
        names = sorted({question.stratum for question in self.questions})
        return {name: mean_skill(q for q in self.questions if q.stratum == name) for name in names}

    @property
    def coverage(self) -> float | None:
        """The share of truth draws inside the answers' central 80% intervals."""
        shares = [q.forecast.coverage(q.truth) for q in self.questions if q.answered]
        return fmean(shares) if shares else None

    def summary(self) -> dict[str, Any]:
        """Plain data that is fit to publish: no draw of the truth, and nothing that code said."""
        theory = self.theory
        return {
            **asdict(self.score),
            "questions": len(self.questions),
            "coverage": self.coverage,
            "strata": self.strata,
            "preparations": [preparation.share for preparation in self.preparations],
            "theory_on_contracts": mean_skill(theory.seen) if theory else None,
            "theory_failed": theory.error is not None if theory else None,
        } | ({"findings": [m.summary() for m in self.mechanisms]} if self.mechanisms else {})
