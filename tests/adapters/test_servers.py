"""The direct agent against imitations of what providers are documented or known to do."""

import json
import socket
from itertools import pairwise

import pytest

from physim.agents import Unavailable
from physim.agents.llm import dialogue, tally
from physim.agents.llm.endpoints.endpoint import Endpoint
from physim.agents.llm.options import ModelOptions
from physim.agents.llm.preflight import check_endpoint
from physim.agents.llm.world import llm
from physim.environments import ca_gas
from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.interface.tools import TOOLS
from physim.life import CAGas
from tests.adapters.apis import REASONING
from tests.adapters.commands import run
from tests.adapters.model import Model, scripted
from tests.adapters.scripts import GAS, SALT, Call, gas_reference, viewports_in

pytestmark = pytest.mark.usefixtures("pauses")
GENERATIONS = GAS["num_generations"]
MODELS = {"responses": "gpt-6.3-astra", "anthropic": "claude-sonnet-5-5"}
NEEDS_RESPONSES = (
    "Function tools with reasoning_effort are not supported for this model in "
    "/v1/chat/completions. Please use /v1/responses instead."
)


def play_gas(server, settings=GAS, **options):
    game = CAGas(**settings)
    with server:
        record = ca_gas.llm(game, **{"model": "m", "base_url": server.url, **options})
    return record | {"reward": game.reward}


def play_world(server, world, **options):
    with server, Episode(world, 500, SALT, threads=1) as episode:
        record = llm(Client(episode.handle), **{"model": "m", "base_url": server.url, **options})
        return record | {"prediction": episode.conclude().score.prediction}


def error(status, message, **more):
    return status, {"error": {"message": message, **more}}


def on_turn(turn, refusal, times=1):
    """Refuses so many requests of that turn, counted from 0."""
    left = [refusal] * times

    def refuse(request):
        if left and sum(m["role"] == "assistant" for m in request["messages"]) == turn:
            return left.pop()
        return None

    return refuse


