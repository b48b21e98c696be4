"""What the tables of a preset file are made of."""

from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from physim.errors import quoted


class Range(NamedTuple):
    """Each seed draws uniformly from it. In a file it is [low, high], or one number."""

    low: float
    high: float

    def draw(self, rng: np.random.Generator) -> float:
        return float(rng.uniform(self.low, self.high))


def _read_range(value: Any) -> Range:
    ends = list(value) if isinstance(value, list | tuple) else [value, value]
    if len(ends) != 2 or any(type(end) not in (int, float) for end in ends):
        raise ValueError(f"must be a number or [low, high], not {quoted(value)}")
    if not all(abs(end) < 1e30 for end in ends):
        raise ValueError(f"must be finite, not {quoted(value)}")
    if ends[0] > ends[1]:
        raise ValueError(f"the low end must come first in {quoted(value)}")
    return Range(float(ends[0]), float(ends[1]))


def within(least: float, most: float) -> AfterValidator:
    def check(span: Range) -> Range:
        if span.low < least or span.high > most:
            raise ValueError(f"must lie between {least:g} and {most:g}")
        return span

    return AfterValidator(check)


Span = Annotated[Range, PlainValidator(_read_range, json_schema_input_type=Any)]
Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    """A table of a preset file. A key that it does not know is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)
    later_keys: ClassVar[tuple[str, ...]] = ()
    """Keys added since release 0.1. A dump holds them only where the file gives them, so that
    the digests in stored runs still match."""

    @model_serializer(mode="wrap")
    def _dump(self, plain: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unused = set(self.later_keys) - self.model_fields_set
        return {key: value for key, value in plain(self).items() if key not in unused}
