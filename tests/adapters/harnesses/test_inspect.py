import json
import os

from tests.adapters.commands import OFFLINE, run
from tests.adapters.conformance import REPEATS, SEEDS, HarnessConformance, Rollout
from tests.adapters.model import Model
from tests.adapters.scripts import GAS, Call, gas_reference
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


class TestInspect(HarnessConformance):
    def evaluate(self, folder, url, environment, settings):
        options = ["--limit", len(SEEDS), "--epochs", REPEATS]
        options += ["--max-connections", 16, "--max-retries", 1]
        samples = inspect_eval(folder, url, environment, settings, *options)["samples"]
        return list(map(rollout_of, samples))

    def evaluate_one(self, folder, url, settings, **variables):
        log = inspect_eval(folder, url, "physim", settings | {"num_tasks": 1}, **variables)
        return rollout_of(*log["samples"])

    def test_schemas_that_are_marked_strict_are_valid_in_strict_mode(self, worlds, gas):
        for tool in worlds.model.requests[0]["tools"] + gas.model.requests[0]["tools"]:
            assert tool["function"]["strict"]
            check_strict(tool["function"]["parameters"])


def rollout_of(sample):
    score = sample.get("scores", {}).get("outcome", {"value": {}, "metadata": {}})
    reward = score["value"].get("prediction", score["value"].get("reward"))
    error = str(sample["error"]) if sample.get("error") else None
    return Rollout(int(sample["id"].split("-")[-1]), reward, score["metadata"], error)


def check_strict(schema):
    """Every mapping is closed, and requires all of its keys."""
    if "object" in schema["type"]:
        assert schema["additionalProperties"] is False
        assert set(schema["required"]) == set(schema["properties"])
        for inner in schema["properties"].values():
            check_strict(inner)
    if "array" in schema["type"]:
        check_strict(schema["items"])


def test_inspects_own_limits_leave_time_to_answer_and_a_score(tmp_path, world):
    with Model(lambda messages: [Call("status", {})]) as model:
        settings = {"world": world, "seed": 500, "num_tasks": 1}
        log = inspect_eval(tmp_path, model.url, "physim", settings, "--token-limit", 3500)
    assert '"programs"' in model.requests[1]["messages"][-1]["content"]
    assert log["samples"][0]["limit"]["type"] == "token"
    means = {score["name"]: score["metrics"]["mean"]["value"] for score in log["results"]["scores"]}
    assert means["prediction"] < 0 == means["preparation"]


def test_a_limit_on_output_alone_does_not_count_the_input(tmp_path, world, reference):
    with Model() as model:
        settings = {"world": world, "seed": 500, "num_tasks": 1}
        model.edit = lambda request, body: body["usage"].update(
            prompt_tokens=50_000, total_tokens=50_010
        )
        log = inspect_eval(tmp_path, model.url, "physim", settings, "--token-limit", "output:20k")
    rollout = rollout_of(*log["samples"])
    assert (rollout.figures["stopped"], rollout.figures["hurried"]) == ("finished", False)
    assert rollout.reward == reference(500).score["prediction"]


def test_a_refused_sample_is_counted_and_leaves_the_mean(tmp_path, world, reference):
    def refuse_the_second(request, body):
        if len(model.latest) > 1 and len(request["messages"]) > 2:
            body["choices"][0] |= {
                "finish_reason": "content_filter",
                "message": {"role": "assistant"},
            }

    with Model(edit=refuse_the_second) as model:
        settings = {"world": world, "seed": 500, "num_tasks": 2}
        log = inspect_eval(tmp_path, model.url, "physim", settings, "--max-samples", 1)
    means = {score["name"]: score["metrics"]["mean"]["value"] for score in log["results"]["scores"]}
    assert (means["refused"], means["prediction"]) == (0.5, reference(500).score["prediction"])
    assert rollout_of(log["samples"][1]).figures["stopped"] == "refused"


def test_geminis_malformed_call_is_told_and_counted(tmp_path):
    def malformed(request, body):
        if len(request["messages"]) == 4:
            ending = {"finish_reason": "MALFORMED_FUNCTION_CALL", "message": {"role": "assistant"}}
            body["choices"][0] |= ending

    with Model(lambda messages: [], edit=malformed) as model:
        log = inspect_eval(tmp_path, model.url, "ca-gas", GAS | {"num_tasks": 1})
    assert rollout_of(*log["samples"]).figures["failed_calls"] == 1
    assert "could not be read" in json.dumps(model.requests[2])


def test_stale_reasoning_is_dropped_and_counted(tmp_path):
    def refuse(request):
        is_stale = len(request["messages"]) > 6 and "First thought" in json.dumps(request)
        reason = "The block is bound to a different conversation."
        return is_stale and (400, {"error": {"message": reason}})

    def think(request, body):
        if len(request["messages"]) == 2:
            body["choices"][0]["message"]["reasoning_content"] = "First thought"

    with Model(refuse=refuse, edit=think) as model:
        log = inspect_eval(tmp_path, model.url, "ca-gas", GAS | {"num_tasks": 1})
    rollout = rollout_of(*log["samples"])
    assert (rollout.reward, rollout.figures["dropped_reasoning"]) == (gas_reference(0), 1)


def test_a_new_environment_plays_with_no_edit_to_the_adapter(tmp_path):
    path = f"{OFFLINE}{os.pathsep}{physim_with_toy(tmp_path)}"
    with Model(lambda messages: [Call("guess", {"number": len(messages) // 2})]) as model:
        settings = {"kind": "toy", "seed": 4, "num_tasks": 1}
        log = inspect_eval(tmp_path, model.url, "any", settings, PYTHONPATH=path)
    assert log["samples"][0]["scores"]["outcome"]["value"] == {"reward": 1 / 4, "refused": 0}