def replies(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


def keys_within(value):
    children = value.values() if isinstance(value, dict) else value
    if isinstance(value, dict):
        yield from value.items()
    for child in children if isinstance(value, dict | list) else ():
        yield from keys_within(child)


@pytest.mark.slow
@pytest.mark.parametrize("api", MODELS)
def test_the_native_apis_play_as_chat_completions_do(api, world, reference):
    server = Model()
    record = play_world(server, world, api=api, model=MODELS[api])
    assert record["prediction"] == reference(500).score["prediction"]
    counts = [record[f"{kind}_tokens"] / record["turns"] for kind in ("input", "cached", "output")]
    assert (record["api"], counts) == (api, [1000, 900, 10])
    *_, last = server.received[-1]
    assert json.dumps(last).count(REASONING) == record["turns"] - 1
    assert REASONING not in json.dumps(record)
    schemas = [tool.get("parameters") or tool["input_schema"] for tool in last["tools"]]
    assert schemas == [tool.schema for tool in TOOLS.values()]
    assert not any(tool.get("strict") for tool in last["tools"])
    assert play_gas(Model(), api=api, model=MODELS[api])["reward"] == gas_reference(0)


@pytest.mark.slow
def test_a_model_that_refuses_tools_on_chat_completions_gets_the_responses_api():
    server = Model(refuse=lambda request: "messages" in request and error(400, NEEDS_RESPONSES))
    sampling = {"reasoning_effort": "high", "max_completion_tokens": 500}
    record = play_gas(server, model="gpt-99", sampling=sampling)
    assert (record["api"], record["reward"]) == ("responses", gas_reference(0))
    (_, _, first), (path, _, second), *_ = server.received
    assert (len(server.received), path) == (GENERATIONS + 1, "/v1/responses")
    assert first["reasoning_effort"] == second["reasoning"]["effort"] == "high"
    assert (second["max_output_tokens"], second["store"]) == (500, False)
    assert not sampling.keys() & second.keys()
    assert REASONING in json.dumps(server.received[-1][2])


def test_an_api_that_was_asked_for_is_kept():
    with pytest.raises(Unavailable, match="/v1/responses"):
        play_gas(Model(refuse=lambda request: error(400, NEEDS_RESPONSES)), api="chat")


@pytest.mark.slow
def test_anthropic_is_asked_to_cache_a_prefix_that_the_next_request_repeats(world, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-openai")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-of-anthropic")
    server = Model()
    play_world(server, world, api="anthropic", model=MODELS["anthropic"])
    for _, headers, request in server.received:
        assert "key-of-anthropic" in str(headers) and "key-of-openai" not in str(headers)
        assert request["system"][-1]["cache_control"]
        assert request["messages"][-1]["content"][-1].pop("cache_control")
    for (*_, before), (*_, after) in pairwise(server.received):
        assert after["messages"][: len(before["messages"])] == before["messages"]


@pytest.mark.parametrize(
    ("model", "variables", "api"),
    [
        pytest.param("claude-x", {"ANTHROPIC_BASE_URL"}, "anthropic", marks=pytest.mark.slow),
        ("claude-x", {"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"}, "chat"),
        ("other", {"OPENAI_BASE_URL"}, "chat"),
    ],
)
def test_the_api_follows_from_the_model_and_the_address(monkeypatch, model, variables, api):
    with Model() as server:
        for name in variables:
            monkeypatch.setenv(name, server.url)
        assert Endpoint(ModelOptions(model=model)).api_name == api


@pytest.mark.slow
def test_the_native_apis_contact_no_other_host(tmp_path):
    code = f"""
import sys
from physim.environments.ca_gas import CAGas, llm
for api, model in {MODELS}.items():
    print(llm(CAGas(**{GAS}), model=model, api=api, base_url=sys.argv[1], max_turns=2)["turns"])
"""
    with Model() as server:
        assert run(tmp_path, "python", "-c", code, server.url).split()[-2:] == ["2", "2"]


def test_mistral_gets_no_user_message_straight_after_a_tool():
    def refuse(request):
        roles = [message["role"] for message in request["messages"]]
        if ("tool", "user") in pairwise(roles):
            return 400, {"object": "error", "message": "Unexpected role 'user' after role 'tool'"}
        return None

    server = Model(refuse=refuse)
    assert play_gas(server)["reward"] == gas_reference(0)
    assert len(server.received) == GENERATIONS + 1


@pytest.mark.parametrize(("reasoning", "refusals"), [("Hm.", 0), ("", 0), (None, 1)])
def test_deepseek_gets_its_reasoning_back(reasoning, refusals):
    def refuse(request):
        if any(reply.get("reasoning_content") != (reasoning or "") for reply in replies(request)):
            return error(400, "The `reasoning_content` in the thinking mode must be passed back.")
        return None

    def edit(request, body):
        body["choices"][0]["message"]["reasoning_content"] = reasoning

    server = Model(refuse=refuse, edit=edit)
    assert play_gas(server)["reward"] == gas_reference(0)
    assert len(server.received) == GENERATIONS + refusals


def test_a_server_that_refuses_its_own_reasoning_is_not_sent_it():
    def refuse(request):
        if any("reasoning_content" in reply for reply in replies(request)):
            return error(400, "'messages.2': property 'reasoning_content' is unsupported")
        return None

    def edit(request, body):
        body["choices"][0]["message"]["reasoning_content"] = "Hm."

    assert play_gas(Model(refuse=refuse, edit=edit))["reward"] == gas_reference(0)


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        ((429, [{"error": {"message": "Quota exceeded. Please retry in 55.2s."}}]), 55.2),
        (error(429, "Quota exceeded.", details=[{"retryDelay": "41s"}]), 41),
        (error(429, "Rate limit reached. Please try again in 1m3.5s."), 63.5),
        (error(429, "Rate limit reached. Please try again in 250ms."), 0.25),
        ((*error(503, "Busy."), {"Retry-After": "90"}), 90),
        (error(200, "Rate limit exceeded. Try again in 20 seconds.", code=429), 20),
    ],
)
def test_the_wait_is_as_long_as_the_server_says(pauses, refusal, seconds):
    assert play_gas(Model(refuse=on_turn(2, refusal)))["reward"] == gas_reference(0)
    assert len(pauses) == 1 and seconds <= pauses[0] <= 1.25 * seconds


def test_a_limit_on_tokens_a_minute_is_waited_out_with_nothing_dropped(pauses):
    refusal = error(
        429, "Limit reached on tokens per minute: Limit 6000, Used 5000, Requested 1200"
    )
    record = play_gas(Model(refuse=on_turn(5, refusal, times=8)))
    assert (record["reward"], record["dropped_results"]) == (gas_reference(0), 0)
    assert sum(pauses) > 60


