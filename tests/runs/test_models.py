"""A run of the `llm` agent: what it spent is never lost, and servers are never mixed up."""

import contextlib
import json
import random
import signal
from types import SimpleNamespace

import pytest

from physim.agents.llm import tally
from physim.agents.llm.journal import Journal
from physim.environments.worlds.session import WorldSession
from physim.errors import PhysimError
from physim.runs.evaluation import plan_run
from physim.runs.execution import agent_call, agents, job, progress, runner
from physim.runs.execution.agent_call import Ending, call_agent
from physim.runs.execution.workers import WorkerLost
from physim.runs.records.folder import read_story
from tests.adapters.model import Model
from tests.adapters.scripts import GAS
from tests.runs.support import evaluate, physim, records, rows, started, wait_for

PUSH = ("run", {"program": [{"t": 30, "u": [1] * 6}]})
TURNS = [
    [("status", {})],
    [PUSH, ("reset", {})],
    [PUSH],
    [("ready", {"confirm": True})],
    [("answer", {"answers": [{"id": 0, "mean": 0.5}]})],
    [("answer", {"answers": [{"id": 1, "mean": 0.5}]}), ("finish", {})],
]
ROLES = ["system", "user", *(r for turn in TURNS for r in ["assistant", *["tool"] * len(turn)])]


def turn_of(messages):
    return sum(message["role"] == "assistant" for message in messages)


def scripted(messages):
    calls = TURNS[turn_of(messages)]
    return [SimpleNamespace(name=name, sent=sent, is_retry=False) for name, sent in calls]


class Killed(BaseException):
    """Stands for the death of a process, which nothing in it can catch."""


class TimedOut(BaseException):
    pass


@pytest.fixture
def direct(inline, monkeypatch):
    """Calls the agent in this process too, and makes no request before the run."""

    def call(spec, client, offered, handle, *limits):
        if client is None:
            return Ending(details={"briefed": False, "digest": None})
        try:
            return call_agent(spec.load(), client(handle), offered, spec.options)
        except TimedOut:
            return Ending(status="agent_failed", error="It was stopped at the time limit.")

    for module in (job, agents):
        monkeypatch.setattr(module, "call_in_process", call)
    monkeypatch.setattr(runner, "_check_ready", lambda plan: None)
    return inline


def play(url, *words, model="default", **choices):
    return evaluate("llm", "--model", model, "--base-url", url, *words, **choices)


def only_episode(here):
    (record,) = records(here / "out")
    (path,) = (here / "out").glob("*/*/0.json")
    return record, read_story(path).details.get("messages", [])


class Mishaps:
    """Before and after each write, and each step of grading, it may end the episode."""

    def __init__(self, rng):
        self.rng, self.left, self.in_flight = rng, rng.randint(2, 5), 0
        self.is_in_agent = self.has_finished = False
        self.chance = rng.choice([0.02, 0.08])

    def strike(self, is_in_flight=False):
        if self.left and self.rng.random() < (0.4 if self.has_finished else self.chance):
            self.left -= 1
            self.in_flight += is_in_flight
            raise self.rng.choice([Killed, TimedOut] if self.is_in_agent else [Killed])

    def around(self, monkeypatch, owner, name):
        step = getattr(owner, name)

        def risky(this, *given):
            is_reply = name == "add" and given[0] == "reply"
            self.strike(is_reply)
            result = step(this, *given)
            self.has_finished |= getattr(this, "is_finished", False)
            self.strike()
            return result

        monkeypatch.setattr(owner, name, risky)


@pytest.mark.slow_except("0", "1", "2")
@pytest.mark.parametrize("seed", range(25))
def test_no_kill_or_timeout_loses_a_token_or_a_message(direct, here, monkeypatch, seed):
    mishaps = Mishaps(rng := random.Random(seed))
    call = job.call_in_process

    def in_agent(*given):
        mishaps.is_in_agent = True
        try:
            return call(*given)
        finally:
            mishaps.is_in_agent = False

    def mortal(task):
        try:
            played = task.play()
            mishaps.strike()  # After the episode, and before its record.
        except Killed:
            # A third loss of a worker in a row would end the attempt, with no record to check.
            raise (
                WorkerLost if rng.random() < 0.5 and mishaps.left % 2 else KeyboardInterrupt
            ) from None
        return played

    monkeypatch.setattr(job, "call_in_process", in_agent)
    monkeypatch.setattr(direct, "play", mortal)
    for owner, name in ((Journal, "add"), (WorldSession, "handle"), (WorldSession, "conclude")):
        mishaps.around(monkeypatch, owner, name)
    with Model(scripted) as server:
        options = {"model": "m", "base_url": server.url}
        choices = {"worlds": "small.toml", "seeds": 0, "retry_failed": True}
        plan = plan_run(["llm"], here / "out", options=options, **choices)
        for _ in range(mishaps.left + 1):
            with contextlib.suppress(KeyboardInterrupt):
                runner.run(plan)
                record, messages = only_episode(here)
                billed = len(server.requests) - mishaps.in_flight
                assert ((record.tokens or 0), turn_of(messages)) == (1010 * billed, billed)
    record, messages = only_episode(here)
    assert (record.finished, record.details["stopped"]) == (True, "finished")
    assert (record.tokens, record.ticks_used) == (1010 * len(TURNS), 260)
    assert [message["role"] for message in messages] == ROLES
    assert json.loads(messages[-1]["content"])["score"]["prediction"] == record.prediction


