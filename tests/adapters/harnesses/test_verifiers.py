import asyncio
import json
from types import SimpleNamespace

import pytest
import verifiers.v1 as vf

from physim.adapters.verifiers.worlds import WorldsConfig, WorldsTaskset
from physim.errors import PhysimError
from tests.adapters.commands import hub_project, run
from tests.adapters.conformance import REPEATS, SEEDS, HarnessConformance, Rollout
from tests.adapters.model import Model
from tests.adapters.scripts import GAS, Call, gas_reference


def vf_eval(folder, url, environment, settings, *options, **variables):
    flags = [f"--env.taskset.{key.replace('_', '-')}={value}" for key, value in settings.items()]
    # Without these, it would call a cloud service for the model and upload the results.
    local = ["--no-push", "--client.base-url", url, "--client.api-key-var", "NO_KEY"]
    command = ["vf-eval", environment, "-m", "scripted", "--no-rich", *local, *flags, *options]
    run(folder, *command, PRIME_RUNS_MODE="disabled", **variables)
    (file,) = folder.glob("outputs/*/traces.jsonl")
    return [trace for line in file.read_text().splitlines() for trace in json.loads(line)["traces"]]


def reward(trace):
    return sum(each["score"] * each["weight"] for each in trace["rewards"].values())


class TestVerifiers(HarnessConformance):
    def evaluate(self, folder, url, environment, settings):
        options = ["-n", len(SEEDS), "-r", REPEATS, "--env.agent.harness.retries", 2]
        return list(map(rollout_of, vf_eval(folder, url, environment, settings, *options)))

    def evaluate_one(self, folder, url, settings, **variables):
        endless = settings | {"num_tasks": None}
        rollout = rollout_of(*vf_eval(folder, url, "physim", endless, "-n", 1, **variables))
        assert rollout.reward == rollout.figures["reward"]
        return rollout


def rollout_of(trace):
    return Rollout(
        int(trace["task"]["data"]["name"].split("-")[-1]),
        reward(trace) if trace["ok"] else None,
        trace["info"].get("episode", {}) | trace["metrics"],
        None if trace["ok"] else str(trace["errors"]),
    )


def test_the_harnesss_own_turn_limit_leaves_time_to_answer(tmp_path, world):
    with Model(lambda messages: [Call("status", {})]) as model:
        options = ["-n", 1, "--env.agent.max-turns", 4]
        (trace,) = vf_eval(tmp_path, model.url, "physim", {"world": world, "seed": 500}, *options)
    assert len(model.requests) == 4
    assert '"programs"' in model.requests[2]["messages"][-1]["content"]
    assert trace["ok"] and reward(trace) < 0


def test_the_hub_project_scores_a_rollout_that_the_harness_cuts_short(tmp_path):
    with Model() as model:
        options = ["-n", 1, "--env.agent.max-output-tokens", 25]
        settings = GAS | {"keep_viewports": None}
        (trace,) = vf_eval(
            tmp_path, model.url, "ca-gas", settings, *options, **hub_project(tmp_path)
        )
    assert trace["task"]["data"]["episode"]["keep_viewports"] is None
    assert trace["stop_condition"] == "max_output_tokens"
    assert reward(trace) == gas_reference(0, turns=3)


def test_no_episode_begins_beside_a_shell():
    (task,) = WorldsTaskset(WorldsConfig(num_tasks=1))
    config = SimpleNamespace(harness=vf.HarnessConfig(id="bash"))
    with pytest.raises(PhysimError, match="shell"):
        asyncio.run(task.setup(SimpleNamespace(agent=SimpleNamespace(config=config)), None))


def test_a_taskset_without_num_tasks_has_no_end_and_follows_its_mix():
    taskset = WorldsTaskset(WorldsConfig(world="D0,D1", mix="2,1", num_tasks=None))
    assert not taskset.bounded and WorldsTaskset(WorldsConfig()).bounded
    names = [task.data.name for task in taskset.skip(300).take(3)]
    assert names == ["D0-200", "D1-100", "D0-201"]