@pytest.mark.parametrize(
    "refusal",
    [
        error(401, "Incorrect API key provided: sk-very-secret"),
        error(404, "No such model."),
        error(400, "Unknown parameter."),
        error(429, "You exceeded your quota.", code="insufficient_quota"),
        error(429, "Rate limit reached on tokens per day. Please try again in 3h10m."),
    ],
)
def test_what_waiting_cannot_cure_fails_at_once(pauses, monkeypatch, refusal):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    with pytest.raises(Unavailable, match=refusal[1]["error"]["message"][:12]) as failure:
        play_gas(Model(refuse=lambda request: refusal))
    assert not pauses and "sk-very-secret" not in str(failure.value)


def test_groqs_tool_use_failed_is_a_malformed_call_of_which_the_model_is_told(world):
    refusal = error(400, "Failed.", code="tool_use_failed", failed_generation="<function=run{")
    server = Model(lambda messages: [Call("status", {})], refuse=on_turn(1, refusal))
    record = play_world(server, world, max_turns=12)
    assert (record["turns"], record["tool_calls"], record["failed_calls"]) == (12, 12, 1)
    assert "<function=run{" in server.requests[1]["messages"][-1]["content"]


def test_gemini_accepts_the_schemas(world, reference):
    def refuse(request):
        for key, value in keys_within(request["tools"]):
            if key in ("anyOf", "additionalProperties") or (key == "properties" and not value):
                return error(400, f"Invalid JSON payload: {key}")
        return None

    assert play_gas(Model(refuse=refuse))["reward"] == gas_reference(0)
    record = play_world(Model(refuse=refuse), world)
    assert record["prediction"] == reference(500).score["prediction"]


def test_reasoning_that_is_only_in_the_total_counts_towards_the_limit():
    server = Model(edit=lambda request, body: body["usage"].update(total_tokens=51_000))
    record = play_gas(server, max_tokens=150_000)
    assert (record["stopped"], record["output_tokens"]) == ("max_tokens", 3 * 50_000)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Please reduce the length of the messages or completion."),
        error(400, "Invalid request: Your request exceeded model token limit: 8192"),
        error(400, "the request exceeds the available context size, try increasing it"),
        error(400, "The input token count (9000) exceeds the maximum number of tokens allowed."),
        error(400, "prompt is too long: 201000 tokens > 200000 maximum"),
        error(422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192"),
        error(422, "This model's maximum context length is 8192 tokens."),
        error(200, "This endpoint's maximum context length is 8192 tokens.", code=400),
        (413, "Payload Too Large"),
        error(429, "Request too large for m on tokens per min (TPM): Limit 6000, Requested 7200."),
        error(413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 7200, so"),
    ],
)
def test_an_overflow_in_any_words_makes_room(pauses, refusal):
    server = Model(refuse=lambda request: viewports_in(request["messages"]) > 5 and refusal)
    record = play_gas(server)
    assert (record["stopped"], record["reward"]) == ("finished", gas_reference(0))
    assert (len(server.received), pauses) == (GENERATIONS + 1, [])


@pytest.mark.slow
@pytest.mark.parametrize("api", MODELS)
def test_the_native_apis_make_room_and_retry(api):
    server = Model(
        lambda messages: 400 if viewports_in(messages) > 5 else scripted(messages),
        faults={1: 429, 2: 500, 3: b"<html>"},
    )
    record = play_gas(server, api=api, model=MODELS[api])
    assert (record["reward"], len(server.received)) == (gas_reference(0), GENERATIONS + 4)


def test_a_context_that_runs_out_is_scored_with_a_warning():
    record = play_gas(Model(lambda messages: 400 if len(messages) > 2 else []))
    assert (record["stopped"], record["turns"]) == ("context_window", 1)
    assert dialogue.OUT_OF_ROOM in record["warning"]


def test_replies_that_were_cut_off_are_counted():
    def edit(request, body):
        if len(replies(request)) < 2:
            body["choices"][0]["finish_reason"] = "length"

    record = play_gas(Model(edit=edit))
    assert record["truncated_replies"] == 2 and tally.TRUNCATED in record["warning"]


