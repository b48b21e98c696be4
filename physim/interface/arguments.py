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
    takes_zero: bool = False
    """Whether a bare 0 can be meant. Where it cannot, it stands for an argument left out."""


NUMBER = ValueType({"type": "number"}, lenient.number, takes_zero=True)
INDEX = ValueType({"type": "integer"}, lenient.integer, takes_zero=True)
COUNT = ValueType({"type": "integer"}, partial(lenient.integer, least=1))
BOOLEAN = ValueType({"type": "boolean"}, lenient.boolean, takes_zero=True)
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
    """A mapping of named arguments.

    Some models send every key, with a filler such as null, [], "" or 0 in those that they do not
    mean. The keys of an argument that is itself a record may be sent beside it.
    """

    takes_zero = False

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
        sent = lenient.mapping(value, place)
        given, prefix = self._without_filler(sent), f"{place}." if prefix is None else prefix
        for name, argument in self.arguments.items():
            if argument.alias in given:
                if name in given:
                    raise Refusal(f"{place}: give '{name}' or '{argument.alias}', not both")
                given[name] = given.pop(argument.alias)
            if isinstance(argument.type, Record):
                argument.type._gather(given, name, prefix + name)
            if argument.required and name in sent:
                given.setdefault(name, sent[name])
        return {
            name: self.arguments[name].type.parse(item, prefix + name)
            for name, item in lenient.record(given, place, self.arguments, self.required).items()
        }

    def _without_filler(self, sent: Json) -> Json:
        given = {name: item for name, item in sent.items() if not lenient.is_empty(item)}
        zeros = {
            name: argument.type
            for name, argument in self.arguments.items()
            if lenient.is_zero(given.get(name))
        }
        # A bare 0 for a list is its lone item, unless this sender plainly fills keys with zeros.
        fills_with_zeros = not all(kind.takes_zero for kind in zeros.values())
        for name, kind in zeros.items():
            is_item = kind.schema["type"] == "array"
            if given[name] is False or not kind.takes_zero or (is_item and fills_with_zeros):
                del given[name]
        return given

    def _gather(self, outer: Json, name: str, place: str) -> None:
        """Moves this record's keys from beside `outer[name]` into it."""
        if beside := {key: outer.pop(key) for key in self.arguments if key in outer}:
            inside = outer[name] = self._without_filler(lenient.mapping(outer.get(name, {}), place))
            for key, item in self._without_filler(beside).items():
                if lenient.as_json(inside.setdefault(key, item)) != lenient.as_json(item):
                    raise Refusal(f"{place}: '{key}' is given both inside it and beside it")


def strict(schema: Json) -> Json:
    """A schema as OpenAI's strict mode needs it: every key is required, and may be null instead."""
    if "items" in schema:
        return schema | {"items": strict(schema["items"])}
    if "properties" not in schema:
        return schema
    properties = {
        name: strict(inner)
        | ({} if name in schema.get("required", ()) else {"type": [inner["type"], "null"]})
        for name, inner in schema["properties"].items()
    }
    return schema | {
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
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
    def strict_schema(self) -> Json:
        return strict(self.schema)

    @property
    def spec(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.schema}

    def parse(self, arguments: Any) -> Json:
        is_blank = lenient.is_empty(arguments, depth=0)
        return self.arguments.parse({} if is_blank else arguments, self.name, prefix="")
