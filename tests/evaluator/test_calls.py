"""Calls as language models write them: each is the clean call, or a refusal that says why."""

import json
import random

import pytest

from physim.interface import lenient
from physim.interface.lenient import Refusal
from physim.interface.tools import TOOLS
from physim.life.prompt import FLIP_TOOL
from tests.evaluator.support import IDLE

U, ZEROS = [0.5, 1, 0, 0, 0, -1], [0] * 6
HOLD, RAMP = {"t": 10, "u": U}, {"t": 8, "u_start": ZEROS, "u_end": U}
REPEAT = {"repeat": 2, "program": [HOLD, RAMP]}
POLICY = IDLE.format(dials=6)
FILLERS = [None, [], {}, "", "null", 0, 0.0, False]


def run(program, **more):
    return {"op": "run", "program": program, **more}


@pytest.mark.parametrize(
    ("loose", "clean"),
    [
        (HOLD | dict.fromkeys(["u_start", "u_end", "repeat", "program"]), HOLD),
        (HOLD | {"u_start": [], "u_end": [], "repeat": 0, "program": []}, HOLD),
        (HOLD | {"u_start": ZEROS, "u_end": ZEROS, "repeat": 1, "program": [{"t": 0}]}, HOLD),
        (HOLD | {"u_start": U, "u_end": U}, HOLD),
        ({"t": 3, "u": ZEROS, "u_start": ZEROS, "u_end": ZEROS}, {"t": 3, "u": ZEROS}),
        (RAMP | {"u": ZEROS, "repeat": 1}, RAMP),
        (REPEAT | {"t": 1, "u": ZEROS}, REPEAT),
        ({"repeat": 1, "program": [HOLD], "t": 0, "u": ZEROS}, HOLD),
        (repr([HOLD]), HOLD),
        ("({'t': 10, 'u': (.5, 1., 0, 0, 0, -1), 'repeat': None},)", HOLD),
        ('[{"t": 10, "u": [0.5, 1, 0, 0, 0, -1,],},]', HOLD),
        ("[{t: +10, u: [+0.5, +1, 0, 0, 0, -1]}]", HOLD),
        *((json.dumps([HOLD]) + stray, HOLD) for stray in ("]", "}", '",', "</tool_call>", "{}")),
        (f"Here it is:\n```json\n{json.dumps(HOLD)}\n```\nThat is all.", HOLD),
    ],
)
def test_a_loose_program_gives_the_result_of_the_clean_one(begin, loose, clean):
    expected = begin().handle(run([clean]))
    assert "error" not in expected
    assert begin().handle(run(loose)) == expected


@pytest.mark.parametrize(
    "loose",
    [
        {"series": True, "channels": [1, 2]},
        {"series": "true", "observe": {"channels": "[1, 2,]", "series": None}, "window": 0},
        {"observe": "{'series': True, 'channels': (1, 2)}", "series": True, "request_id": ""},
    ],
)
def test_keys_of_observe_may_stand_beside_the_program(begin, loose):
    clean = run(HOLD, observe={"series": True, "channels": [1, 2]})
    assert begin().handle(run(HOLD, **loose)) == begin().handle(clean)


def test_a_bare_zero_is_gauge_0_unless_other_keys_are_filled_with_zeros(episode):
    assert list(episode.handle(run(HOLD, observe={"channels": 0}))["tail_mean"]) == ["0"]
    assert len(episode.handle(run(HOLD, observe={"channels": 0, "stride": 0}))["tail_mean"]) == 24


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (run(HOLD | {"u_start": ZEROS, "u_end": [1] * 6}), "mixes t, u, u_end"),
        (run(HOLD | {"repeat": 3, "program": None}), "mixes repeat, t, u"),
        (run(REPEAT | {"t": 50}), "mixes program, repeat, t"),
        (run({"t": 0, "u": U, "u_start": None}), "program[0].t: must be a whole number, 1 or more"),
        (run({"t": 5, "u": [], "u_start": None}), "program[0].u: must be a list of 6 numbers"),
        (run({"repeat": 0, "program": [HOLD]}), "program[0].repeat: must be a whole number"),
        (run([]), "program: is empty"),
        (run(json.dumps(HOLD) + ", " + json.dumps(RAMP)), "more data after a whole JSON value"),
        (run({"t": 5, "u": "[0] * 6"}), "more data after a whole JSON value"),
        (run("[{'t': 5, 't': 6}]"), "'t' twice"),
        (run('[{"t": 5, "u": [0, 0'), "not valid JSON"),
        (run(HOLD, window=3, observe={"window": 4}), "both inside it and beside it"),
        ({"op": "run_policy", "t": 1, "code": "```\na\n```\nor\n```\nb\n```"}, "2 fenced blocks"),
        ({"op": "run_policy", "t": 1, "code": "```python\n```"}, "no code in it"),
    ],
)
def test_a_call_whose_meaning_is_in_doubt_is_refused_with_the_cause(episode, message, cause):
    assert cause in episode.handle(message)["error"]["message"]
    assert episode.ticks_used == 0


