"""The options of the `llm` agent."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from physim.errors import PhysimError, quoted, suggestion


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
        try:
            return cls(**given)
        except ValidationError as error:
            fault = error.errors()[0]
            raise PhysimError(f"{fault['loc'][0]}: {fault['msg']}") from None
