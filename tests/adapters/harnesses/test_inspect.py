import json
import os

from tests.adapters.commands import OFFLINE, run
from tests.adapters.conformance import REPEATS, SEEDS, Conformance, Rollout
from tests.adapters.model import Model
from tests.adapters.scripts import Call
from tests.environments.support import physim_with_toy

TASKS = {"physim": "physim/worlds", "ca-gas": "physim/ca_gas", "any": "physim/environment"}


def inspect_eval(folder, url, environment, settings, *options, **variables):
    arguments = [word for key, value in settings.items() for word in ("-T", f"{key}={value}")]
    model = ["--model", "openai-api/local/scripted", "--model-base-url", url]
    command = ["inspect", "eval", TASKS[environment], *model, *arguments, *options]
    run(
        folder,
        *command,
        "--log-format",
        "json",
        "--display",
        "plain",
        LOCAL_API_KEY="none",
        **variables,
    )
    (file,) = folder.glob("logs/*.json")
    log = json.loads(file.read_text())
    assert log["status"] == "success", log.get("error")
    return log


class TestInspect(Conformance):
    def evaluate(self, folder, url, environment, settings):
        options = ["--limit", len(SEEDS), "--epochs", REPEATS]
        options += ["--max-connections", 16, "--max-retries", 1]
        rollouts = []
        for sample in inspect_eval(folder, url, environment, settings, *options)["samples"]:
            score = sample.get("scores", {}).get("outcome", {"value": {}, "metadata": {}})
            reward = score["value"].get("prediction", score["value"].get("reward"))
            error = str(sample["error"]) if sample.get("error") else None
            rollouts.append(
                Rollout(int(sample["id"].split("-")[-1]), reward, score["metadata"], error)
            )
        return rollouts


def test_inspects_own_limits_leave_time_to_answer_and_a_score(tmp_path, world):
    with Model(lambda messages: [Call("status", {})]) as model:
        settings = {"world": world, "seed": 500, "num_tasks": 1}
        log = inspect_eval(tmp_path, model.url, "physim", settings, "--token-limit", 3500)
    assert '"programs"' in model.requests[1]["messages"][-1]["content"]
    assert log["samples"][0]["limit"]["type"] == "token"
    means = {score["name"]: score["metrics"]["mean"]["value"] for score in log["results"]["scores"]}
    assert means["prediction"] < 0 == means["preparation"]


def test_a_new_environment_plays_with_no_edit_to_the_adapter(tmp_path):
    path = f"{OFFLINE}{os.pathsep}{physim_with_toy(tmp_path)}"
    with Model(lambda messages: [Call("guess", {"number": len(messages) // 2})]) as model:
        settings = {"kind": "toy", "seed": 4, "num_tasks": 1}
        log = inspect_eval(tmp_path, model.url, "any", settings, PYTHONPATH=path)
    assert log["samples"][0]["scores"]["outcome"]["value"] == {"reward": 1 / 4}
