"""What every harness for language models must do. Each subclasses `Conformance`.

In one run, nine rollouts (three seeds, three times) are under way at once. Each meets a rate
limit, a server error and an empty reply. One of them then gets nothing but errors.
"""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from physim.agents.llm.dialogue import FORGOTTEN
from physim.interface.tools import CODE_TOOLS, SYSTEM_PROMPT, TOOLS, system_prompt, tools_offered
from physim.life import CAGas
from physim.presets import draw_preset
from tests.adapters.commands import everything_written
from tests.adapters.model import Model
from tests.adapters.scripts import (
    GAS,
    SALT,
    Call,
    gas_reference,
    lab_calls,
    lab_reference,
    viewports_in,
)
from tests.evaluator.support import hints_in
from tests.lab import scripted

SEEDS, REPEATS = (500, 501, 502), 3
# In turn 2 the script flips no cell, so CA Gas goes the same way whether or not a harness retries.
FAULTS = {1: 429, 2: "empty", 3: 500}


@dataclass
class Rollout:
    seed: int
    reward: float | None
    figures: dict
    error: str | None


@dataclass
class Run:
    model: Model
    folder: Path
    rollouts: list[Rollout]

    @property
    def whole(self):
        return [rollout for rollout in self.rollouts if not rollout.error]


class Conformance:
    def evaluate(self, folder, url, environment, settings):
        """Play "physim" or "ca-gas" for SEEDS and REPEATS, and return the `Rollout`s."""
        raise NotImplementedError

    def _run(self, folder, environment, settings):
        with Model(faults=FAULTS, together=len(SEEDS) * REPEATS, doomed=1) as model:
            rollouts = self.evaluate(folder, model.url, environment, settings | {"seed": SEEDS[0]})
        return Run(model, folder, rollouts)

    @pytest.fixture(scope="class")
    @classmethod
    def worlds(cls, tmp_path_factory, world):
        return cls()._run(tmp_path_factory.mktemp("worlds"), "physim", {"world": world})

    @pytest.fixture(scope="class")
    @classmethod
    def gas(cls, tmp_path_factory):
        return cls()._run(tmp_path_factory.mktemp("gas"), "ca-gas", GAS)

    def test_scores_equal_the_python_clients(self, worlds, reference):
        assert len({reference(seed).score["prediction"] for seed in SEEDS}) == len(SEEDS)
        assert any(reference(seed).score["preparation"] for seed in SEEDS)
        assert len(worlds.whole) == 8
        for rollout in worlds.whole:
            expected = reference(rollout.seed)
            assert rollout.reward == expected.score["prediction"]
            assert rollout.figures["theory"] == expected.score["theory"]
            assert rollout.figures["preparation"] == expected.score["preparation"]
            assert rollout.figures["ticks_used"] == expected.ticks_used

    def test_every_result_is_what_the_clean_call_gives_alone(self, worlds, reference):
        played = Counter()
        for number in range(1, 9):
            results = worlds.model.results(number)
            seed = min(SEEDS, key=lambda seed: len(reference(seed).differences(results)))
            assert reference(seed).matches(results), reference(seed).differences(results)
            played[seed] += 1
        assert played == Counter(rollout.seed for rollout in worlds.whole)

    def test_gas_rewards_equal_the_games(self, gas):
        assert len({gas_reference(seed) for seed in SEEDS}) == len(SEEDS)
        assert len(gas.whole) == 8
        assert [r.reward for r in gas.whole] == [gas_reference(r.seed) for r in gas.whole]

    def test_old_viewports_are_dropped_in_one_step(self, gas):
        latest = gas.model.latest[8]
        assert (viewports_in(latest), len(latest) > 24) == (4, True)
        assert max(viewports_in(request["messages"]) for request in gas.model.requests) == 11

    @pytest.mark.parametrize("name", ["worlds", "gas"])
    def test_faults_end_in_a_retry_or_a_recorded_failure(self, name, request):
        run = request.getfixturevalue(name)
        assert not run.model.gathering.broken
        assert len(run.model.faults_served) == 8 * len(FAULTS)
        assert Counter(r.seed for r in run.rollouts) == dict.fromkeys(SEEDS, REPEATS)
        (failure,) = [rollout.error for rollout in run.rollouts if rollout.error]
        assert "scripted failure" in failure or "InternalServerError" in failure

    def test_the_model_has_the_shared_prompt_and_tools_and_no_other(self, worlds, gas):
        for request in worlds.model.requests:
            assert request["messages"][0]["content"] == SYSTEM_PROMPT
            assert [tool["function"]["name"] for tool in request["tools"]] == list(TOOLS)
        for request in gas.model.requests:
            assert [tool["function"]["name"] for tool in request["tools"]] == ["flip_cell"]

    def test_nothing_hints_at_the_world(self, worlds):
        said = [m["content"] for r in worlds.model.requests for m in r["messages"]]
        assert not hints_in(" ".join(filter(None, said)))

    def test_no_prompt_trace_or_log_holds_the_salt_or_the_truth(self, worlds, reference):
        written = everything_written(worlds.folder)
        assert repr(worlds.whole[0].reward) in written
        text = written + json.dumps(worlds.model.requests)
        assert SALT not in text
        draws = [repr(draw)[:11] for seed in SEEDS for draw in reference(seed).truth]
        assert not [draw for draw in draws if len(draw) == 11 and draw in text]

    def test_an_overflow_makes_room_and_a_model_never_heard_has_no_score(self, tmp_path):
        """The game of the first seed is refused from its first prompt on."""
        unheard = CAGas(**GAS, seed=SEEDS[0]).observation()

        def refuse(request):
            messages = request["messages"]
            kept = [m for m in messages if m["role"] == "tool" and FORGOTTEN not in m["content"]]
            if messages[-1]["content"] == unheard or len(kept) > 20:
                return 422, {"error": {"message": "Please reduce the length of the messages."}}
            return None

        with Model(refuse=refuse) as model:
            rollouts = self.evaluate(tmp_path, model.url, "ca-gas", GAS | {"seed": SEEDS[0]})
        assert FORGOTTEN in json.dumps(model.requests)
        assert len(rollouts) == len(SEEDS) * REPEATS
        for rollout in rollouts:
            if rollout.seed == SEEDS[0]:
                assert rollout.reward is None and "reduce the length" in rollout.error
            else:
                assert rollout.reward == gas_reference(rollout.seed)


