"""The language of equation presets as data, so that the workshop's compiler shares its tables."""

import inspect
from typing import Any

from physim.engine.backends.javascript import PRELUDE
from physim.engine.rules.operations import OPERATIONS, Composite, Primitive
from physim.engine.rules.tracing import record
from physim.engine.symbols import MOMENTS, Value
from physim.equations import functions, scope, syntax, system
from physim.equations.evaluation import VECTOR_RULES
from physim.equations.schema import MAX_SWEEPS
from physim.equations.stepping import STABLE_DECAY
from physim.presets import Preset
from physim.presets.loader import FORMS, MAX_FILE_BYTES
from physim.schema.preset import FORMAT
from site_builder.live.export import STOPS
from site_builder.live.scene import FASTEST, FIELD_LABEL, SLOWEST, STORY_SECONDS
from site_builder.media import Media
from site_builder.scenes.wiring import DEVICE_WORDS


def export_language(media: Media) -> dict[str, Any]:
    return {"src": media.data("language.json", language())}


def export_starter(media: Media, preset: Preset) -> dict[str, Any]:
    return {"src": media.text("preset.toml", preset.source)}


def language() -> dict[str, Any]:
    rows = OPERATIONS.items()
    return {
        "format": FORMAT,
        "schema": _schema(),
        "syntax": {
            "name": syntax.NAME,
            "token": syntax.TOKEN,
            "comparisons": syntax.COMPARISONS,
            "functions": functions.FUNCTIONS,
            "derived": functions.DERIVED,
            "otherSpellings": functions.OTHER_SPELLINGS,
            "leastLettersToGuess": functions.LEAST_LETTERS_TO_GUESS,
            "respellings": syntax.RESPELLINGS,
            "stencils": functions.STENCILS,
            "means": functions.MEANS,
            "maxLength": syntax.MAX_LENGTH,
            "maxDepth": syntax.MAX_DEPTH,
        },
        "vectorRules": VECTOR_RULES,
        "moments": MOMENTS,
        "stableDecay": STABLE_DECAY,
        "builtIn": scope.BUILT_IN,
        "allowed": {place: sorted(roles) for place, roles in scope.ALLOWED.items()},
        "limits": {
            "text": MAX_FILE_BYTES,
            "name": system.MAX_NAME_LENGTH,
            "nodes": scope.MAX_NODES,
            "sweeps": MAX_SWEEPS,
        },
        "prelude": PRELUDE,
        "primitives": {name: row.javascript for name, row in rows if isinstance(row, Primitive)},
        "composites": {name: _steps(row) for name, row in rows if isinstance(row, Composite)},
        "colours": STOPS,
        "fieldLabel": FIELD_LABEL,
        "deviceWords": DEVICE_WORDS,
        "pace": {"seconds": STORY_SECONDS, "slowest": SLOWEST, "fastest": FASTEST},
    }


def _schema() -> dict[str, Any]:
    schema = Preset.model_json_schema()
    del schema["properties"]["source"], schema["properties"]["folder"]
    # The workshop asks no questions, so it leaves these to Python.
    for table in (schema, *schema["$defs"].values()):
        if "contracts" in table.get("properties", ()):
            table["properties"]["contracts"] = {"type": "object"}
        for key, entry in table.get("properties", {}).items():
            entry |= {"form": FORMS[key]} if key in FORMS and "pattern" in entry else {}
    return schema


def _steps(composite: Composite) -> list[Any]:
    """Its expansion. Numbers are text, since JSON has no infinity."""
    count = len(inspect.signature(composite.expansion).parameters)
    result = composite.expansion(*(Value("argument", detail=place) for place in range(count)))
    return [
        (op, operands, repr(detail).replace("inf", "Infinity") if op == "number" else detail)
        for op, operands, detail in record([result]).steps
    ]
