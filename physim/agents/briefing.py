"""What is public about a kind of world, for the agents that ask for it."""

from pydantic import BaseModel

from physim.interface.contracts import Stat
from physim.interface.recipes import Recipe, Steps


class BriefedQuestion(BaseModel, frozen=True):
    stat: Stat
    window: int


class BriefedPreparation(BaseModel, frozen=True):
    """How the witness of a preparation is drawn, and how long the dials then rest."""

    witness: Steps
    hold: int


class Briefing(BaseModel, frozen=True):
    """The same for every seed and salt, so it holds no hidden value."""

    track: str
    programs: tuple[Recipe, ...]
    questions: tuple[BriefedQuestion, ...]
    goals: tuple[BriefedPreparation, ...]
    backward_share: float
    """The share of dials that may be wired backward. Contracts allow for their signs."""

    @property
    def longest(self) -> int:
        """The most ticks that a prediction's program can take."""
        return max(recipe.longest for recipe in self.programs)
