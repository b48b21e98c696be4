"""A use of each extra that can share an environment, at its lowest version."""

import anyio
import gymnasium
from distributed import Client as Cluster
from mcp import Client, StdioServerParameters, stdio_client

import physim
from physim.interface.tools import TOOLS
from tests.adapters.commands import program, run
from tests.adapters.model import Model


def test_mcp_lists_the_tools(tmp_path):
    async def names():
        arguments = ["serve", "D0", "--transcripts", str(tmp_path)]
        server = StdioServerParameters(command=program("physim"), args=arguments)
        async with Client(stdio_client(server)) as mcp:
            return [tool.name for tool in (await mcp.list_tools()).tools]

    assert anyio.run(names) == list(TOOLS)


def test_gymnasium_steps():
    game = gymnasium.make("physim.adapters.gymnasium:physim/CAGas-v1", grid_size=16)
    game.reset(seed=0)
    assert game.step(game.action_space.sample())[4]["generations"] == 1


def test_a_model_plays_on_a_cluster(tmp_path):
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with Model() as model, Cluster(n_workers=1, processes=False, **local) as cluster:
        agent = ["--agent", "llm", "--model", "scripted", "--base-url", model.url]
        game = ["--worlds", "ca-gas", "--settings", '{"num_generations": 3}', "--seeds", 0]
        place = ["--scheduler", cluster.scheduler.address, "--out", "runs"]
        run(tmp_path, "physim", "eval", *agent, *game, *place)
    assert len(model.requests) >= 3


def test_a_run_becomes_a_data_frame():
    world = physim.load_world("D0")
    assert len(world.run(world.start(0), [physim.hold(5, [0] * world.dials)]).to_frame()) == 5
