"""Checking data against a pydantic model, with the first fault in one line."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from physim.errors import PhysimError

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], data: Any, place: object = "") -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        key = repr(".".join(map(str, fault["loc"]))[:60])[1:-1]  # A key can be anyone's text.
        raise PhysimError(": ".join(filter(None, [str(place), key, fault["msg"]]))) from None
