"""When a mechanism counts as found. The site's challenge is given these thresholds too."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from physim.arrays import Floats
from physim.scoring import Forecast, skill


class Evidence(NamedTuple):
    """One of a mechanism's contracts."""

    answered: bool
    skill: float
    cost: float
    """The skill that a simulator loses on it by leaving the mechanism out."""


@dataclass(frozen=True)
class FindingRule:
    least_cost: float = 0.5
    """A contract on which the control loses less says too little of the mechanism to count."""
    least_skill: float = 0.5
    least_recovered: float = 0.5
    """The share of the control's loss that the forecasts must win back."""

    def telling(self, evidence: Iterable[Evidence]) -> list[Evidence]:
        return [each for each in evidence if each.cost >= self.least_cost]

    def is_found(self, evidence: Iterable[Evidence]) -> bool | None:
        """Predicted well, and clearly better than without it. None if no contract can tell."""
        if not (telling := self.telling(evidence)):
            return None
        earned, cost = fmean(each.skill for each in telling), fmean(each.cost for each in telling)
        return (
            all(each.answered for each in telling)
            and earned >= self.least_skill
            and 1 - earned <= (1 - self.least_recovered) * cost
        )


RULE = FindingRule()


def cost_of(control: Floats, truth: Floats, scale: float) -> float:
    """From one contract's draws in the world without the mechanism, and in the true one."""
    return 1 - skill(Forecast.from_samples(control), truth, scale)
