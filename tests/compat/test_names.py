"""Every name, flag and tool message of release 0.1 still works. Each may have gained options."""

import json

import pytest

from physim.evaluator import Episode
from tests.compat import surface
from tests.compat.release import RESULTS, assert_keeps, physim_command, recorded

NAMES, COMMANDS, TOOLS = recorded("names"), recorded("commands"), recorded("tools")
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def broken_calls(released, present):
    """How a call that suited the released parameters could fail on the present ones."""
    now = {name: (kind, default) for name, kind, default in present}
    order = [name for name, kind, _ in present if kind in BY_POSITION]
    for place, (name, kind, default) in enumerate(released):
        if kind.startswith("VAR_"):
            if kind not in (kind for kind, _ in now.values()):
                yield f"*{name} is gone"
        elif name not in now:
            yield f"{name} is gone"
        elif kind in BY_POSITION and order[place : place + 1] != [name]:
            yield f"{name} has moved"
        elif default != "required" and now[name][1] == "required":
            yield f"{name} is now required"
        # None may stand in for a default, so that a function can tell whether it was given.
        elif default != "required" and now[name][1] not in (default, "None", "optional"):
            yield f"{name} has another default"
    known = {name for name, _, _ in released}
    for name, (kind, default) in now.items():
        if name not in known and default == "required" and not kind.startswith("VAR_"):
            yield f"{name} is new, and required"


@pytest.mark.parametrize("module", sorted({name.split(":")[0] for name in NAMES}))
def test_public_names_take_the_calls_that_they_took(module):
    for name, released in NAMES.items():
        if name.startswith(f"{module}:"):
            present = surface.describe(name)
            assert released is None or not list(broken_calls(released, present)), name


@pytest.mark.parametrize(
    ("changed", "fault"),
    [
        (lambda a: 0, "b is gone"),
        (lambda a, *, b=1: 0, "b has moved"),
        (lambda a, b: 0, "b is now required"),
        (lambda a, b=2: 0, "b has another default"),
        (lambda a, b=1, *, c: 0, "c is new, and required"),
    ],
)
def test_each_way_to_break_a_call_is_noticed(changed, fault):
    released = surface.parameters_of(lambda a, b=1: 0)
    assert list(broken_calls(released, surface.parameters_of(changed))) == [fault]


@pytest.mark.parametrize(
    ("released", "describe"), [(COMMANDS, surface.commands), (TOOLS, surface.tools)]
)
def test_commands_and_tools_keep_their_options_and_require_no_more(released, describe):
    present = describe()
    for name, options in released.items():
        assert options.keys() <= present[name].keys(), name
        required = {option for option, is_required in present[name].items() if is_required}
        assert all(options.get(option) for option in required), name


def test_the_same_messages_get_the_same_replies():
    with Episode("D0", 1, "", threads=1) as episode:
        for number, turn in enumerate(RESULTS["messages"]):
            reply, released = episode.handle(turn["message"]), dict(turn["reply"])
            # Words for the reader may be bettered. Codes and numbers may not change.
            if "error" in released:
                released["error"] = {k: v for k, v in released["error"].items() if k != "message"}
            assert ("error" in reply) == ("error" in released), turn["message"]
            assert ("clipped" in reply) == (released.pop("clipped", None) is not None)
            assert_keeps(reply, released, f"reply {number}")


def test_the_list_of_worlds_keeps_its_rows():
    listed = {row["id"]: row for row in json.loads(physim_command("worlds --json"))}
    assert_keeps(listed, {row["id"]: row for row in RESULTS["worlds"]})
