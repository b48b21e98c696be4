import pytest

from physim.agents.theorists import theorist
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.runs.briefings import briefing_for
from tests.evaluator.support import SALT, reduced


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
