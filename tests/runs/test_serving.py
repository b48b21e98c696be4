"""`physim serve --out`: the records of agents that only call a server."""

import json
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

import anyio
import pytest

from physim.adapters.shell import lab
from physim.errors import PhysimError
from physim.runs.evaluation import plan_run
from physim.runs.execution import serving
from physim.runs.execution.serving import SERVED, unsettled
from tests.runs.support import physim, records, started

AGENT = """
from lab import call

dials = call("status")["dials"]
means = call("run", program={"t": 60, "u": [0.5] * dials})["tail_mean"]
contracts = call("ready", confirm=True)["contracts"]
call("answer", answers=[{"id": c["id"], "mean": means[str(c["channel"])]} for c in contracts])
call("finish")
"""
RUN = {"op": "run", "program": {"t": 100, "u": [0] * 6}}
ENDING = [{"op": "ready", "confirm": True}, {"op": "finish"}]


@contextmanager
def server(episodes, *words):
    words = ["serve", *words, "--out", "served", "--name", "a", "--port", 0]
    with started("physim", *words, stdout=subprocess.PIPE) as process, process.stdout:
        yield process, [json.loads(process.stdout.readline()) for _ in range(episodes)]


def download(entry, path, token):
    request = urllib.request.Request(entry["url"].replace("mcp", path))
    request.add_header("Authorization", f"Bearer {token}")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return response.read()


@pytest.mark.slow
def test_a_served_suite_has_the_records_and_headline_of_eval(inline, here, monkeypatch):
    monkeypatch.delenv("PHYSIM_SALT")
    (here / "agent.py").write_text(AGENT)
    with server(9, "--suite", "quick-1") as (process, entries):
        with pytest.raises(urllib.error.HTTPError, match="401"):
            download(entries[0], "lab.py", "a guess")
        (here / "lab.py").write_bytes(download(entries[0], "lab.py", entries[0]["token"]))
        assert b"### run_policy" in download(entries[0], "PROMPT.md", entries[0]["token"])
        for entry in entries:
            own = {"PHYSIM_URL": entry["url"], "PHYSIM_TOKEN": entry["token"]}
            subprocess.run([sys.executable, "-S", "agent.py"], env=own, check=True)
        assert process.wait(300) == 0
    (here / "lab.py").unlink()
    command = f"{sys.executable} {here}/agent.py"
    physim("eval", "--suite", "quick-1", "--command", command, "--name", "a", "--out", "run")
    how_started = {"entry", "agent_digest", "confinement", "details", "seconds"}
    served, run = (
        [record.model_dump(exclude=how_started) for record in records(here / folder)]
        for folder in ("served", "run")
    )
    assert len(served) == 9 and served == run
    served, run = (json.loads(physim("report", f, "--headline").stdout) for f in ("served", "run"))
    assert served == run and served[0]["suite"] == "quick-1"


@pytest.mark.slow
def test_a_server_that_is_killed_resumes_and_ends_at_the_time_limit(here, monkeypatch):
    def call(entry, message):
        with monkeypatch.context() as patch:
            patch.setenv("PHYSIM_URL", entry["url"])
            patch.setenv("PHYSIM_TOKEN", entry["token"])
            return lab.call(**message)

    with server(2, "small.toml", "--seeds", "0-1") as (_, (first, second)):
        for message in ENDING:
            call(first, message)
        call(second, RUN)
    with server(1, "small.toml", "--seeds", "0-1", "--timeout", 0.1) as (process, (entry,)):
        assert (entry["seed"], entry["resumed"]) == (1, True)
        assert call(entry, {"op": "status"})["budget_left"] == 3_900
        assert process.wait(300) == 1
    done, late = records(here / "served")
    assert (done.status, done.attempts, late.attempts, late.ticks_used) == ("ok", 1, 2, 100)
    assert "time limit of 0.1 s" in late.error


def test_a_finished_episode_whose_record_was_lost_is_recorded_on_restart(here, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    plan, told = plan_run([SERVED], here / "out", worlds="small.toml", seeds=0), []
    (episode,) = unsettled(plan, told.append).values()

    async def play():
        for message in [RUN, *ENDING]:
            await episode.call(message)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(serving, "save", full)
        anyio.run(play)
    assert not unsettled(plan, told.append)
    assert told == records(here / "out")
    assert (told[0].finished, told[0].ticks_used, told[0].shell) == (True, 100, True)


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("--suite quick-1", "Name a world"),
        ("D0 --seeds 1-2", "need --out"),
        ("D0 --out out --episodes 3", "takes --seeds"),
        ("ca-gas --out out", "and not CA Gas"),
        ("D0 --out out --seeds 0-10000", "at most 10,000"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(here, words, fault):
    with pytest.raises(PhysimError, match=fault):
        physim("serve", *words.split())
