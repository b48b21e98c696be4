"""A conversation that is cut off carries on from its checkpoint, and no reply is paid for twice."""

import pytest

from physim.agents import Unavailable
from physim.agents.llm.world import llm
from physim.environments import ca_gas
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.life import CAGas
from tests.adapters.model import Model
from tests.adapters.scripts import GAS, SALT, gas_reference


class Killed(Exception):
    pass


def options(server, folder):
    return {"model": "m", "base_url": server.url, "retries": 0, "checkpoint": folder / "saved"}


def play_world(server, world, folder, killed_after=None):
    """Dies once the episode has acted on that many messages, before the reply arrives."""
    with Episode(world, 500, SALT, transcript=folder / "log", resume=True, threads=1) as episode:
        replies = []

        def send(message):
            replies.append(episode.handle(message))
            if len(replies) == killed_after:
                raise Killed
            return replies[-1]

        record = llm(Client(send), **options(server, folder))
        return record, episode.conclude().score.prediction, episode.ticks_used


def test_a_world_carries_on_after_each_failure_of_the_endpoint(world, reference, tmp_path):
    with Model(faults={2: 500, 4: 401}) as server:
        for _ in server.faults:
            with pytest.raises(Unavailable, match="scripted failure"):
                play_world(server, world, tmp_path)
        record, prediction, ticks = play_world(server, world, tmp_path)
    expected = reference(500)
    assert (prediction, ticks) == (expected.score["prediction"], expected.ticks_used)
    assert expected.matches(server.results(0))
    assert len(server.requests) - 2 == record["turns"] == record["input_tokens"] / 1000


def test_a_call_whose_reply_was_lost_is_not_charged_again(world, reference, tmp_path):
    lives = 0
    with Model() as server:
        while True:
            try:
                # Each life repeats the call that the last died in, so each gets further.
                record, prediction, ticks = play_world(server, world, tmp_path, 2 + lives % 3)
                break
            except Killed:
                lives += 1
    expected = reference(500)
    assert lives > 10 and len(server.requests) == record["turns"]
    assert (prediction, ticks) == (expected.score["prediction"], expected.ticks_used)


def test_ca_gas_is_played_again_from_the_saved_replies_even_if_the_last_is_torn(tmp_path):
    with Model(faults={8: 500}) as server:
        with pytest.raises(Unavailable):
            ca_gas.llm(CAGas(**GAS), **options(server, tmp_path))
        saved = tmp_path / "saved"
        saved.write_bytes(saved.read_bytes()[:-20])
        ca_gas.llm(game := CAGas(**GAS), **options(server, tmp_path))
    assert (game.reward, len(server.requests)) == (gas_reference(0), GAS["num_generations"] + 2)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("rubbish\n", "is damaged"),
        ('{"format": "physim-conversation", "version": 3, "id": "a"}\n', "of version 1"),
        ('{"format": "physim-conversation", "version": 1, "id": "a"}\n["phase", 1]\n', "event 1"),
    ],
)
def test_a_checkpoint_that_cannot_be_used_is_named_and_kept(tmp_path, text, fault):
    (tmp_path / "saved").write_text(text)
    with Model() as server, pytest.raises(Unavailable, match=f"saved: .*{fault}"):
        ca_gas.llm(CAGas(**GAS), **options(server, tmp_path))
    assert (tmp_path / "saved").read_text() == text and not server.requests
