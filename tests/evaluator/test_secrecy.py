"""What an agent can receive says nothing of the world's nature, and holds no hidden value."""

import ast
import json
import re
from pathlib import Path

import pytest

import physim
from physim.evaluator.lab.hints import sample_contracts, sample_preparations
from physim.generator.levels import LEVELS
from physim.interface.compact import for_model
from physim.interface.program import hold
from physim.interface.tools import SYSTEM_PROMPT, TOOLS
from physim.presets import builtin_ids
from tests.evaluator.support import PERSISTENCE, SALT, everything_received, hints_in, reduced


def words_of(schema):
    """A schema without its JSON types, one of which is called "object"."""
    return re.sub(r'"type": "\w+"', "", json.dumps(schema))


def test_the_scan_finds_hints():
    assert hints_in("Two Species of spots on a grid in B0a") == {"species", "spots", "grid", "b0a"}
    assert all(map(hints_in, builtin_ids()))
    assert not hints_in("a general dial, cancelled")


def test_the_prompt_and_the_tools_give_no_hint():
    texts = [SYSTEM_PROMPT] + [tool.description + words_of(tool.schema) for tool in TOOLS.values()]
    assert not hints_in(" ".join(texts))


def test_no_refusal_in_the_source_gives_a_hint():
    package = Path(physim.__file__).parent
    texts = [
        part.value
        for folder in ("interface", "evaluator", "sandbox")
        for path in (package / folder).rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text()))
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", "") in ("Refusal", "CodeError", "SandboxUnavailable")
        for part in ast.walk(call)
        if isinstance(part, ast.Constant) and isinstance(part.value, str)
    ]
    assert len(texts) > 50
    assert not hints_in(" ".join(texts))


def numbers_in(value):
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return [number for item in items for number in numbers_in(item)]
    return [value] if isinstance(value, float) else []


@pytest.mark.parametrize("world", ["D3", "C1"])
def test_no_reply_or_transcript_holds_a_hidden_value(begin, tmp_path, world):
    path = tmp_path / "episode.jsonl"
    episode = begin(reduced(world), transcript=path)
    replies = everything_received(episode)
    text = json.dumps(replies) + " ".join(map(for_model, replies))
    assert not hints_in(text)

    gauges, contract_set = episode.world.wiring.gauges, episode.truth_cache.contract_set()
    hidden = numbers_in(
        [
            dict(episode.world.parameters),
            [(gauge.gain, gauge.offset, gauge.noise, gauge.centre) for gauge in gauges],
            [each.scale for each in contract_set.predictions],
            episode.truth_cache.truth().tolist(),
        ]
    )
    # Round values, such as a count of 2.0, turn up in any reply by chance.
    telling = {f"{value:.7f}"[:-1] for value in hidden if round(value, 5) != value}
    assert len(telling) > 50
    secrets = [SALT, episode.world.fingerprint, episode.world.secret.hex(), *telling]
    written = path.read_text().partition("\n")
    assert [secret for secret in secrets if secret in text + written[2]] == []
    assert SALT not in written[0]
    assert not re.search("strat|witness|held_out|scale", text)


@pytest.mark.slow
def test_nothing_before_finish_tells_a_generated_worlds_level_or_form(begin):
    episode = begin("G1", salt="")
    dials, gauges = episode.world.dials, episode.world.gauges
    calls = [
        {"op": "status"},
        {"op": "run", "program": hold(10**7, [0] * dials)},
        {"op": "run", "program": hold(20, [1] * dials), "series": True},
        {"op": "test_theory", "code": PERSISTENCE},
        {"op": "ready", "confirm": True},
        {"op": "analyse", "code": "contracts[0], preparations"},
        {"op": "submit_theory", "code": PERSISTENCE},
        {"op": "answer", "answers": {"id": 0, "mean": 99}},
        {"op": "status"},
    ]
    replies = list(map(episode.handle, calls))
    text = json.dumps([replies, episode.export_data()])
    kinds = {mechanism.kind for mechanism in episode.preset.mechanisms.values()}
    hidden = {"G1", "generated", "mechanism", *kinds, *episode.preset.mechanisms}
    assert not hints_in(text) and not hidden & set(re.findall(r"\w+", text))
    for level in LEVELS.values():
        assert sample_contracts(level.contracts, dials, gauges) == replies[0]["sample_contracts"]
        assert sample_preparations(level.contracts, gauges) == replies[0]["sample_preparations"]
    assert replies[0]["limits"] == begin().handle({"op": "status"})["limits"]