def test_the_token_limit_holds_where_the_server_counts_none():
    record = play_gas(Model(edit=lambda request, body: body.pop("usage")), max_tokens=3000)
    assert (record["stopped"], record["warning"]) == ("max_tokens", tally.UNCOUNTED)
    assert record["input_tokens"] + record["output_tokens"] >= 3000


@pytest.mark.parametrize("context", [2048, 10**6])
def test_ollamas_silent_dropping_is_noticed(context):
    def edit(request, body):
        read = min(len(json.dumps(request, ensure_ascii=False)) // 3, context)
        body["usage"] = {"prompt_tokens": read, "completion_tokens": 10}

    record = play_gas(Model(edit=edit), GAS | {"num_generations": 30})
    assert record.get("warning") == (tally.HISTORY_LOST if context == 2048 else None)


def test_a_board_that_empties_is_not_taken_for_dropped_messages():
    def edit(request, body):
        tokens_per_viewport = 2000 if len(replies(request)) < 8 else 10
        turns = (m for m in request["messages"] if m["role"] == "user")
        read = viewports_in(request["messages"]) * tokens_per_viewport + 20 * len(list(turns))
        body["usage"] = {"prompt_tokens": read, "completion_tokens": 10}

    assert "warning" not in play_gas(Model(edit=edit), GAS | {"num_generations": 40})


def silence(request, body):
    body["choices"][0]["message"], body["usage"]["completion_tokens"] = {"content": ""}, 0
    body["usage"]["total_tokens"] = body["usage"]["prompt_tokens"]


TOO_LONG = error(400, "request (1400 tokens) exceeds the available context size (1024 tokens)")
UNHEARD = {
    "first prompt does not fit": {"refuse": lambda request: TOO_LONG},
    "the reply is empty": {"edit": silence},
}


@pytest.mark.parametrize("reason", UNHEARD)
def test_a_model_that_was_never_heard_has_no_score(world, reason):
    with pytest.raises(Unavailable, match=reason):
        play_gas(Model(**UNHEARD[reason]))
    with pytest.raises(Unavailable, match=reason):
        play_world(Model(**UNHEARD[reason]), world)
    with Model(**UNHEARD[reason]) as server, pytest.raises(PhysimError, match=reason):
        check_endpoint("system", "opening", [], model="m", base_url=server.url)


def test_the_quick_check_is_one_request_and_soon_gives_up_on_a_dead_address(pauses):
    with Model(lambda messages: []) as server:
        check_endpoint("system", "opening", [], model="m", base_url=server.url)
    assert len(server.received) == 1
    with socket.socket() as unheard, pytest.raises(PhysimError, match="Connection error"):
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        check_endpoint("system", "opening", [], model="m", base_url=url)
    assert sum(pauses) < 2


@pytest.mark.parametrize(
    ("text", "prompt_tokens", "finish_reason", "cause"),
    [
        ('0 <tool_call>{"name": "status"}</tool_call>', 3000, "stop", tally.CALLS_AS_TEXT),
        ("0. I call status()", 3000, "stop", tally.CALLS_AS_TEXT),
        ("0. Hello.", 400, "stop", tally.TOOLS_UNSEEN),
        ("0. Let me think", 3000, "length", tally.CALLS_CUT_OFF),
        ("0. Hello.", 3000, "stop", tally.CALLS_UNUSED),
    ],
)
def test_a_model_that_made_no_call_is_scored_with_the_likely_cause(
    world, text, prompt_tokens, finish_reason, cause
):
    def edit(request, body):
        body["usage"] = {"prompt_tokens": prompt_tokens, "completion_tokens": 10}
        body["choices"][0]["finish_reason"] = finish_reason

    record = play_world(Model(lambda messages: {"content": text}, edit=edit), world)
    assert record["prediction"] < 0 == record["tool_calls"]
    assert record["warning"].split("\n")[0] == cause


def test_text_that_cannot_be_encoded_does_not_end_the_conversation():
    record = play_gas(Model(lambda messages: {"content": "0 \ud83d", "score": float("nan")}))
    assert record["stopped"] == "finished"


def test_ca_gas_leaves_the_prefix_of_most_requests_unchanged():
    server = Model()
    play_gas(server, GAS | {"num_generations": 41})
    sent = [request["messages"] for request in server.requests]
    assert sum(after[: len(before)] != before for before, after in pairwise(sent)) == 4
    assert {viewports_in(messages) for messages in sent[3:]} == set(range(4, 12))