class HarnessConformance(Conformance):
    """What the harnesses that run as commands must also do."""

    def evaluate_one(self, folder, url, settings, **variables):
        """Play the first task of "physim" once, and return the `Rollout`."""
        raise NotImplementedError

    def test_an_episode_that_the_provider_refuses_has_no_score(self, tmp_path, world):
        def refuse(request):
            error = {"message": "The prompt was filtered.", "code": "content_filter"}
            return len(request["messages"]) > 2 and (400, {"error": error})

        with Model(refuse=refuse) as model:
            figures = self.evaluate_one(tmp_path, model.url, {"world": world}).figures
        assert (figures["stopped"], figures["refusals"]) == ("refused", 3)
        assert figures["prediction"] is figures["reward"] is None

    def test_the_lab_gives_the_score_that_it_gives_directly(self, tmp_path):
        settings = {"world": scripted.WORLD, "seed": scripted.SEED, "reward": "bounded"}
        with Model(lab_calls) as model:
            figures = self.evaluate_one(tmp_path, model.url, settings).figures
        expected = vars(lab_reference())
        assert {name: figures[name] for name in expected} == expected
        assert figures["prediction"] >= 0.9 and figures["tool_calls"] < 25
        assert 0.9 < figures["reward"] <= 1 and figures["reward"] != figures["prediction"]
        assert len("".join(model.results(0)).encode()) < 100_000

    def test_without_landlock_no_request_is_made_unless_code_is_off(self, tmp_path):
        """On a generated world, whose ports and budget only its episode knows."""
        settings = {"world": "G1-train", "max_turns": 2, "budget_scale": 0.5}
        with Model(lambda messages: [Call("status", {})]) as model:
            with pytest.raises((AssertionError, ValueError, FileNotFoundError)):
                self.evaluate_one(tmp_path, model.url, settings, WITHOUT_LANDLOCK="1")
            said = " ".join((tmp_path / "output.log").read_text().split())
            assert "needs Landlock" in said and not model.received
            (again := tmp_path / "again").mkdir()
            settings |= {"tools_off": "code"}
            figures = self.evaluate_one(again, model.url, settings, WITHOUT_LANDLOCK="1").figures
        first = model.requests[0]
        assert [tool["function"]["name"] for tool in first["tools"]] == [*tools_offered("code")]
        assert first["messages"][0]["content"] == system_prompt("code")
        assert (figures["tools_off"], figures["preparation"]) == (sorted(CODE_TOOLS), None)
        assert figures["budget"] == draw_preset("G1-train", 0, SALT).budget / 2
        assert figures["budget_scale"] == 0.5 and "G1" not in json.dumps(model.requests)
