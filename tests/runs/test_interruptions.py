"""Real workers, a real Dask cluster on loopback, and the death of each part in mid-episode."""

import json
import os
import signal
from contextlib import ExitStack, closing

import pytest

from physim.runs.evaluation import plan_run
from physim.runs.execution.agents import choose_agents
from physim.runs.execution.plan import Plan
from physim.runs.execution.selection import parse_seeds, parse_worlds
from physim.runs.execution.workers import LocalWorker, WorkerLost
from tests.runs.support import (
    SALT,
    evaluate,
    has_ended,
    records,
    started,
    wait_for,
    waiting_at,
)

SEEDS = "0-3"


@pytest.fixture
def gate(here):
    (here / "gate").mkdir()
    return here / "gate"


def options(gate):
    return ["--option", f"folder={gate}", "--name", "gated"]


def running(gate, *words):
    choice = ["--agent", "mine:gated", "--worlds", "small.toml", "--seeds", SEEDS, "--out", "out"]
    return started("physim", "eval", *choice, *options(gate), *words)


def undisturbed_scores(here, gate):
    worlds = parse_worlds("small.toml")
    agents = choose_agents(["mine:gated"], type(worlds[0]), {"folder": str(gate)})
    plan = Plan(agents, worlds, parse_seeds(SEEDS), here / "undisturbed", SALT)
    return [(job.seed, job.play().record.prediction) for (job,) in plan.batches()]


def scores(here):
    return [(record.seed, record.prediction) for record in records(here / "out")]


@pytest.mark.slow
def test_killing_a_worker_and_then_the_runner_loses_and_repeats_nothing(here, gate):
    with running(gate, "--workers", 1) as runner:
        first = waiting_at(gate)
        os.kill(first[1], signal.SIGKILL)
        second = waiting_at(gate)
        runner.kill()
        wait_for(lambda: all(map(has_ended, first + second)))
    assert [seed for seed, _ in scores(here)] == [0, 1]
    (gate / "open").touch()
    assert evaluate("mine:gated", *options(gate), seeds=SEEDS).exit_code == 0
    assert len(list(gate.glob("passed-*"))) == 4
    assert scores(here) == undisturbed_scores(here, gate)
    assert [record.attempts for record in records(here / "out")] == [1, 1, 3, 1]


def test_an_interrupt_stops_the_workers_and_records_no_failure(here, gate):
    for name in ("passed-a", "passed-b"):
        (gate / name).touch()
    with running(gate, "--workers", 1) as runner:
        waiting = waiting_at(gate)
        runner.send_signal(signal.SIGINT)
        assert runner.wait(300) == 130
    wait_for(lambda: all(map(has_ended, waiting)))
    assert not list((here / "out").rglob("*.json"))


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_scores_as_a_local_run(here, gate, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("cluster")
    unsalted = {key: value for key, value in os.environ.items() if key != "PHYSIM_SALT"}
    card = elsewhere / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", card]
    with ExitStack() as stack:

        def dask(*words):
            process = started("dask", *words, *common, cwd=elsewhere, env=unsalted)
            return stack.enter_context(process)

        dask("scheduler", "--port", 0)
        workers = [dask("worker", "--nthreads", 1, "--no-nanny").pid for _ in range(2)]
        text = wait_for(
            lambda: card.exists() and card.read_text().endswith("}") and card.read_text()
        )
        address = json.loads(text)["address"]
        runner = stack.enter_context(running(gate, "--scheduler", address, "--workers", 2))
        _, worker = waiting_at(gate)
        assert worker in workers
        # From here on, the workers can only have what the runner sends them.
        sources = {name: (here / name).read_text() for name in ("mine.py", "small.toml")}
        for name in sources:
            (here / name).unlink()
        os.kill(worker, signal.SIGKILL)
        wait_for(lambda: has_ended(worker))
        (gate / "open").touch()
        assert runner.wait(300) == 0
    for name, text in sources.items():
        (here / name).write_text(text)
    assert scores(here) == undisturbed_scores(here, gate)
    assert (gate / "resumed").exists()


def test_a_worker_that_was_closed_before_its_first_job_plays_none(here):
    ((job,),) = plan_run(["one-replay"], here / "out", worlds="small.toml", seeds=0).batches()
    worker = LocalWorker()
    worker.close()
    with closing(worker), pytest.raises(WorkerLost):
        worker.play(job)
