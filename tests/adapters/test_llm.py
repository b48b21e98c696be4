import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from physim.agents import Unavailable
from physim.agents.llm.dialogue import FORGOTTEN
from physim.agents.llm.world import LAST_REPLY, NUDGE, TIME_IS_SHORT, llm
from physim.environments import ca_gas as gas
from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.life import CAGas
from tests.adapters.conformance import REPEATS, SEEDS, Conformance, Rollout
from tests.adapters.model import Model
from tests.adapters.scripts import GAS, SALT, Call, answers_to, gas_reference, parsed


class TestDirect(Conformance):
    def evaluate(self, folder, url, environment, settings):
        options = {"model": "scripted", "base_url": url, "retries": 2}

        def play_world(seed):
            with Episode(settings["world"], seed, SALT, threads=1) as episode:
                record = llm(Client(episode.handle), **options)
                figures = episode.report.summary() | {"ticks_used": episode.ticks_used}
                return figures["prediction"], figures | record

        def play_gas(seed):
            game = CAGas(**settings | {"seed": seed})
            record = gas.llm(game, **options)
            return game.reward, record

        def rollout(seed):
            try:
                play = play_world if environment == "physim" else play_gas
                return Rollout(seed, *play(seed), None)
            except Unavailable as failure:
                return Rollout(seed, None, {}, str(failure))

        with ThreadPoolExecutor(len(SEEDS) * REPEATS) as pool:
            rollouts = list(pool.map(rollout, SEEDS * REPEATS))
        (folder / "records.json").write_text(json.dumps([each.figures for each in rollouts]))
        return rollouts


@pytest.fixture
def play(world):
    """Plays a model, and gives the record and the episode."""
    with Episode(world, SEEDS[0], SALT, threads=1) as episode:

        def play(model, **options):
            with model:
                record = llm(Client(episode.handle), model="m", base_url=model.url, **options)
            return record, episode

        yield play


def explorer(messages):
    """Never calls ready, and answers only on being handed the contracts."""
    if (said := messages[-1]["content"]).startswith(TIME_IS_SHORT):
        answers = answers_to(parsed(said), dict.fromkeys(map(str, range(100)), 0))
        return [Call("answer", {"answers": answers}), Call("finish", {})]
    return [Call("status", {})]


@pytest.mark.parametrize(
    ("limit", "turns"),
    [({"max_turns": 2}, 2), ({"max_turns": 12}, 10), ({"max_tokens": 37_000}, 5)],
)
def test_a_model_near_a_limit_is_shown_the_contracts_in_time(play, limit, turns):
    record, episode = play(Model(explorer), **limit)
    assert (record["stopped"], record["hurried"], record["turns"]) == ("finished", True, turns)
    assert (record["input_tokens"], record["output_tokens"]) == (1000 * turns, 10 * turns)
    assert episode.report.score.answered == len(episode.report.questions)


@pytest.mark.parametrize(("limit", "value"), [("max_turns", 5), ("max_tokens", 5000)])
def test_limits_end_a_model_that_never_finishes(play, limit, value):
    model = Model(lambda messages: [Call("status", {})])
    record, _ = play(model, **{limit: value})
    assert (record["stopped"], len(model.requests)) == (limit, 5)
    assert (model.requests[-1]["messages"][-1]["content"] == LAST_REPLY) == (limit == "max_turns")


def test_a_model_that_only_talks_is_nudged_shown_the_contracts_and_stopped(play):
    record, _ = play(Model(lambda messages: []))
    said = [m["content"].split("\n")[0] for m in record["messages"][2:] if m["role"] == "user"]
    assert said == [NUDGE, NUDGE, TIME_IS_SHORT, NUDGE, NUDGE]
    assert record["stopped"] == "no_tool_calls"


def test_old_results_make_room_when_the_context_overflows(play):
    def cramped(messages):
        kept = [m for m in messages if m["role"] == "tool" and m["content"] != FORGOTTEN]
        return 400 if len(kept) > 3 else explorer(messages)

    record, _ = play(Model(cramped), max_turns=8)
    assert (record["stopped"], record["dropped_results"]) == ("finished", 4)


@pytest.mark.parametrize("body", [b"<html>", b'{"choices": []}', b'{"error": {}}', b"[]"])
def test_a_success_that_holds_no_reply_is_asked_for_again(body):
    game = CAGas(**GAS)
    with Model(faults={2: body}) as model:
        record = gas.llm(game, model="m", base_url=model.url, max_turns=3)
    assert (record["turns"], len(model.requests)) == (3, 4)
    assert game.reward == gas_reference(0, turns=3)


def test_broken_calls_are_refused_and_mended_in_the_history(play):
    broken = [None, {}, {"function": {"name": "run", "arguments": "[1"}}]
    broken += [{"id": 7, "function": {"name": "run", "arguments": "[" * 100_000}}]
    broken += [{"function": {"name": "run", "arguments": '{"program": {"t": NaN, "u": []}}'}}]
    sound = {"function": {"name": "reset", "arguments": {}}}
    model = Model(lambda messages: {"content": "0", "tool_calls": [*broken, sound]})
    _, episode = play(model, max_turns=2)
    _, _, reply, *results, _ = model.requests[1]["messages"]
    assert ["error" in parsed(m["content"]) for m in results] == [True] * len(broken) + [False]
    assert [call["id"] for call in reply["tool_calls"]] == [m["tool_call_id"] for m in results]
    assert all(type(json.loads(c["function"]["arguments"])) is dict for c in reply["tool_calls"])
    assert episode.ticks_used == 200


def test_sampling_reaches_the_endpoint_even_from_a_notebook():
    async def cell(url):
        gas.llm(CAGas(**GAS), model="m", base_url=url, max_turns=1, sampling={"top_k": 3})

    # On a thread, since browser tests may have left an event loop running on this one.
    with Model() as model, ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, cell(model.url)).result()
    assert model.requests[0]["top_k"] == 3


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"base_url": "localhost:8000"}, "must start with http"),
        ({"max_turns": 0}, "max_turns"),
        ({"retries": "many"}, "retries"),
        ({"sampling": 0.5}, "sampling"),
    ],
)
def test_bad_options_are_named(options, reason):
    with Model() as model, pytest.raises(PhysimError, match=reason):
        gas.llm(CAGas(**GAS), **{"model": "m", "base_url": model.url, **options})
    assert not model.requests
