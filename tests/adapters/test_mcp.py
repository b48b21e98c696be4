import asyncio
import json
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager
from types import SimpleNamespace

import httpx2
import psutil
import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from typer.testing import CliRunner

from physim.adapters.mcp.http import http_server, listen, tokens_for, url_of
from physim.adapters.mcp.resumable import ResumableEpisode, close_idle
from physim.adapters.mcp.server import build_server
from physim.cli.main import app
from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.interface.compact import for_model
from physim.interface.tools import SYSTEM_PROMPT, TOOLS, tools_offered
from physim.presets import load_preset
from tests.adapters.commands import TIMEOUT, environment, everything_written, program
from tests.adapters.conformance import SEEDS
from tests.adapters.scripts import SALT, parsed, world_script
from tests.evaluator.test_pages import contracts_in, made_up

EPISODES = 8
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def wait_for(coroutine):
    # On a thread, since browser tests may have left an event loop running on this one.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, asyncio.wait_for(coroutine, TIMEOUT)).result()


async def ask(client, name, **arguments):
    return parsed((await client.call_tool(name, arguments)).content[0].text)


async def play_script(connect, reconnect_after=()):
    """Gives each result. Text that is not JSON cannot travel as arguments, so it goes in one."""
    script, results, replies, turn = world_script(), [], None, 0
    while not (replies and "score" in replies[0]):
        async with connect() as client:
            while not (replies and "score" in replies[0]):
                calls, replies, turn = script.send(replies), [], turn + 1
                for number, call in enumerate(calls):
                    sent = call.sent or {}
                    sent = {"program": sent} if isinstance(sent, str) else sent
                    ticket = {"request_id": f"{turn}.{number - call.is_retry}"}
                    result = await client.call_tool(call.name, sent | ticket)
                    results.append(result.content[0].text)
                    replies.append(parsed(results[-1]))
                    assert result.is_error == ("error" in replies[-1])
                if turn in reconnect_after:
                    break
    return results


@pytest.mark.slow
def test_stdio_plays_an_episode_across_a_restart(tmp_path, world, reference):
    arguments = ["serve", world, "--seed", "500", "--transcripts", str(tmp_path)]
    server = StdioServerParameters(
        command=program("physim"), args=arguments, env=environment(tmp_path)
    )
    phases = []

    @asynccontextmanager
    async def connect():
        with (tmp_path / "errors.log").open("a") as log:
            async with Client(stdio_client(server, errlog=log), mode="legacy") as client:
                assert client.instructions == SYSTEM_PROMPT
                status = await ask(client, "status")
                phases.append((status["phase"], status["budget_left"]))
                if status["phase"] == "answering":
                    assert (await ask(client, "reset"))["error"]["code"] == "wrong_phase"
                yield client

    results = wait_for(play_script(connect, reconnect_after=[4]))
    assert not reference(500).differences(results)
    assert parsed(results[-1])["score"] == reference(500).score
    budget = load_preset(world).budget
    assert phases == [("exploring", budget), ("answering", budget - reference(500).ticks_used)]
    assert SALT not in everything_written(tmp_path)
    assert not (tmp_path / "hosts.log").exists()


@pytest.mark.slow
def test_a_server_that_is_started_twice_takes_the_episode_at_its_first_call(tmp_path, world):
    arguments = ["serve", world, "--transcripts", str(tmp_path), "--without", "code"]
    variables = environment(tmp_path, WITHOUT_LANDLOCK="1")
    server = StdioServerParameters(command=program("physim"), args=arguments, env=variables)

    async def start_twice(log):
        async with Client(stdio_client(server, errlog=log)) as first:
            names = [tool.name for tool in (await first.list_tools()).tools]
            async with Client(stdio_client(server, errlog=log)) as second:
                used, refused = await ask(second, "reset"), await ask(first, "reset")
            return names, used, refused, await ask(first, "status")

    with (tmp_path / "errors.log").open("w") as log:
        names, used, refused, status = wait_for(start_twice(log))
    assert names == list(tools_offered("code"))
    assert refused["error"]["code"] == "in_use"
    assert used["budget_left"] == status["budget_left"] == load_preset(world).budget - 200


