"""The `[contracts]` table of a preset: how its questions are drawn."""

from typing import Annotated

from pydantic import Field, model_validator

from physim.interface.contracts import Stat
from physim.interface.recipes import Recipe, Steps, StrictModel, Ticks

GaugeRole = Annotated[str, Field(pattern=r"^(any|plain|device|stage|senses:\w+)$")]
MAX_PROGRAMS = 32


class QuestionRecipe(StrictModel):
    """Ask for this statistic of the few gauges that vary most between programs."""

    stat: Stat
    window: int = Field(ge=2, le=100_000)
    gauge: GaugeRole = "any"
    count: int = Field(1, ge=1, le=8)


class GoalRecipe(Steps):
    """A preparation, found by drawing witnesses from the steps until one leaves its mark."""

    hold: Ticks
    stat: Stat = "mean"
    window: int = Field(20, ge=2)
    gauge: GaugeRole = "any"
    gap: float = Field(3, gt=0)
    """The least by which a witness must move the gauge, in units of its noise."""
    tries: int = Field(4, ge=1, le=100)

    @model_validator(mode="after")
    def _is_judged_at_rest(self) -> "GoalRecipe":
        if self.window > self.hold:
            raise ValueError("window must not be longer than hold")
        return self


_PUSH = {"level": [0.3, 1], "count": [1, 6]}
_PROGRAMS = [
    {"stratum": "rest", "steps": [{"ticks": [200, 400]}]},
    {
        "stratum": "sustained",
        "copies": 3,
        "mirror": True,
        "steps": [{"ticks": [200, 400], **_PUSH}],
    },
    {
        "stratum": "pulse",
        "copies": 3,
        "mirror": True,
        "steps": [{"ticks": [100, 300], **_PUSH}, {"ticks": [100, 200]}],
    },
    {
        "stratum": "history",
        "copies": 3,
        "mirror": True,
        "steps": [{"ticks": [100, 300], **_PUSH}, {"ticks": [100, 200], "level": [-0.6, 0]}],
    },
    {
        "stratum": "law",
        "copies": 2,
        "mirror": True,
        "steps": [{"ticks": [300, 500], "level": [-1, -0.5], "to": [0, 1]}],
    },
]
_QUESTIONS = [
    {"stat": "mean", "window": 40, "count": 4},
    {"stat": "sd", "window": 200},
    {"stat": "first_crossing", "window": 200},
]
_GOALS = [
    {"steps": [{"ticks": 200, "level": [0.7, 1]}], "mirror": True, "hold": 100},
    {"steps": [{"ticks": 100, **_PUSH}], "mirror": True, "hold": 5, "window": 5},
]


class Grammar(StrictModel):
    """Every key has a default, so a preset may leave the table out."""

    programs: tuple[Recipe, ...] = Field(tuple(map(Recipe.model_validate, _PROGRAMS)), min_length=1)
    questions: tuple[QuestionRecipe, ...] = Field(
        tuple(map(QuestionRecipe.model_validate, _QUESTIONS)), min_length=1, max_length=8
    )
    preparations: tuple[GoalRecipe, ...] = Field(
        tuple(map(GoalRecipe.model_validate, _GOALS)), max_length=8
    )
    held_out: int = Field(8, ge=1, le=MAX_PROGRAMS)
    """Further programs, on which a theory is scored."""
    truth_starts: int = Field(32, ge=5, le=4096)
    pilot_starts: int = Field(8, ge=3, le=256)

    @property
    def longest(self) -> int:
        """The most ticks that any contract can take."""
        goals = [goal.longest + goal.hold for goal in self.preparations]
        return max([recipe.longest for recipe in self.programs] + goals)

    @model_validator(mode="after")
    def _can_be_asked(self) -> "Grammar":
        if not 2 <= sum(recipe.copies for recipe in self.programs) <= MAX_PROGRAMS:
            raise ValueError(f"the copies of programs must add up to between 2 and {MAX_PROGRAMS}")
        if all(step.level is None for recipe in self.programs for step in recipe.steps):
            raise ValueError("some program must move a dial")
        shortest = min(recipe.shortest for recipe in self.programs)
        window = max(question.window for question in self.questions)
        if window > shortest:
            raise ValueError(f"a window of {window} ticks outlasts a program of {shortest}")
        return self
