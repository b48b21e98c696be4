"""A tool's arguments, defined once: the definition gives both the JSON Schema and the parser."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from physim.interface import lenient
from physim.interface.lenient import Refusal

Json = dict[str, Any]


@dataclass(frozen=True)
class ValueType:
    """`parse(value, place)` takes more than `schema` describes, and gives the clean form."""

    schema: Json
    parse: Callable[[Any, str], Any] = lambda value, _: value
    """By default the value is passed on, to be checked where the episode's sizes are known."""


NUMBER = ValueType({"type": "number"}, lenient.number)
INDEX = ValueType({"type": "integer"}, lenient.integer)
COUNT = ValueType({"type": "integer"}, partial(lenient.integer, least=1))
BOOLEAN = ValueType({"type": "boolean"}, lenient.boolean)
CODE = ValueType({"type": "string"}, lenient.source_code)


def list_of(items: "ValueType | Record") -> Json:
    return {"type": "array", "items": items.schema}


@dataclass(frozen=True)
class Argument:
    type: "ValueType | Record"
    description: str
    required: bool = False
    alias: str | None = None


class Record:
    """A mapping of named arguments."""

    def __init__(self, **arguments: Argument) -> None:
        self.arguments = arguments
        self.required = [name for name, argument in arguments.items() if argument.required]

    @property
    def schema(self) -> Json:
        properties = {
            name: argument.type.schema | {"description": argument.description}
            for name, argument in self.arguments.items()
        }
        return {"type": "object", "properties": properties, "required": self.required}

    def parse(self, value: Any, place: str, prefix: str | None = None) -> Json:
        """The arguments that were given, each in its clean form. `prefix` precedes their names."""
        given = lenient.mapping(value, place)
        for name, argument in self.arguments.items():
            if argument.alias in given:
                if name in given:
                    raise Refusal(f"{place}: give '{name}' or '{argument.alias}', not both")
                given[name] = given.pop(argument.alias)
        prefix = f"{place}." if prefix is None else prefix
        return {
            name: self.arguments[name].type.parse(item, prefix + name)
            for name, item in lenient.record(given, place, self.arguments, self.required).items()
            if item is not None or name in self.required
        }


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: Record

    @property
    def schema(self) -> Json:
        """The JSON Schema of the clean form of the arguments. `parse` accepts more."""
        return self.arguments.schema

    @property
    def spec(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.schema}

    def parse(self, arguments: Any) -> Json:
        return self.arguments.parse(arguments, self.name, prefix="")
