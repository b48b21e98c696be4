import numpy as np
import pytest

from physim.agents.theorists import bulk, theorist
from physim.environments.worlds.session import briefing_for
from physim.evaluator import Episode
from physim.families.bulk import region_means
from physim.interface.client import Client
from physim.presets import load_preset
from tests.evaluator.support import SALT, reduced


def play(preset):
    with Episode(preset, 500, SALT) as episode:
        theorist(Client(episode.handle), briefing_for(preset))
        return episode.report.score


@pytest.mark.slow
def test_the_bulk_theorist_recovers_hidden_speeds_through_the_ports():
    preset = reduced("D3")
    with Episode(preset, 500, SALT) as episode:
        data = bulk._explore(Client(episode.handle), briefing_for(preset), np.random.default_rng(0))
        speeds = region_means(episode.world, episode.world.layout.maps["speed"])[0]
    fitted = np.sort(bulk._fit(*data)["speed"])
    assert len(fitted) == len(speeds)
    # The fastest region flips within the few ticks between the errors that the fit looks at.
    np.testing.assert_allclose(fitted[:-1], np.sort(speeds)[:-1], rtol=0.2)


def test_the_bulk_theorist_gives_all_three_kinds_of_answer():
    score = play(load_preset("D1"))
    assert min(score.prediction, score.theory) > 0.6
    assert score.preparation >= 0.8


@pytest.mark.slow
def test_the_theorist_of_living_worlds_beats_knowing_the_gauges_alone():
    score = play(reduced("E2").model_copy(update={"budget": 25_000}))
    assert score.prediction > 0.2
    assert score.theory is not None


# Knowing the gauges but not the law scores 0 at best.
@pytest.mark.parametrize(("world", "least"), [("C0", 0.6), ("C4", 0.4)])
@pytest.mark.slow
def test_the_theorist_of_chemistry_finds_the_law_of_spots_and_of_waves(world, least):
    preset = reduced(world)
    with Episode(preset, 500, SALT, threads=1) as episode:
        theorist(Client(episode.handle), briefing_for(preset))
        score = episode.report.score
    assert score.prediction > least
    assert score.theory > 0.2
