"""No failure of a server passes for the model's ignorance, and all that it bills is counted."""

import hashlib
import json
import re
from itertools import pairwise

import pytest

from physim.agents import Unavailable
from physim.agents.llm import dialogue, tally
from physim.agents.llm.preflight import check_endpoint
from physim.errors import PhysimError
from tests.adapters.apis import REASONING
from tests.adapters.model import Model
from tests.adapters.scripts import Call, gas_reference
from tests.adapters.test_servers import (
    GENERATIONS,
    MODELS,
    error,
    keys_within,
    on_turn,
    play_gas,
    play_world,
    replies,
)

pytestmark = pytest.mark.usefixtures("pauses")
STALE = error(400, "Invalid `signature`. The block is bound to a different conversation.")
CLAUDE = {"api": "anthropic", "model": MODELS["anthropic"]}


def signature(messages):
    """Of all that came before a reply. Marks for the cache are no part of that."""
    text = json.dumps(messages).replace(', "cache_control": {"type": "ephemeral", "ttl": "5m"}', "")
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def stale_replies(request):
    messages = request["messages"]
    signed = ((at, dict(keys_within(m)).get("signature")) for at, m in enumerate(messages))
    return [at for at, found in signed if found and found != signature(messages[:at])]


def ending_with(turns, **changes):
    """Empties the replies of these turns, and changes how they end."""

    def edit(request, body):
        if len(replies(request)) in turns:
            body["choices"][0] |= {"message": {"role": "assistant", "content": None}} | changes

    return edit


def test_a_gateway_that_binds_reasoning_goes_on_without_what_is_stale(tmp_path):
    def sign(request, body):
        block = {"type": "thinking", "signature": signature(request["messages"])}
        body["choices"][0]["message"]["thinking_blocks"] = [block]

    def gateway(**faults):
        return Model(refuse=lambda request: stale_replies(request) and STALE, edit=sign, **faults)

    options = {"settings": {"grid_size": 16, "num_generations": 16}, "retries": 0}
    server = gateway()
    record = play_gas(server, **options)
    assert (record["stopped"], record["turns"], record["dropped_reasoning"]) == ("finished", 16, 11)
    assert len(server.received) == 16 + 1
    kept = ["thinking_blocks" in reply for reply in replies(server.requests[-1])]
    assert kept == [False] * 11 + [True] * 4
    assert all("thinking_blocks" in reply for reply in replies(record))

    with pytest.raises(Unavailable):
        play_gas(gateway(faults={13: 500}), **options, checkpoint=tmp_path / "saved")
    resumed = play_gas(gateway(), **options, checkpoint=tmp_path / "saved")
    assert (resumed["reward"], resumed["dropped_reasoning"]) == (record["reward"], 13)


@pytest.mark.slow
@pytest.mark.parametrize("can_drop", [True, False])
def test_reasoning_that_anthropic_drops_or_refuses_is_counted(can_drop):
    def refuse(request):
        asks_to_drop = "block_binding" in request.get("thinking", {})
        return stale_replies(request) and not (can_drop and asks_to_drop) and STALE

    def sign(request, events):
        dropped = {"type": "thinking_dropped", "reason": "prefix_binding_mismatch"}
        changes = [dropped | {"path": f"messages.{at}.content.0"} for at in stale_replies(request)]
        told = f'"input_transformations": {json.dumps(changes)}, "content": []'
        return events.replace(REASONING, signature(request["messages"])).replace(
            '"content": []', told
        )

    server = Model(refuse=refuse)
    server.edit_stream = sign
    record = play_gas(server, **CLAUDE)
    assert (record["reward"], record["dropped_reasoning"]) == (gas_reference(0), 11)


REFUSALS = [
    {"edit": ending_with([2], finish_reason="content_filter")},
    {"edit": ending_with([2], finish_reason="stop", native_finish_reason="refusal")},
    {"edit": ending_with([2], finish_reason="content_filter: PROHIBITED_CONTENT")},
    {"edit": ending_with([2], message={"content": None, "refusal": "I cannot help with that."})},
    {"refuse": lambda r: len(replies(r)) == 2 and error(400, "Filtered.", code="content_filter")},
]


@pytest.mark.parametrize("provider", REFUSALS)
def test_a_refusal_has_its_own_reason_for_stopping(provider):
    server = Model(**provider)
    record = play_gas(server)
    assert (record["stopped"], record["turns"], record["refusals"]) == ("refused", 2, 3)
    assert record["warning"] == dialogue.REFUSAL
    assert record["input_tokens"] == 1000 * len(server.requests)


@pytest.mark.slow
@pytest.mark.parametrize("api", MODELS)
def test_the_native_apis_tell_a_refusal_and_make_none_of_its_calls(api, world):
    def refusing(request, body):
        body["output"][1]["content"] = [{"type": "refusal", "refusal": "No."}]

    server = Model(lambda messages: [Call("reset", {})], edit=refusing)
    server.edit_stream = lambda request, events: events.replace(
        '"stop_reason": "tool_use"', '"stop_reason": "refusal"'
    )
    record = play_world(server, world, api=api, model=MODELS[api])
    assert (record["stopped"], record["tool_calls"], record["output_tokens"]) == ("refused", 0, 30)


