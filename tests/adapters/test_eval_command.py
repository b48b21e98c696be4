"""`physim eval --agent llm`, from the check before a run to its report."""

import json

import pytest

from physim.agents.llm import tally
from physim.interface.tools import CODE_TOOLS, tools_offered
from tests.adapters.commands import everything_written, run
from tests.adapters.model import Model
from tests.adapters.scripts import GAS, SALT, gas_reference

pytestmark = pytest.mark.slow
GAME = ["--worlds", "ca-gas", "--settings", json.dumps(GAS)]


def evaluate(folder, server, *options, **more):
    """The output, on one line, and the records."""
    agent = ["--agent", "llm", "--model", "scripted", "--base-url", server.url]
    command = ["physim", "eval", *agent, *options, "--seeds", 500, "--workers", 1, "--out", "run"]
    output = run(folder, *command, OPENAI_API_KEY="sk-secret", **more)
    records = [json.loads(file.read_text()) for file in folder.glob("run/*/*/500.json")]
    return " ".join(output.split()), records


@pytest.mark.parametrize("environment", ["physim", "ca-gas"])
def test_a_conversation_carries_on_after_its_endpoint_fails(
    environment, world, reference, tmp_path
):
    is_gas = environment == "ca-gas"
    options = GAME if is_gas else ["--worlds", world]
    with Model(faults={1: 429, 4: 401}) as server:
        _, (failed,) = evaluate(tmp_path, server, *options, exit_status=1)
        _, (record,) = evaluate(tmp_path, server, *options)
    assert failed["status"] == "infrastructure_failed"
    expected = {"reward": gas_reference(500)} if is_gas else reference(500).score
    assert {key: record[key] for key in expected} == expected
    checks_and_faults = 2 + 2
    turns = len(server.requests) - checks_and_faults
    assert (record["details"]["turns"], record["details"]["input_tokens"]) == (turns, 1000 * turns)
    written = everything_written(tmp_path)
    assert SALT not in written and "sk-secret" not in written


def test_a_first_prompt_that_does_not_fit_stops_the_run_before_any_episode(tmp_path):
    with Model(lambda messages: 400) as server:
        output, records = evaluate(tmp_path, server, *GAME, exit_status=2)
    assert "first prompt does not fit" in output
    assert (records, len(server.received)) == ([], 1)


def test_without_landlock_no_request_is_made_unless_code_is_off(tmp_path, world):
    """The model only talks, which the output then explains."""
    options, machine = ["--worlds", world], {"WITHOUT_LANDLOCK": "1"}
    with Model(lambda messages: {"content": '0 <tool_call>{"name": "status"}'}) as server:
        refusal, _ = evaluate(tmp_path, server, *options, exit_status=2, connects=False, **machine)
        assert "--without code" in refusal and not server.received
        output, (record,) = evaluate(tmp_path, server, *options, "--without", "code", **machine)
    for request in server.requests:
        assert [tool["function"]["name"] for tool in request["tools"]] == [*tools_offered("code")]
    assert (record["status"], record["tools_off"]) == ("ok", sorted(CODE_TOOLS))
    assert record["prediction"] < 0 and tally.CALLS_AS_TEXT in output
