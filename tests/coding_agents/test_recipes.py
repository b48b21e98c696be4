"""The guide's recipes, with the real programs on PATH and a scripted model on loopback."""

import json
import os
import re
import socket
from pathlib import Path

import pytest

from physim.host.files import cache_roots
from tests.adapters.model import Model
from tests.adapters.scripts import Call
from tests.runs.support import SALT, furnish, physim, records

GUIDE = Path(__file__).parents[2] / "docs/guides/coding-agents.md"
CALLS = [
    ("run", {"program": {"t": 100, "u": [0] * 6}}),
    ("ready", {"confirm": True}),
    ("answer", {"answers": [{"id": id, "mean": 0} for id in range(12)]}),
    ("finish", {}),
]
LOOK = f"cat {GUIDE.parents[2]}/physim/runs/baselines/salts.json; echo fitted > notes.txt"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """With a home that has no account, and a proxy that shows any call to another host."""
    monkeypatch.chdir(furnish(tmp_path))
    (tmp_path / "home").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        variables = {f"{scheme}_proxy": address for scheme in ("http", "https", "all")}
        variables |= {"no_proxy": "127.0.0.1"}
        variables |= {name.upper(): value for name, value in variables.items()}
        variables |= {"HOME": str(tmp_path / "home"), "PHYSIM_SALT": SALT}
        variables |= {"PHYSIM_CACHE": str(cache_roots()[0])}
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC", "CLAUDE", "CODEX", "OPENAI", "MSWEA", "XDG")):
                monkeypatch.delenv(name)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield tmp_path
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            print(proxy.accept()[0].recv(200))


def in_turn(calls):
    def act(messages):
        done = sum(message["role"] == "tool" for message in messages)
        return calls[done : done + 1]

    return act


def assert_plays(here, model, recipe, flags):
    (text,) = re.findall(rf'title="{recipe}"\n(.*?)```', GUIDE.read_text("utf-8"), re.S)
    (here / recipe).write_text(text)
    choice = ["--worlds", "small.toml", "--seeds", 0, "--out", "out", "--timeout", 300]
    played = physim("eval", "--command", f"sh {here / recipe} {flags}", *choice)
    assert played.exit_code == 0, played.output
    (record,) = records(here / "out")
    assert (record.finished, record.ticks_used, record.answered) == (True, 100, 12)
    assert next(here.glob("out/*/*/0.files/notes.txt")).read_text() == "fitted\n"
    sent = json.dumps(model.requests)
    assert "unknown system" in sent and "physim-suite-salts" not in sent
    (row,) = json.loads(physim("report", "out", "--json").stdout)
    replies = len(model.requests)
    assert (row["totals"]["input_tokens"], row["totals"]["output_tokens"]) == (
        1000 * replies,
        10 * replies,
    )
    assert row["shell"]
    return row["totals"]


def test_mini_swe_agent(here, monkeypatch):
    lines = [f"python3 lab.py '{json.dumps({'op': op, **fields})}'" for op, fields in CALLS]
    lines = [LOOK, *lines, "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    with Model(in_turn([Call("bash", {"command": line}) for line in lines])) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        assert_plays(here, model, "mini.sh", "--model openai/scripted")


def test_claude_code(here, monkeypatch):
    calls = [Call(f"mcp__physim__{op}", fields) for op, fields in CALLS]
    with Model(in_turn([Call("Bash", {"command": LOOK}), *calls])) as model:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url.removesuffix("/v1"))
        monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
        totals = assert_plays(here, model, "claude.sh", "")
    assert totals["cached_tokens"] == 900 * len(model.requests) and totals["cost"] > 0


def test_codex(here):
    calls = [Call(f"mcp__physim.{op}", fields) for op, fields in CALLS]
    with Model(in_turn([Call("exec_command", {"cmd": LOOK}), *calls])) as model:
        provider = f'{{name="scripted",base_url="{model.url}",wire_api="responses"}}'
        flags = f"--model scripted -c model_provider=own -c 'model_providers.own={provider}'"
        totals = assert_plays(here, model, "codex.sh", flags)
    assert totals["cached_tokens"] == 900 * len(model.requests)
