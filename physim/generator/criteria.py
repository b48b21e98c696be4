"""How many contracts a draw must give, and the thresholds by which it is judged."""

from typing import Self

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from physim.interface.recipes import StrictModel


class Criteria(StrictModel):
    """The defaults are those of G1 to G5, so they never change. Losses are in units of skill."""

    candidates: PositiveInt = 108
    """Programs that are tried on the mechanisms, from one start."""
    shortlist: PositiveInt = 42
    """The best of those, which are tried from `pilot_starts`."""
    plain_candidates: PositiveInt = 6
    """Further programs, which test no one mechanism."""
    pilot_starts: PositiveInt = 4
    testing_programs: PositiveInt = 12
    plain_programs: NonNegativeInt = 2
    held_out_programs: PositiveInt = 8
    questions: PositiveInt = 6
    fewest_questions: PositiveInt = 4
    """Those that must still depend on the dials from `confirming_starts` new starts."""
    confirming_starts: PositiveInt = 8

    visible: PositiveFloat = 0.15
    """A change in a reading that stands well clear of any gauge's noise."""
    least_loss: PositiveFloat = 0.5
    """What a control must lose on a contract, for that to count as the mechanism's own."""
    fewest_own_contracts: PositiveInt = 3
    least_mean_loss: PositiveFloat = 0.9
    most_nudged_loss: PositiveFloat = 0.2
    most_recall_skill: float = 0.55
    """What the true form may score with other constants."""
    most_lookup_skill: float = 0.4
    """What the outcomes of similar programs may score."""
    casual_programs: PositiveInt = 24
    most_woken: float = 0.1
    """The share of casual programs that may wake a dormant mechanism."""
    least_cued: float = 0.15
    """The share of them that must move the gauge on its cue."""

    @model_validator(mode="after")
    def _has_enough_to_choose_from(self) -> Self:
        needed = self.testing_programs + self.held_out_programs - self.plain_programs
        if not self.testing_programs < needed <= self.shortlist <= self.candidates:
            raise ValueError(f"the shortlist must hold {needed} programs, from as many candidates")
        if self.plain_candidates < 2 * self.plain_programs:
            raise ValueError("plain_candidates must be at least twice plain_programs")
        if self.fewest_questions > self.questions:
            raise ValueError("fewest_questions must not be over questions")
        if min(self.pilot_starts, self.confirming_starts) < 3:
            raise ValueError("a spread needs at least 3 starts")
        return self