def test_a_machine_that_cannot_confine_code_is_refused_with_the_choices(monkeypatch):
    monkeypatch.setattr("physim.sandbox.sandbox.obstacle", lambda: "that needs Landlock")
    error = str(CliRunner().invoke(app, ["serve", "D0"]).exception)
    assert "needs Landlock" in error and "--without code" in error


@pytest.fixture(scope="module")
def served(tmp_path_factory, world):
    """Each episode's line of output, from a server that must then end cleanly."""
    folder = tmp_path_factory.mktemp("http")
    command = [program("physim"), "serve", world, "--seed", str(SEEDS[0]), "--http", "--port", "0"]
    command += ["--episodes", str(EPISODES + 2), "--transcripts", str(folder)]
    command += ["--allow-host", "Tunnel.example"]
    with (
        (folder / "errors.log").open("w") as log,
        subprocess.Popen(command, env=environment(folder), stdout=subprocess.PIPE, stderr=log) as p,
    ):
        try:
            yield [json.loads(p.stdout.readline()) for _ in range(EPISODES + 2)]
            p.send_signal(signal.SIGTERM)
            p.wait(TIMEOUT)
        finally:
            p.kill()
    written = everything_written(folder)
    assert SALT not in written
    assert "Traceback" not in (folder / "errors.log").read_text()


