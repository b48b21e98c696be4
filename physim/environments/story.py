"""An episode as a reader wants it: what the agent did, and its answers beside the truth."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

RESET = "A fresh start"
_RESET_COST_IN_0_1 = 200
Spread = tuple[float, float, float]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Action(Part):
    what: str
    ticks: int = 0
    readings: dict[str, float] = {}
    """The closing means of those gauges that the contracts went on to ask about."""
    code: str | None = None
    printed: str | None = None
    error: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_the_cost_of_a_reset(cls, data: Any) -> Any:
        """Release 0.1 stored none."""
        is_blank = isinstance(data, dict) and data.get("what") == RESET and not data.get("ticks")
        return data | {"ticks": _RESET_COST_IN_0_1} if is_blank else data


class Comparison(Part):
    """A forecast and the truth, each as its quantiles at 10%, 50% and 90%."""

    forecast: Spread | None
    truth: Spread
    skill: float


class QuestionStory(Part):
    title: str
    marks: list[Comparison]
    """One for each program, or for each of its own."""
    programs: list[int] = []
    """The numbers of its own programs, if it is not asked after all."""


class PreparationStory(Part):
    title: str
    code: str | None
    passed: int
    values: list[float | None]
    error: str | None


class Story(Part):
    format: Literal["physim-story"] = "physim-story"
    version: int = 1
    actions: list[Action] = []
    programs: list[str] = []
    questions: list[QuestionStory] = []
    goals: list[PreparationStory] = []
    theory: str | None = None
    theory_error: str | None = None
    output: str = ""
    traceback: str | None = None
    details: dict[str, Any] = {}
    board: str | None = None
    """The last observation, where that is a picture in text."""
    caption: str = "The last observation"
    flips: list[tuple[int, int, int]] = []
