"""The options of the `llm` agent."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from physim.errors import PhysimError, quoted, suggestion
from physim.interface.validation import validated


class ModelOptions(BaseModel, frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False):
    model: str
    base_url: str | None = None
    api: Literal["chat", "responses", "anthropic"] | None = None
    max_turns: int | None = Field(None, ge=1)
    max_tokens: int | None = Field(None, ge=1)
    retries: int = Field(8, ge=0)
    timeout: float | None = Field(600, gt=0)
    sampling: dict[str, Any] | None = None

    @classmethod
    def checked(cls, **given: Any) -> Self:
        known = cls.model_fields
        for key in given.keys() - known.keys():
            advice = suggestion(key, known) or f" The options are {', '.join(known)}."
            raise PhysimError(f"llm: has no option {quoted(key)}.{advice}")
        return validated(cls, given)
