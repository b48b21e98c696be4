import json

import pytest

from physim.errors import PhysimError
from physim.life import BASELINES, VERSION, CAGas, Settings, play, score
from site_builder.life import SCORES_FILE
from tests.life.naive import NaiveLife

PUBLISHED = json.loads(SCORES_FILE.read_text())


@pytest.mark.slow
def test_the_planner_scores_twice_the_best_trivial_player_over_fifty_seeds():
    """Its total is at least what five seeds earn, since the other 45 cannot score below 0."""
    trivial = [score(name) for name in BASELINES if name != "planner"]
    planner = score("planner", tasks=5)
    assert sum(planner.rewards) / 50 >= 2 * max(result.mean for result in trivial)
    for name, result in zip(BASELINES, [*trivial, planner], strict=True):
        assert list(result.rewards) == PUBLISHED["scores"][name]["rewards"][: len(result.rewards)]
    assert (PUBLISHED["version"], PUBLISHED["settings"]) == (VERSION, Settings().model_dump())


def test_the_planner_keeps_the_gas_alive_by_the_naive_rules():
    game = CAGas(seed=77, num_generations=200)
    naive = NaiveLife(game.universe.cells())
    while not game.done:
        flips = BASELINES["planner"](game)
        game.step(flips)
        for flip in flips:
            naive.flip(*flip)
        naive.advance()
        assert len(naive.cells) >= 8
    assert game.reward == naive.changes / naive.area
    assert game.last_changes > 10


@pytest.mark.parametrize("ship", ["glider", "lightweight-spaceship"])
def test_the_planner_stops_a_ship_that_idling_lets_go(ship):
    settings = Settings(start=ship, num_generations=200)
    tended = play("planner", settings)
    assert tended.universe.area < 50 < 500 < play("idle", settings).universe.area
    assert tended.last_changes > 0


def test_on_an_empty_start_toggling_one_cell_scores_a_thousand():
    assert play("toggle", Settings(start="empty")).reward == 1000


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize(
    "odd",
    [{"grid_size": 1}, {"max_flips_per_turn": 0}, {"max_flips_per_turn": 20}, {"start": "empty"}],
)
def test_every_baseline_keeps_the_rules_under_odd_settings(name, odd):
    assert play(name, Settings(num_generations=5, **odd)).done


def test_the_interval_is_students():
    result = score("idle", tasks=2)
    first, second = result.rewards
    assert result.high - result.mean == pytest.approx(12.7062 * abs(first - second) / 2, rel=1e-4)


def test_an_unknown_baseline_is_named():
    with pytest.raises(PhysimError, match="unknown baseline 'clever'"):
        play("clever")
