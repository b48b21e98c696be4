"""A shell command as the agent: its folder, its files, its limits, and resuming."""

import json
import os
import signal
import sys

import pytest

from physim.errors import PhysimError
from physim.runs.execution import command_call
from physim.runs.execution.command_spec import command_spec, shown_command
from physim.runs.records.folder import read_story
from physim.runs.reports.results import Results
from tests.runs.support import (
    evaluate,
    everything_in,
    has_ended,
    holders_of,
    made_up,
    physim,
    records,
    started,
    wait_for,
)

LAB = f"{sys.executable} -I -S lab.py"
RUN = f"""{LAB} '{{"op": "run", "program": {{"t": 100, "u": [0, 0, 0, 0, 0, 0]}}}}'"""
FINISH = f"""{LAB} '{{"op": "ready", "confirm": true}}' && {LAB} finish"""
CHOICE = ["--worlds", "small.toml", "--seeds", 0, "--out", "out", "--name", "shell"]

# The calls of `mine:plain`, half of them over MCP.
PLAIN = """
import asyncio, json, os
from pathlib import Path

import httpx2
from lab import call
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def run():
    server = json.loads(Path("mcp.json").read_text())["mcpServers"]["physim"]
    async with httpx2.AsyncClient(headers=server["headers"], timeout=300) as http:
        async with Client(streamable_http_client(server["url"], http_client=http)) as client:
            program = {"t": 50, "u": [0] * call("status")["dials"]}
            return json.loads((await client.call_tool("run", {"program": program})).content[0].text)


print(sorted(os.listdir()))
means = asyncio.run(run())["tail_mean"]
assert len(call("data")["experiments"]) == 1
contracts = call("ready", confirm=True)["contracts"]
call("answer", answers=[{"id": c["id"], "mean": means[str(c["channel"])]} for c in contracts])
Path("usage.json").write_text('{"input_tokens": 30, "output_tokens": 5, "cost": 0.25}')
"""


def play(command, *flags):
    return physim("eval", "--command", command, *CHOICE, *flags)


def outcome(here):
    (record,) = (each for each in records(here / "out") if each.shell)
    return record, read_story(here / "out/shell/small/0.json").output


def test_a_command_scores_as_a_function_does_for_the_same_calls(inline, here):
    (here / "plain.py").write_text(PLAIN)
    assert play(f"{sys.executable} -B {here}/plain.py").exit_code == 0
    record, output = outcome(here)
    assert output == "['PROMPT.md', 'lab.py', 'mcp.json']\n"
    assert (record.tokens, record.details["cost"], record.ticks_used) == (35, 0.25, 50)
    evaluate("mine:plain", out="function")
    assert record.prediction == records(here / "function")[0].prediction


def test_its_small_files_are_kept_without_keys_or_what_links_lead_to(inline, here, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "from-the-environment")
    (here / "private").write_text("not the agent's to keep")
    files = "mkdir fit; env > fit/7.json; head -c 3000000 /dev/zero > large; mkfifo pipe usage.json"
    command = (
        f"{RUN}; {files}; ln -s {here}/private link; echo --api-key in-the-command $MY_API_KEY"
    )
    result = play(command)
    assert outcome(here)[1].endswith("--api-key [hidden] [hidden]\n")
    assert "usage.json: is not a plain file" in result.stdout
    kept = here / "out/shell/small/0.files"
    assert [str(path.relative_to(kept)) for path in kept.rglob("*")] == ["fit", "fit/7.json"]
    everything = everything_in(here / "out")
    assert "MY_API_KEY=[hidden]" in everything and not list(here.glob("out/.checkpoints/*"))
    assert not any(text in everything for text in ("from-the-env", "in-the-comm", "agent's to"))


@pytest.mark.parametrize(
    ("command", "status", "reason"),
    [
        ("echo no model", "agent", "status 0, and never called a tool. Its last line: no model"),
        ("no-such-program", "infrastructure", "status 127, and never called a tool"),
        (f"{RUN}; exit 75", "infrastructure", "ended with status 75."),
        (f"{RUN}; kill -9 $$", "agent", "was killed by signal 9."),
        ("sleep 600", "agent", "was stopped at the time limit of 0.5 s"),
        (f"{FINISH}; sleep 600", "agent", "it still ran 0.3 s after finish"),
        ("yes", "agent", "it printed over 1,000,000 bytes"),
        ("echo a > a; head -c 9000000 /dev/zero > b; sleep 600", "agent", "over 4,000,000 bytes"),
        ("seq 400 | xargs touch", "agent", "its folder held over 300 files"),
    ],
    ids=["silent", "absent", "unavailable", "killed", "hangs", "stays", "floods", "fills", "files"],
)
def test_a_command_that_goes_wrong_ends_in_a_clear_record(
    inline, here, monkeypatch, command, status, reason
):
    limits = {"MAX_PRINTED": 10**6, "MAX_FOLDER_BYTES": 4 * 10**6, "MAX_FILES": 300}
    limits |= {"SECONDS_AFTER_FINISH": 0.3} | ({"DEFAULT_SECONDS": 0.5} if "time" in reason else {})
    for name, limit in limits.items():
        monkeypatch.setattr(command_call, name, limit)
    assert play(command).exit_code == 1
    record, output = outcome(here)
    assert record.status == f"{status}_failed" and reason in record.error
    assert len(output) <= 10_000 and len(everything_in(here / "out")) < 200_000


