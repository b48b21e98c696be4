"""The settings of a CA Gas episode."""

import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from physim.errors import PhysimError, quoted, suggestion
from physim.life.formula import Formula

MAX_SEED = 2**53 - 1  # The largest whole number that every JSON reader keeps exactly.
_MAX_JSON_LENGTH = 10_000


class Settings(BaseModel):
    """Checked settings. A bad one raises PhysimError, which names it."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    grid_size: int = Field(default=64, ge=1, le=1024)
    num_generations: int = Field(default=500, ge=1, le=10**15)
    max_flips_per_turn: int = Field(default=2, ge=0, le=10_000)
    reward_formula: str = "changes / area"
    start: str = Field(default="soup", min_length=1)
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    keep_viewports: int | None = Field(default=4, ge=1)

    def __init__(self, /, **values: Any) -> None:
        for name in values:
            if name not in (known := Settings.model_fields):
                advice = suggestion(name, known) or f" The settings are {', '.join(known)}."
                raise PhysimError(f"unknown setting {quoted(name)}.{advice}")
        try:
            super().__init__(**values)
            Formula(self.reward_formula)
        except ValidationError as error:
            problem = error.errors()[0]
            wanted = problem["msg"].split(" ", 1)[-1]
            raise PhysimError(
                f"{problem['loc'][0]} {wanted}, not {quoted(problem['input'])}"
            ) from None
        except PhysimError as error:
            raise PhysimError(f"reward_formula: {error}") from None

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Settings from a JSON object, as `-a` takes it."""
        if len(text) > _MAX_JSON_LENGTH:
            raise PhysimError(f"the settings are over the limit of {_MAX_JSON_LENGTH:,} characters")
        return cls(**json_object(text, "the settings", example='{"grid_size": 32}'))

    def for_task(self, index: int) -> Self:
        """The settings of task `index` in a set: the same, but for `seed` + `index`."""
        return type(self)(**{**self.model_dump(), "seed": self.seed + index})


def json_object(text: str, name: str, example: str) -> dict[str, Any]:
    wanted = f"{name} must be a JSON object, as in {example}"
    try:
        value = json.loads(text.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise PhysimError(f"{wanted}: {error.msg} at character {error.pos + 1}") from None
    except (ValueError, RecursionError):
        raise PhysimError(f"{wanted}: it is nested too deeply or has a huge number") from None
    if not isinstance(value, dict):
        raise PhysimError(f"{wanted}, not {quoted(value)}")
    return value
