"""What the tables of a preset file are made of."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    WithJsonSchema,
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


@dataclass(frozen=True)
class Within:
    """Bounds on a range. One that `is_wide` cannot be a single number."""

    least: float = -1e30
    most: float = 1e30
    is_wide: bool = False

    def check(self, span: Range) -> Range:
        if span.low < self.least or span.high > self.most:
            raise ValueError(f"must lie between {self.least:g} and {self.most:g}")
        if self.is_wide and span.low == span.high:
            raise ValueError("must be [low, high], with low under high")
        return span

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return AfterValidator(self.check).__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        bounds = {"minimum": self.least, "maximum": self.most, "isWide": self.is_wide}
        return handler(schema) | bounds


Span = Annotated[
    Range, PlainValidator(_read_range), PlainSerializer(list), WithJsonSchema({"format": "range"})
]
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
