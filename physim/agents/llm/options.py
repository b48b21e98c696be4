"""The options of the `llm` agent."""

import os
import re
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, field_validator

from physim.errors import PhysimError, quoted, suggestion
from physim.interface.validation import validated

_OWN_FIELDS = {"model", "messages", "input", "system", "instructions", "tools", "stream"}


def is_claude(model: str) -> bool:
    """Also under the names that gateways give it."""
    return bool(re.search("claude|anthropic|sonnet|opus|haiku", model, re.IGNORECASE))


class ModelOptions(BaseModel, frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False):
    model: str
    base_url: str | None = None
    api: Literal["chat", "responses", "anthropic"] | None = None
    max_turns: int | None = Field(None, ge=1)
    max_tokens: int | None = Field(None, ge=1)
    retries: int = Field(8, ge=0)
    timeout: float | None = Field(600, gt=0)
    sampling: dict[str, Any] | None = None

    @field_validator("sampling")
    @classmethod
    def _leaves_the_conversation_alone(cls, fields: dict[str, Any] | None) -> Any:
        if taken := _OWN_FIELDS.intersection(fields or ()):
            raise ValueError(f"cannot set {min(taken)}, which the agent sends itself")
        return fields

    @property
    def first_api(self) -> str:
        """Behind an address of the user's own, Claude is spoken to as any other model."""
        has_address = self.base_url or os.environ.get("OPENAI_BASE_URL")
        is_direct = self.model.startswith("claude") and not has_address
        return self.api or ("anthropic" if is_direct else "chat")

    @property
    def provider(self) -> str:
        """As its variables begin."""
        return "ANTHROPIC" if self.first_api == "anthropic" else "OPENAI"

    @property
    def url(self) -> str | None:
        """None stands for the provider's own."""
        return self.base_url or os.environ.get(f"{self.provider}_BASE_URL") or None

    @classmethod
    def checked(cls, **given: Any) -> Self:
        known = cls.model_fields
        for key in given.keys() - known.keys():
            advice = suggestion(key, known) or f" The options are {', '.join(known)}."
            raise PhysimError(f"llm: has no option {quoted(key)}.{advice}")
        return validated(cls, given)
