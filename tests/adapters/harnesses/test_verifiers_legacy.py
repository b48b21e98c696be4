import json

from tests.adapters.commands import hub_project, run
from tests.adapters.conformance import REPEATS, SEEDS, HarnessConformance, Rollout
from tests.adapters.model import Model, scripted
from tests.adapters.scripts import gas_reference


def vf_eval(folder, url, environment, settings, *options, **variables):
    # Without these, it would call a cloud service for the model.
    local = ["--api-base-url", url, "--api-key-var", "NO_KEY"]
    saving = ["--save-results", "--state-columns", "episode", "--disable-tui"]
    command = ["vf-eval", environment, "-m", "scripted", "-a", json.dumps(settings), *options]
    run(folder, *command, *local, *saving, NO_KEY="none", PRIME_RUNS_MODE="disabled", **variables)
    (file,) = folder.glob("outputs/**/results.jsonl")
    return [json.loads(line) for line in file.read_text().splitlines()]


class TestVerifiersLegacy(HarnessConformance):
    def evaluate(self, folder, url, environment, settings):
        options = ["-n", len(SEEDS), "-r", REPEATS]
        return list(map(rollout_of, vf_eval(folder, url, environment, settings, *options)))

    def evaluate_one(self, folder, url, settings, **variables):
        options = ["-n", 1, "-r", 1, "--disable-env-server"]
        return rollout_of(*vf_eval(folder, url, "physim", settings, *options, **variables))


def rollout_of(result):
    """The reward must be a number here, so the `episode` column says whether there is one."""
    seed, figures = int(result["info"]["name"].split("-")[-1]), result["episode"]
    reward = None if figures["reward"] is None else result["reward"]
    return Rollout(seed, reward, figures, str(result["error"]) if result["error"] else None)


def test_the_hub_project_plays_a_full_game_without_physim(tmp_path):
    settings = {"grid_size": 64, "num_generations": 500, "max_flips_per_turn": 2}
    # Flips in the first generation alone keep the history, and so the test, short.
    with Model(lambda messages: scripted(messages) if len(messages) < 5 else []) as model:
        options = ["-n", 1, "-r", 1, "--disable-env-server"]
        (result,) = vf_eval(
            tmp_path, model.url, "ca-gas", settings, *options, **hub_project(tmp_path)
        )
    assert len(model.requests) == 500
    assert result["reward"] == gas_reference(0, turns=1, **settings)