@pytest.mark.slow
@pytest.mark.parametrize("world", ["small.toml", "ca-gas"])
def test_an_episode_that_really_times_out_keeps_its_tokens(inline, here, monkeypatch, world):
    def stalls(messages):
        if turn_of(messages) == 3:
            children[-1]._watch(0.001)  # The limit falls now, however busy the machine is.
        return scripted(messages)

    def watched(*words, **options):
        children.append(start(*words, **options))
        return children[-1]

    children, start = [], agent_call.Child
    monkeypatch.setattr(agent_call, "Child", watched)
    with Model(stalls) as server:
        settings = ["--settings", json.dumps(GAS)] * (world == "ca-gas")
        play(server.url, *settings, worlds=world)
    record, messages = only_episode(here)
    assert (record.status, record.details["stopped"]) == ("agent_failed", "interrupted")
    assert (record.tokens, turn_of(messages)) == (3 * 1010, 3)


@pytest.mark.slow
def test_really_killing_the_runner_just_after_finish_keeps_the_conversation(here):
    def has_finished():
        return any('"op": "finish"' in file.read_text() for file in here.glob("out/*/*/0.jsonl"))

    with Model(scripted) as server:
        words = ["--agent", "llm", "--model", "default", "--base-url", server.url, "--seeds", 0]
        with started("physim", "eval", *words, "--worlds", "small.toml", "--out", "out") as run:
            wait_for(lambda: len(server.requests) > 1)
            run.send_signal(signal.SIGSTOP)  # The worker goes on, and no record can be written.
            wait_for(has_finished)
        assert not list(here.glob("out/*/*/0.json"))
        play(server.url)
    record, messages = only_episode(here)
    assert (record.status, record.tokens) == ("ok", 1010 * len(TURNS))
    assert [message["role"] for message in messages] == ROLES
    assert len(server.requests) == len(TURNS) + 2  # Each command checks the endpoint first.


def test_a_refused_episode_leaves_the_means_and_is_counted_in_every_report(direct, here):
    def refuse_the_second(request, body):
        if len(server.latest) == 2 and turn_of(request["messages"]) == 2:
            body["choices"][0] |= {"finish_reason": "content_filter", "message": {}}

    with Model(scripted, edit=refuse_the_second) as server:
        assert play(server.url, seeds="0-1").exit_code == 1
    answered, refused = records(here / "out")
    assert (refused.details["stopped"], refused.tokens) == ("refused", 1010 * (2 + 3))
    (row,) = rows("out")
    assert (row["episodes"], row["refused"], row["prediction"]) == (1, 1, answered.prediction)
    forms = ("html", "markdown", "latex")
    shown = physim("report", "out", "--csv", "csv", *(f"--{form}={form}" for form in forms)).stdout
    for text in [shown, *((here / form).read_text() for form in forms)]:
        assert "refused to go on in 1 of 2 episodes" in " ".join(text.split())
    assert (here / "csv").read_text().count('"refused"') == 1


def test_a_warning_is_shown_once_and_as_soon_as_the_first_episode_ends(direct, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_SECONDS", -1)
    with Model(scripted) as server:
        said = play(server.url, model="claude-x", seeds="0-1").stderr
    assert said.count(tally.UNCACHED) == 1
    assert said.index(tally.UNCACHED) < said.index("1/2 episodes")


def test_two_servers_never_share_a_name_unless_the_user_insists(direct, here, monkeypatch):
    with Model(scripted) as first, Model(scripted) as second:
        play(first.url)
        with pytest.raises(PhysimError, match=r"another server.*--allow-changed"):
            play(second.url, seeds=1)
        monkeypatch.setenv("OPENAI_BASE_URL", second.url)
        with pytest.raises(PhysimError, match="another server"):
            evaluate("llm", "--model", "default", seeds=1)
        assert not second.received
        play(first.url.replace("127.0.0.1", "me:hunter2@127.0.0.1") + "/", seeds=1)
        play(second.url, seeds=2, out="other")
        assert sorted(row["episodes"] for row in rows("out", "other")) == [1, 2]
        play(second.url, "--allow-changed", seeds=2)
        play(second.url, seeds=3)
    assert [row["episodes"] for row in rows("out")] == [4]
    assert "its server changed" in " ".join(physim("report", "out").stdout.split())
    assert not any("hunter2" in path.read_text() for path in here.glob("out/*/*/*"))
