"""The rungs without a theory."""

import numpy as np
import pytest

from physim.agents.baselines import guess, pooled, resting
from physim.agents.forest import neighbour_weights
from physim.agents.lookup import forecasts, lookup
from physim.agents.survey import Experiment
from physim.environments.worlds.session import briefing_for
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.interface.contracts import Contract
from physim.interface.program import hold
from physim.presets import load_preset
from tests.runs.support import SALT, furnish


@pytest.fixture(scope="module")
def preset(tmp_path_factory):
    return load_preset(furnish(tmp_path_factory.mktemp("ladder")) / "small.toml")


def played(agent, preset):
    with Episode(preset, 501, SALT, threads=1) as episode:
        agent(Client(episode.handle), *([] if agent is guess else [briefing_for(preset)]))
    assert episode.report.score.answered == len(episode.report.questions)
    return episode


@pytest.mark.parametrize("agent", [guess, resting, pooled])
def test_ignoring_the_program_earns_next_to_nothing(agent, preset):
    episode = played(agent, preset)
    assert episode.report.score.prediction < 0.2
    assert (episode.ticks_used == 0) == (agent is guess)


def test_lookup_spends_its_whole_budget_and_learns_a_switch(preset):
    episode = played(lookup, preset)
    assert episode.ticks_used == preset.budget
    assert episode.report.score.prediction > 0.8
    assert episode.report.score.preparation >= 0.8


@pytest.mark.parametrize("budget", [1, 30, 350])
@pytest.mark.parametrize("agent", [resting, pooled, lookup])
def test_any_budget_will_do(agent, budget, preset):
    assert played(agent, preset.model_copy(update={"budget": budget})).ticks_used <= budget


def test_neighbours_are_near_in_what_matters():
    rng = np.random.default_rng(0)
    known = rng.uniform(-1, 1, (600, 20))
    outcomes, asked = np.sign(known[:, 7]), np.zeros((2, 20))
    asked[:, 7] = -0.3, 0.3
    weights = neighbour_weights(known, outcomes, np.arange(600), asked, rng)
    assert weights.sum(axis=1) == pytest.approx(1)
    assert weights @ outcomes == pytest.approx([-1, 1], abs=0.1)


def test_a_moment_inside_an_experiment_answers_for_a_shorter_program():
    ticks = np.arange(200.0)[:, None]
    experiments = [Experiment(np.ones((200, 1)), ticks / 100)] * 4
    asked = Contract(id=0, program=[hold(61, [1])], channel=0, stat="mean", window=21)
    (samples,) = forecasts(experiments, [asked], np.random.default_rng(0))
    assert np.median(samples) == pytest.approx(0.5, abs=0.02)