@pytest.mark.parametrize("method", ["bubblewrap", "landlock"], indirect=True)
def test_no_process_outlives_it(inline, here, method):
    (here / "litter").mkdir()
    assert play(f"(setsid sleep 600 > {here}/litter/held &); {RUN}").exit_code == 0
    assert (here / "litter/held").exists() and not holders_of(here / "litter/held")


def interrupted(gate):
    """It spends ticks and tokens, and waits to be killed. Called again, it says what it finds."""
    usage = """echo '{"input_tokens": 10}' > usage.json"""
    first = f"pwd > place; {usage}; {RUN}; exec sleep 600 > {gate}"
    again = f"cat place; pwd; grep -c resuming PROMPT.md; {usage}; {LAB} status"
    return f"if [ -e place ]; then {again}; else {first}; fi"


def assert_resumed(here):
    record, output = outcome(here)
    assert (record.status, record.attempts, record.ticks_used, record.tokens) == ("ok", 2, 100, 20)
    first, second, told, status = output.splitlines()
    assert (told, json.loads(status)["budget_left"]) == ("1", 3_900)
    return first, second


@pytest.mark.slow
def test_killed_midway_it_resumes_in_its_own_folder_with_its_ticks_spent(inline, here):
    (here / "gate").mkdir()
    command = interrupted(gate := here / "gate/held")
    with started("physim", "eval", "--command", command, *CHOICE):
        pids = wait_for(lambda: holders_of(gate))
    wait_for(lambda: all(map(has_ended, pids)), 60)
    assert play(command).exit_code == 0
    first, second = assert_resumed(here)
    assert first == second


@pytest.mark.slow
def test_on_a_cluster_its_files_follow_it_to_the_next_attempt(here):
    from distributed import LocalCluster

    (here / "gate").mkdir()
    command = interrupted(gate := here / "gate/held")
    quiet = {"dashboard_address": None, "host": "127.0.0.1", "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **quiet) as cluster:
        address = ["--scheduler", cluster.scheduler_address]
        with started("physim", "eval", "--command", command, *CHOICE, *address) as runner:
            for pid in wait_for(lambda: holders_of(gate)):
                os.kill(pid, signal.SIGKILL)
            assert runner.wait(300) == 1
        assert play(command, *address, "--retry-failed").exit_code == 0
    assert_resumed(here)


def test_a_folder_refuses_a_changed_script_but_not_a_changed_key(inline, here):
    (script := here / "go.sh").write_text(RUN)
    assert play(f"API_KEY=first-key sh {script}").exit_code == 0
    assert play(f"API_KEY=other-key sh {script}").exit_code == 0
    script.write_text(FINISH)
    with pytest.raises(PhysimError, match="has changed"):
        play(f"API_KEY=first-key sh {script}")


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["--command", " "], "must be a line for the shell"),
        (["--command", "python mine.py"], "Give its full path"),
        (["--command", "true", "--option", "a=1"], "takes no options"),
        (["--command", "true", "--worlds", "ca-gas"], "and not CA Gas"),
        ([], "Give one, or a --command"),
    ],
)
def test_what_cannot_be_run_is_refused_at_once(here, words, fault):
    with pytest.raises(PhysimError, match=fault):
        physim("eval", *CHOICE, *words)


def test_an_agent_with_a_shell_is_never_pooled_ranked_or_paired_with_one_without():
    agents = [{"agent": "a"}, {"agent": "b"}, {"agent": "a", "shell": True, "confinement": "none"}]
    episodes = [{"world": world, "seed": seed} for world in ("D0", "D1") for seed in range(3)]
    results = Results([made_up(**agent, **episode) for agent in agents for episode in episodes])
    tables = results.tables.tables
    ranked = [{row["agent"] for row in tables[t]} for t in tables if t.startswith("Headline")]
    assert sorted(ranked, key=len) == [{"a (with a shell)"}, {"a", "b"}]
    assert [len(row.records) for row in results.rows] == [3] * 6
    paired = [rows for title, rows in tables.items() if title.startswith("Paired")]
    assert paired and "shell" not in str(paired)
    marked = [line for line in results.tables.citations if "shell" in line or "confined" in line]
    assert len(marked) == 1 and "full budget; with a shell; not confined" in marked[0]


def test_a_command_is_named_for_its_program_and_shown_without_keys():
    command = "X=1 codex -c a.api_key=abcdefg --url https://me:secret1@host/ sk-12345678 # it's"
    assert command_spec(command).name == "codex"
    assert shown_command(command).count("[hidden]") == 3