@asynccontextmanager
async def over_http(entry, mode="auto"):
    headers = {"Authorization": f"Bearer {entry['token']}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=TIMEOUT, trust_env=False) as http,
        Client(streamable_http_client(entry["url"], http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.mark.slow
def test_eight_clients_at_once_each_have_their_own_episode(served, reference, world):
    async def play_all():
        def play(entry, mode):
            return play_script(lambda: over_http(entry, mode), reconnect_after=[2, 4])

        results = await asyncio.gather(*map(play, served[:EPISODES], ["auto", "legacy"] * 4))
        async with over_http(served[EPISODES]) as bystander:
            return results, await ask(bystander, "status")

    results, untouched = wait_for(play_all())
    for entry, texts in zip(served, results, strict=False):
        assert not reference(entry["seed"]).differences(texts)
        assert parsed(texts[-1])["score"] == reference(entry["seed"]).score
    assert untouched["phase"] == "exploring"
    assert untouched["budget_left"] == load_preset(world).budget


def post(entry, method, params, **headers):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    headers["Accept"] = "application/json, text/event-stream"
    options = {"headers": headers, "timeout": TIMEOUT, "trust_env": False}
    return httpx2.post(entry["url"], json=request, **options)


def test_http_is_on_loopback_and_takes_only_the_episodes_own_token(served):
    entry, token = served[EPISODES], served[EPISODES]["token"]
    assert entry["url"].startswith("http://127.0.0.1:")
    greeted = post(entry, "initialize", HELLO, Authorization=f"Bearer {token}")
    session = {"Mcp-Session-Id": greeted.headers["Mcp-Session-Id"]}

    def status(**headers):
        return post(entry, "tools/call", {"name": "status"}, **session, **headers).status_code

    assert status(Authorization=f"Bearer {token}") == 200
    assert status() == 401
    for wrong in ("Bearer", f"Bearer {token[:-1]}", f"Bearer {token}x", token, b"Bearer \xe9"):
        assert status(Authorization=wrong) == 401
    assert status(Authorization=f"Bearer {served[0]['token']}") in (403, 404)


@pytest.mark.parametrize(
    ("host", "status"),
    [("tunnel.example", 200), ("tunnel.example:8443", 200), ("other.example", 421)],
)
def test_only_an_allowed_name_reaches_the_server(served, host, status):
    """The name is only in the header. The request goes to loopback."""
    bearer = f"Bearer {served[0]['token']}"
    assert (
        post(served[0], "initialize", HELLO, Authorization=bearer, Host=host).status_code == status
    )


def test_the_data_is_a_resource_and_a_download_under_the_episodes_token(served):
    entry, program = served[EPISODES + 1], [{"t": 700, "u": [0.5] * 6}]

    async def experiment():
        async with over_http(entry) as client:
            observe = {"channels": [3], "series": True}
            reply = await ask(client, "run", program=program, observe=observe)
            (listed,) = (await client.list_resources()).resources
            return reply, (await client.read_resource(listed.uri)).contents[0].text

    def download(token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        url = entry["url"].replace("/mcp", "/data")
        return httpx2.get(url, headers=headers, timeout=TIMEOUT, trust_env=False)

    reply, text = wait_for(experiment())
    data = json.loads(text)
    assert download(entry["token"]).json() == data and "contracts" not in data
    gauge = [row[3] for row in data["experiments"][0]["gauges"]]
    assert gauge == pytest.approx(reply["series"]["3"], abs=1e-3)
    assert download(served[EPISODES]["token"]).json()["experiments"] == []
    assert download(None).status_code == download("x" * 20).status_code == 401


@contextmanager
def in_process(world, folder, seed=500, tools_off=()):
    served = ResumableEpisode(load_preset(world), seed, SALT, folder, tools_off)
    try:
        yield served, Client(build_server(lambda context: served, tools_off))
    finally:
        served.close()


def test_without_readings_there_is_no_data(world, tmp_path):
    async def resources(client):
        async with client:
            with pytest.raises(MCPError, match="no resource"):
                await client.read_resource("physim://data")
            return (await client.list_resources()).resources

    with in_process(world, tmp_path, tools_off=["readings"]) as (_, client):
        assert wait_for(resources(client)) == []


def test_finished_idle_and_surplus_episodes_hold_no_process_and_carry_on(world, tmp_path):
    policy = {"op": "run_policy", "code": "def policy(t, y, mem): return [0] * 6", "t": 5}
    others = set(psutil.Process().children(recursive=True))
    episodes = [ResumableEpisode(load_preset(world), seed, SALT, tmp_path) for seed in SEEDS]

    def sandboxes():
        return len(set(psutil.Process().children(recursive=True)) - others)

    async def play():
        for episode in episodes:
            await episode.call(policy)
        counts = [sandboxes()]
        for message in ({"op": "ready", "confirm": True}, {"op": "finish"}):
            await episodes[2].call(message)
        for idle_seconds, max_open in [(1000, 2), (1000, 1), (0, 1)]:
            close_idle(episodes, idle_seconds, max_open)
            counts.append([episode.idle_since is not None for episode in episodes])
        counts.append(sandboxes())
        return counts, [await episode.call({"op": "status"}) for episode in episodes]

    (before, *still_open, after), statuses = wait_for(play())
    close_idle(episodes, 0, 0)
    assert (before >= 3, after) == (True, 0)
    assert still_open == [[True, True, False], [False, True, False], [False] * 3]
    assert [status["phase"] for status in statuses] == ["exploring", "exploring", "finished"]
    assert {status["budget_left"] for status in statuses} == {load_preset(world).budget - 5}


def test_tools_and_prompt_come_from_the_table(world, tmp_path):
    async def listed(client):
        async with client:
            return (await client.list_tools()).tools, await client.get_prompt("study")

    with in_process(world, tmp_path) as (_, client):
        tools, prompt = wait_for(listed(client))
    assert {t.name: t.input_schema for t in tools} == {n: t.schema for n, t in TOOLS.items()}
    assert prompt.messages[0].content.text == SYSTEM_PROMPT


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_call_that_timed_out_is_not_charged_again(world, tmp_path, mode):
    async def until(condition):
        while not condition():
            await asyncio.sleep(0.01)

    async def retry(served, listener):
        episode, given_up = served.open(), threading.Event()
        handle, entry = episode.handle, {"url": url_of(listener), "token": "a" * 20}
        episode.handle = lambda message: (handle(message), given_up.wait(TIMEOUT))[0]
        server = http_server({entry["token"]: served}, listener)
        serving = asyncio.ensure_future(server.serve([listener]))
        try:
            async with over_http(entry, mode) as client:
                call = asyncio.ensure_future(client.call_tool("reset", {}))
                await until(lambda: episode.ticks_used)
                call.cancel()
                await asyncio.wait_for(until(lambda: served._abandoned), TIMEOUT / 10)
                given_up.set()
                return [(await ask(client, "reset"))["budget_left"] for _ in range(2)]
        finally:
            given_up.set()
            server.should_exit = True
            await serving

    budget = load_preset(world).budget
    with in_process(world, tmp_path) as (served, _), listen("127.0.0.1", 0) as listener:
        assert wait_for(retry(served, listener)) == [budget - 200, budget - 400]


def test_a_fault_of_the_evaluator_names_nothing_to_the_agent(world, tmp_path):
    async def status(client):
        async with client:
            with pytest.raises(MCPError, match="only prompt"):
                await client.get_prompt("other")
            return await ask(client, "status")

    with in_process(world, tmp_path) as (served, client):
        served.transcript.write_text("damaged\n")
        error = wait_for(status(client))["error"]
    assert error["code"] == "server_error" and "D0" not in error["message"]
    assert served.transcript.read_text() == "damaged\n"


@pytest.mark.parametrize("given", ["short", "a" * 20, f"{'a' * 20},{'a' * 20}", "é" * 20])
def test_tokens_that_are_weak_shared_or_too_few_are_refused(monkeypatch, given):
    monkeypatch.setenv("PHYSIM_TOKEN", given)
    with pytest.raises(PhysimError, match="PHYSIM_TOKEN"):
        tokens_for(2)


def test_tokens_can_be_given(monkeypatch):
    monkeypatch.setenv("PHYSIM_TOKEN", f"{'a' * 20}, {'b' * 20}")
    assert tokens_for(2) == ["a" * 20, "b" * 20]


def test_a_port_in_use_and_options_without_http_are_explained():
    with listen("127.0.0.1", 0) as taken, pytest.raises(PhysimError, match="already in use"):
        listen("127.0.0.1", taken.getsockname()[1])
    assert "need --http" in str(CliRunner().invoke(app, ["serve", "D0", "--port", "1"]).exception)


def test_a_retry_whose_request_id_is_zero_is_not_charged_again(tmp_path, world):
    async def twice(episode):
        return [await episode.call({"op": "reset", "request_id": 0}) for _ in range(2)]

    with closing(ResumableEpisode(load_preset(world), 500, SALT, tmp_path)) as episode:
        first, second = wait_for(twice(episode))
    assert first["budget_left"] == second["budget_left"]


def first_replies(episode):
    async def two():
        return [await episode.call({"op": "status"}) for _ in range(2)]

    with closing(episode):
        return asyncio.run(two())


def test_a_second_server_and_its_agent_are_told_that_it_resumes(world, tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr("physim.adapters.mcp.server.serve_stdio", lambda e, _: served.append(e))
    words = ["serve", world, "--seed=500", f"--transcripts={tmp_path}"]
    assert "Resuming" not in CliRunner().invoke(app, words, env={"PHYSIM_SALT": SALT}).stderr
    assert "resumed" not in first_replies(served[0])[0]
    with closing(served[0]):
        served[0].open().handle({"op": "reset"})
    said = CliRunner().invoke(app, words, env={"PHYSIM_SALT": None}).stderr  # As in a new shell.
    assert "Resuming 1 of 1 episodes" in said and "private salt" in said
    first, second = first_replies(served[1])
    assert "with 200 of its" in for_model(first) and "resumed" not in second


def test_served_episodes_outlive_the_cache_and_are_still_found_there(world, tmp_path, monkeypatch):
    monkeypatch.setenv("PHYSIM_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("physim.adapters.mcp.resumable.cache_folder", tmp_path.joinpath)
    with closing(ResumableEpisode(load_preset(world), 500, SALT, tmp_path / "served")) as earlier:
        earlier.open().handle({"op": "reset"})
    episode = ResumableEpisode(load_preset(world), 500, SALT, None)
    (tmp_path / "served").rmdir()
    assert episode.transcript.parent == tmp_path / "data" / "served"
    assert "with 200 of its" in first_replies(episode)[0]["resumed"]


def test_contracts_that_take_several_pages_are_all_served(world, monkeypatch):
    contracts = made_up(32, 200)

    async def call(message):
        return episode.handle(message)

    async def read():
        async with Client(build_server(lambda _: SimpleNamespace(call=call))) as client:
            first = await ask(client, "ready", confirm=True)
            later = range(2, first["contracts"]["pages"] + 1)
            return [first, *[await ask(client, "status", page=page) for page in later]]

    with Episode(world, 500, SALT, threads=1) as episode:
        episode.truth_cache.stop_background()
        listed = SimpleNamespace(contracts=contracts)
        monkeypatch.setattr(episode.truth_cache, "contract_set", lambda: listed)
        assert contracts_in(map(json.dumps, wait_for(read()))) == contracts.predictions
