import subprocess
import sys

import jsonschema
import pytest

from physim.interface.program import hold, ramp, repeat
from physim.interface.tools import TOOLS
from physim.life.prompt import FLIP_TOOL

CLEAN = {
    "status": {},
    "run": {
        "program": [hold(5, [0]), repeat(2, [ramp(3, [0], [1])])],
        "observe": {"channels": [1], "window": 5, "series": True, "stride": 2},
    },
    "run_policy": {"code": "...", "t": 5, "observe": {"channels": [0]}},
    "reset": {},
    "readings": {"experiment": 0, "start": 5, "stop": 9, "observe": {"series": True}},
    "analyse": {"code": "..."},
    "test_theory": {"code": "..."},
    "ready": {"confirm": True},
    "answer": {"answers": [{"id": 0, "quantiles": [[0.5, 1]]}, {"id": 1, "samples": [1]}]},
    "answer_prep": {"id": 3, "code": "..."},
    "submit_theory": {"code": "..."},
    "finish": {},
}


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_each_schema_takes_the_clean_form_and_needs_what_is_required(tool):
    validator = jsonschema.Draft202012Validator(tool.schema)
    validator.check_schema(tool.schema)
    assert validator.is_valid(CLEAN[tool.name])
    assert validator.is_valid({}) == (not tool.arguments.required)
    assert len(tool.description) <= 1024  # The most that some model providers take.


def parts_of(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from parts_of(inner)


@pytest.mark.parametrize("tool", [*TOOLS.values(), FLIP_TOOL], ids=lambda tool: tool.name)
def test_schemas_keep_to_what_every_provider_takes(tool):
    for part in parts_of(tool.schema):
        assert part.keys() <= {"type", "description", "properties", "required", "items"}
        assert isinstance(part["type"], str)
        assert bool(part.get("properties")) == (part["type"] == "object")
        assert ("items" in part) == (part["type"] == "array")
    jsonschema.Draft202012Validator.check_schema(tool.strict_schema)
    for part in parts_of(tool.strict_schema):
        if "object" in part["type"]:
            assert part["additionalProperties"] is False
            assert part["required"] == list(part["properties"])


def test_a_strict_schema_takes_null_for_what_is_optional_and_only_for_that():
    validator = jsonschema.Draft202012Validator(TOOLS["run_policy"].strict_schema)
    assert validator.is_valid({"code": "...", "t": 5, "observe": None})
    assert not validator.is_valid({"code": "...", "t": None, "observe": None})


def test_the_agent_side_loads_no_engine():
    code = (
        "import sys, physim.interface.client, physim.interface.recipes\n"
        "print(sorted({m.split('.')[1] for m in sys.modules if m.startswith('physim.')}),"
        " 'numba' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.strip() == "['errors', 'host', 'interface'] False"