@pytest.mark.parametrize(
    "loose",
    [
        f"Here is my policy:\n\n```python\n{POLICY}```\n\nIt rests. That's all.",
        f"Try this: ```python\n{POLICY.rstrip()}```",
        f"```python\n{POLICY}",
        f"{POLICY}```",
        "".join(f"    {line}\n" for line in POLICY.splitlines()),
        "1. The code\n   ```py\n" + "".join(f"   {x}\n" for x in POLICY.splitlines()) + "   ```",
    ],
)
def test_code_is_found_among_prose_fences_and_indentation(episode, loose):
    assert lenient.source_code(loose, "code").strip() == POLICY.strip()
    assert episode.handle({"op": "run_policy", "code": loose, "t": 3})["ticks_run"] == 3


def test_a_fence_in_a_string_or_a_comment_is_part_of_the_code():
    code = f'"""Use it so:\n```python\npolicy()\n```\n"""\n# ~~~~~~\n# ```\n{POLICY}'
    assert lenient.source_code(code, "code") == code
    assert lenient.source_code(f"```\n{code}\n```", "code") == code.rstrip()


def test_mending_leaves_the_inside_of_strings_alone():
    text = """{'code': 'x = (1,) + [True,]\\n"a": +1', "b": "it's None,]",}"""
    assert lenient.decoded(text, "text") == {
        "code": 'x = (1,) + [True,]\n"a": +1',
        "b": "it's None,]",
    }


@pytest.mark.parametrize("text", ['["' + '\\"' * 200_000, "[" + "," + " " * 400_000, "(" * 400_000])
def test_long_broken_text_is_refused(text):
    with pytest.raises(Refusal):
        lenient.decoded(text, "text")


def filled(value, schema, filler):
    """The value, with `filler()` in every optional key that its schema has and that it lacks."""
    if "items" in schema and isinstance(value, list):
        return [filled(item, schema["items"], filler) for item in value]
    if "properties" not in schema:
        return value

    def missing(inner):
        return filled({}, inner, filler) if "properties" in inner and filler.nests else filler()

    return {
        key: filled(value[key], inner, filler) if key in value else missing(inner)
        for key, inner in schema["properties"].items()
    }


def valid_calls(rng):
    """A whole episode of clean calls."""

    def setting():
        return [rng.choice([0, 0, 1, round(rng.uniform(-1, 1), 2)]) for _ in range(6)]

    def segment(may_repeat=True):
        ticks = rng.randint(1, 9)
        shapes = [{"t": ticks, "u": setting()}, {"t": ticks, "u": ZEROS}]
        shapes.append({"t": ticks, "u_start": rng.choice([ZEROS, setting()]), "u_end": setting()})
        if may_repeat:
            shapes.append({"repeat": rng.randint(1, 3), "program": [segment(False)]})
        return rng.choice(shapes)

    def observe():
        # One of window and stride is always left out: `channels: 0` alone means gauge 0.
        every = {"channels": [0, 5], rng.choice(["window", "stride"]): 3, "series": True}
        chosen = dict(rng.sample(list(every.items()), rng.randint(0, 3)))
        return {"observe": chosen} if chosen else {}

    def answer(id):
        low = rng.choice([0, rng.uniform(-1, 0)])
        forms = {"mean": low, "samples": [low, 1], "quantiles": [[0.1, low], [0.9, 1]]}
        return dict([("id", id), rng.choice(list(forms.items()))])

    yield "status", {}
    for _ in range(4):
        yield "run", {"program": [segment() for _ in range(3)], **observe()}
    yield "run_policy", {"code": POLICY, "t": 3, **observe()}
    yield "readings", {"experiment": rng.randint(0, 4), **observe()}
    yield "reset", {}
    yield "ready", {}
    yield "ready", {"confirm": True}
    yield "answer", {"answers": [answer(id) for id in range(8)]}
    yield "finish", {}


class Filler:
    def __init__(self, kinds, rng):
        self.kinds, self.rng, self.nests = kinds, rng, rng.random() < 0.5

    def __call__(self):
        return self.rng.choice(self.kinds)


@pytest.mark.parametrize("kinds", [*([one] for one in FILLERS), FILLERS[:5]], ids=repr)
def test_filling_the_optional_keys_of_valid_calls_changes_no_reply(begin, kinds):
    for seed in range(3):
        rng = random.Random(f"{seed} {kinds}")
        with begin() as episode, begin() as twin:
            for name, clean in valid_calls(rng):
                loose = filled(clean, TOOLS[name].schema, Filler(kinds, rng))
                expected = twin.handle({"op": name, **clean})
                assert "error" not in expected or expected["error"]["code"] == "needs_confirm"
                assert episode.handle({"op": name, **loose}) == expected, loose
            assert episode.transcript.entries[-2] == twin.transcript.entries[-2]


@pytest.mark.parametrize("loose", ["{'x': 0, 'y': +4,}", '{"x": "0", "y": 4.0, "z": null}}'])
def test_the_tool_of_ca_gas_is_read_in_the_same_way(loose):
    assert FLIP_TOOL.parse(loose) == {"x": 0, "y": 4}
