"""A model with tool calls alone does well on D2, and equally well through each harness."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters, stdio_client

from physim.agents.llm.world import llm
from physim.evaluator import Episode
from physim.interface.client import Client
from tests.adapters.commands import environment, program
from tests.adapters.model import Model
from tests.adapters.scripts import SALT, Call
from tests.lab.scripted import CALLS, SEED, WORLD

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def direct():
    """The replies that the model is sent by the direct agent, and then the report."""

    def act(messages):
        return [Call(*CALLS[sum(message["role"] == "tool" for message in messages)])]

    with Model(act) as model, Episode(WORLD, SEED, SALT, threads=1) as episode:
        llm(Client(episode.handle), model="scripted", base_url=model.url)
    return model.results(0), episode.report


def test_it_fits_tests_and_scores_within_few_calls_and_short_replies(direct):
    replies, report = direct
    assert len(CALLS) < 25
    assert sum(len(reply.encode()) for reply in replies) < 100_000
    assert not any('"error"' in reply for reply in replies)
    (tested,) = json.loads(replies[-3].partition("\n")[0])["calls"]
    ratios = sorted(tested["rmse"][gauge] / noise for gauge, noise in tested["noise"].items())
    assert ratios[len(ratios) // 2] < 2
    assert min(report.score.prediction, report.score.theory) >= 0.9


def test_it_gets_the_same_replies_and_score_over_mcp(direct, tmp_path):
    arguments = ["serve", WORLD, "--seed", str(SEED), "--transcripts", str(tmp_path)]
    server = StdioServerParameters(
        command=program("physim"), args=arguments, env=environment(tmp_path)
    )

    async def play():
        with (tmp_path / "errors.log").open("w") as log:
            async with McpClient(stdio_client(server, errlog=log), mode="legacy") as client:
                return [(await client.call_tool(*call)).content[0].text for call in CALLS]

    # On a thread, since browser tests may have left an event loop running on this one.
    with ThreadPoolExecutor(1) as pool:
        *replies, last = pool.submit(asyncio.run, play()).result()
    assert replies == direct[0]
    assert json.loads(last)["score"] == vars(direct[1].score)