def test_an_experiment_that_overflows_is_undone_and_names_nothing(begin, tmp_path, caplog):
    path = tmp_path / "unstable.toml"
    path.write_text(UNSTABLE)
    episode = begin(path)
    push, code = hold(400, [1, 1]), "def policy(t, y, mem): return [1, 1]"
    for message in ({"op": "run", "program": push}, {"op": "run_policy", "code": code, "t": 400}):
        error = episode.handle(message)["error"]
        assert error["code"] == "diverged"
        assert not hints_in(error["message"]) and "unstable" not in error["message"]
    assert "unstable" in caplog.text
    assert episode.handle({"op": "run", "program": hold(5, [0, 0])})["experiment"] == 0


def test_ticks_that_a_policy_saw_are_charged_though_it_diverges(begin, tmp_path):
    (path := tmp_path / "unstable.toml").write_text(UNSTABLE)
    code, saved = "def policy(t, y, mem): return [t // 1000] * 2", tmp_path / "t.jsonl"
    call = {"op": "run_policy", "code": code, "t": 1900}
    call["request_id"] = "once"
    with begin(path, transcript=saved) as episode:
        reply = episode.handle(dict(call))
        assert reply["error"]["code"] == "diverged" and episode.handle(dict(call)) == reply
        assert 1000 < (charged := episode.ticks_used) < 1200
        after = episode.handle({"op": "run", "program": hold(5, [0, 0])})
        assert after["budget_left"] == 2000 - charged - 5
    resumed = begin(path, transcript=saved, resume=True)
    assert resumed.handle(dict(call)) == reply and resumed.ticks_used == charged + 5


UNSTABLE = """\
format = 1
id = "unstable"
track = "equations"
side = 8
budget = 2000
settle = 10
equations = { dt = 0.2 }
fields.u = { rate = "u * u * u - u + 3 * input", start = "0" }
dials = { count = 2, radius = [6, 6], strength = [1, 1] }
gauges = { count = 2 }
"""
TELL_POLICY = "def policy(t, y, mem):\n    print(t, y[:24])\n    return [{push}] * 6"
TELL_THEORY = PERSISTENCE.replace("    return np", "    print(history[-1][:24])\n    return np")


def test_code_submitted_after_ready_gets_no_real_reading_back(begin):
    """Whatever the world and the dials, the code is shown the very same readings."""

    def printed(salt, push):
        episode = begin(salt=salt)
        ready = episode.handle({"op": "ready", "confirm": True})
        id, code = ready["preparation_contracts"][0]["id"], TELL_POLICY.format(push=push)
        failing = code.replace("print", "raise ValueError")
        said = [
            episode.handle({"op": "answer_prep", "id": id, "code": failing})["error"]["message"],
            episode.handle({"op": "answer_prep", "id": id, "code": code})["printed"],
            episode.handle({"op": "submit_theory", "code": TELL_THEORY})["printed"],
        ]
        finish = episode.handle({"op": "finish"})
        assert list(finish) == ["score", "by_contract"]
        assert list(finish["score"]) == ["prediction", "preparation", "theory", "answered"]
        return said

    said = printed("one", push=1)
    assert all(len(re.findall(r"\d\.\d+", text)) >= 10 for text in said)
    assert said == printed("other", push=-1)