def test_a_refusal_that_passes_costs_no_turn_and_one_that_stays_is_tried_on_resuming(tmp_path):
    once = on_turn(4, error(400, "Filtered.", code="content_filter"))
    record = play_gas(Model(refuse=once))
    assert (record["reward"], record["refusals"]) == (gas_reference(0), 1)
    saved = {"checkpoint": tmp_path / "saved"}
    assert play_gas(Model(**REFUSALS[0]), **saved)["stopped"] == "refused"
    record = play_gas(Model(), **saved)
    assert (record["stopped"], record["reward"]) == ("finished", gas_reference(0))
    assert record["output_tokens"] == 10 * (GENERATIONS + 3)


@pytest.mark.parametrize(
    "ending",
    [
        {"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"},
        {"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"},
    ],
)
def test_geminis_malformed_call_is_told_and_counted_and_is_no_silence(world, pauses, ending):
    server = Model(lambda messages: [Call("status", {})], edit=ending_with(range(1, 5), **ending))
    record = play_world(server, world, max_turns=12)
    assert (record["turns"], record["failed_calls"], record["output_tokens"]) == (12, 4, 120)
    said = [request["messages"][-1]["content"] for request in server.requests[2:6]]
    assert all("could not be read" in text and "contracts" not in text for text in said)
    assert not pauses


@pytest.mark.parametrize("reason", ["error", "abort", "insufficient_system_resource"])
def test_a_reply_that_the_server_broke_off_is_asked_for_again_and_paid_for(reason):
    def edit(request, body):
        if len(server.requests) == 4:
            body["choices"][0]["finish_reason"] = reason

    record = play_gas(server := Model(edit=edit))
    assert (record["turns"], record["reward"]) == (GENERATIONS, gas_reference(0))
    assert record["input_tokens"] == 1000 * (GENERATIONS + 1)


@pytest.mark.slow
@pytest.mark.parametrize("cut", ['"partial_json"', '"type": "message_delta"'])
def test_an_anthropic_stream_that_closes_early_is_asked_for_again(cut):
    def close_early(request, events):
        is_cut = len(server.requests) == 2
        return events[: events.rindex("event:", 0, events.index(cut))] if is_cut else events

    server = Model(lambda messages: [Call("flip_cell", {"x": 1, "y": 1})])
    server.edit_stream = close_early
    record = play_gas(server, **CLAUDE, max_turns=3)
    assert (record["tool_calls"], record["failed_calls"], record["input_tokens"]) == (3, 0, 4000)
    assert server.requests[1] == server.requests[2]


def marks(request):
    return [at for at, m in enumerate(request["messages"]) if "cache_control" in json.dumps(m)]


def test_claude_is_cached_behind_a_gateway_that_allows_it():
    def edit(request, body):
        body["usage"]["prompt_tokens_details"] = {"cached_tokens": 900 * bool(marks(request))}

    server = Model(edit=edit)
    record = play_gas(server, model="anthropic/claude-sonnet-5.5", max_turns=5)
    assert record["cached_tokens"] == 4500 and tally.UNCACHED not in record.get("warning", "")
    assert all(marks(r) == [0, len(r["messages"]) - 1] for *_, r in server.received)
    for before, after in pairwise(request["messages"] for request in server.requests):
        assert after[: len(before)] == before
    server = Model()
    assert tally.UNCACHED not in play_gas(server, model="another").get("warning", "")
    assert not any(marks(request) for *_, request in server.received)


@pytest.mark.parametrize("refusal", [None, error(400, "content: expected a string")])
def test_a_gateway_that_ignores_or_refuses_the_marks_brings_a_warning(refusal):
    server = Model(refuse=lambda request: marks(request) and refusal)
    record = play_gas(server, model="claude-sonnet-5-5")
    assert record["reward"] == gas_reference(0) and tally.UNCACHED in record["warning"]
    assert len(server.received) == GENERATIONS + bool(refusal)


@pytest.mark.slow
@pytest.mark.parametrize("sampling", [{"temperature": 0.7}, {"top_k": 5}, {"max_tokens": 10**6}])
def test_sampling_that_would_not_be_sent_is_refused_before_any_request(sampling):
    with Model() as server, pytest.raises(PhysimError, match=f"sampling: .*{min(sampling)}"):
        check_endpoint("system", "opening", [], **CLAUDE, base_url=server.url, sampling=sampling)
    assert not server.received


@pytest.mark.slow
@pytest.mark.parametrize(
    ("api", "sampling"),
    [
        ("responses", {"temperature": 0.7}),
        ("anthropic", {"thinking": {"type": "adaptive"}, "metadata": {}}),
    ],
)
def test_sampling_that_is_accepted_is_sent(api, sampling):
    play_gas(server := Model(), api=api, model=MODELS[api], sampling=sampling, max_turns=1)
    assert {key: server.requests[0][key] for key in sampling} == sampling


def test_sampling_cannot_name_another_model_than_the_record_does():
    with pytest.raises(PhysimError, match=re.escape("cannot set model")):
        play_gas(Model(), sampling={"model": "another"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "tokens"),
    [("claude-opus-9", 128_000), ("claude-lyric-7", 128_000), ("x/claude-haiku-4.5", 64_000)],
)
def test_a_claude_that_the_library_does_not_know_is_treated_as_the_newest(model, tokens):
    play_gas(server := Model(), api="anthropic", model=model, max_turns=1)
    assert server.requests[0]["max_tokens"] == tokens
