"""`physim eval` against a real llama.cpp server, for `make test-llama`.

The model is far too small to play well, so only the conversation is checked, and never its score.
"""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from physim.agents.llm import tally
from tests.adapters.commands import TIMEOUT, run

WITH_TOOLS = ["--chat-template-file", Path(__file__).with_name("tools.jinja")]
GAME = ["--worlds", "ca-gas", "--settings", '{"grid_size": 8, "num_generations": 3}']
WORLD = ["--worlds", "D0", "--option", "max_turns=3"]


@contextmanager
def llama_server(folder, context, *options):
    program = shutil.which("llama-server")
    assert program, "Install llama.cpp, and put its llama-server on PATH."
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--model", os.environ["GGUF"], "--offline", "--jinja", *options]
    command += ["--host", "127.0.0.1", "--port", port, "--ctx-size", context, "--parallel", 1]
    with (
        (folder / "server.txt").open("w") as log,
        subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + TIMEOUT
            while not is_ready(url := f"http://127.0.0.1:{port}/v1"):
                assert server.poll() is None and time.monotonic() < deadline, f"See {log.name}"
                time.sleep(0.5)
            yield url
        finally:
            server.kill()


def is_ready(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/health", trust_env=False).is_success
    return False


def evaluate(folder, url, environment, exit_status=0):
    agent = ["--agent", "llm", "--model", "tiny", "--base-url", url]
    agent += ["--option", 'sampling={"max_tokens": 60, "temperature": 0}']
    command = ["physim", "eval", *agent, *environment, "--seeds", 0, "--out", "run"]
    output = run(folder, *command, exit_status=exit_status)
    return output, [json.loads(file.read_text()) for file in folder.glob("run/*/*/0.json")]


@pytest.mark.parametrize("environment", [GAME, WORLD], ids=["ca-gas", "world"])
def test_an_episode_is_played_with_tool_calls(tmp_path, environment):
    with llama_server(tmp_path, 8192, *WITH_TOOLS) as url:
        _, (record,) = evaluate(tmp_path, url, environment)
    details = record["details"]
    assert (record["status"], details["turns"]) == ("ok", 3)
    assert details["tool_calls"] > details["failed_calls"]
    assert details["input_tokens"] > details["cached_tokens"] > 0 < details["output_tokens"]


def test_a_context_too_small_for_the_first_prompt_stops_the_run(tmp_path):
    with llama_server(tmp_path, 1024, *WITH_TOOLS) as url:
        output, records = evaluate(tmp_path, url, ["--worlds", "ca-gas"], exit_status=2)
    assert "first prompt does not fit" in output and not records


def test_a_template_without_tools_is_named_in_the_report(tmp_path):
    with llama_server(tmp_path, 8192) as url:
        _, (record,) = evaluate(tmp_path, url, GAME)
    assert record["details"]["tool_calls"] == 0
    assert tally.NO_CALLS in " ".join(run(tmp_path, "physim", "report", "run").split())
