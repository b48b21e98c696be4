import copy
import pickle

import numpy as np
import pytest

from physim.errors import PhysimError
from physim.life import FLIP_CELL, CAGas, Settings, system_prompt, trim_viewports
from physim.life.formula import Formula
from physim.life.starts import soup
from tests.life.formulas import REFUSED, VALUES, WORKED
from tests.life.naive import NaiveLife, as_set


def test_the_observation_has_x_across_and_y_down():
    game = CAGas(grid_size=4, start="empty", max_flips_per_turn=3, num_generations=9)
    game.step([(1, 1), (2, 1), (3, 1)])
    assert game.observation() == (
        "Generation: 1/9\nPopulation: 3 | Changes: 7 | Bounds: 9\n\n··█·\n··█·\n··█·\n····"
    )
    game.step()
    assert "Changes: 4 |" in game.observation()
    assert (game.state()["changes"], game.reward) == (11, 11 / 9)


def test_a_glider_goes_on_counting_outside_the_viewport():
    game = CAGas(grid_size=8, start="glider", num_generations=400)
    game.wait()
    assert not game.viewport().any()
    assert (game.universe.population, game.reward, game.done) == (5, 1600 / 103**2, True)


def test_an_episode_with_flips_scores_as_the_naive_life_does():
    game = CAGas(seed=7, num_generations=120, grid_size=12)
    naive = NaiveLife(game.universe.cells())
    for flips in np.random.default_rng(0).integers(12, size=(120, 2, 2)):
        game.step(flips)
        for x, y in flips.tolist():
            naive.flip(x, y)
        naive.advance()
    assert (game.reward, game.flips) == (naive.changes / naive.area, 240)


def test_waiting_is_the_same_as_stepping_even_through_hashlife():
    waited, stepped = (CAGas(start="acorn", num_generations=6000) for _ in range(2))
    for game in (waited, stepped):
        game.flip(3, 3)
    waited.wait(5000)
    for _ in range(5000):
        stepped.step()
    assert waited.state() == stepped.state()
    for game in (waited, stepped):
        game.step([(30, 30)])
    assert waited.state() == stepped.state()


def test_an_episode_can_last_a_trillion_generations():
    game = CAGas(start="blinker", num_generations=10**12)
    game.wait()
    assert (game.reward, game.last_changes) == (4e12 / 9, 4)


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        (64, 0, "outside the viewport"),
        (-1, 0, "outside the viewport"),
        (0, -1, "outside the viewport"),
        (1.5, 0, "whole number"),
        ("3", 0, "whole number"),
        (True, 0, "whole number"),
        (None, 0, "whole number"),
    ],
)
def test_a_bad_flip_is_refused_and_changes_nothing(x, y, cause):
    game = CAGas()
    before = game.state()
    assert cause in game.flip_cell(x, y)
    with pytest.raises(PhysimError, match=cause):
        game.step([(1, 1), (x, y)])
    assert (game.state(), game.flips_left) == (before, 2)


def test_the_allowance_is_for_each_generation():
    game = CAGas(num_generations=2)
    assert game.flip_cell(0, 0) == "Cell (0, 0) is now alive. Flips left this generation: 1."
    assert "now dead" in game.flip_cell(0, 0)
    before = game.state()
    assert "past the allowance" in game.flip_cell(1, 1)
    assert game.state() == before
    game.step()
    with pytest.raises(PhysimError, match="allowance"):
        game.step([(0, 0), (1, 1), (2, 2)])
    game.step([(0, 0), (1, 1)])
    assert "over" in game.flip_cell(1, 1)
    with pytest.raises(PhysimError, match="over"):
        game.step()


def test_an_area_of_zero_scores_zero():
    game = CAGas(start="empty", reward_formula="1 + generations")
    game.wait()
    assert game.reward == 0


def test_soups_are_splitmix64_and_follow_the_task():
    assert sum(1 << 8 * y + x for x, y in soup(0).tolist()) == 0xE220A8397B1DCDAF
    game = CAGas(Settings(seed=5).for_task(2))
    assert as_set(game.universe.cells()) == as_set(soup(7) + 28)


def test_a_pattern_file_starts_in_the_middle(tmp_path):
    (path := tmp_path / "far.lif").write_text("#Life 1.06\n900 -7\n901 -7\n902 -7\n")
    game = CAGas(start=str(path), grid_size=5)
    assert as_set(game.universe.cells()) == {(1, 2), (2, 2), (3, 2)}


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game, 5))]
)
@pytest.mark.parametrize("waited", [3, 4096])
def test_a_copy_plays_on_alone(duplicate, waited):
    game = CAGas(start="acorn", num_generations=10**6)
    game.universe.advance(waited)
    twin, before = duplicate(game), game.state()
    twin.wait()
    assert game.state() == before
    game.wait()
    assert game.state() == twin.state()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"gridsize": 8}', "unknown setting 'gridsize'. Did you mean grid_size?"),
        ('{"grid_size": 0}', "grid_size should be greater than or equal to 1, not 0"),
        ('{"grid_size": 100000}', "grid_size should be less than or equal to 1024"),
        ('{"num_generations": "ten"}', "num_generations should be a valid integer, not 'ten'"),
        ('{"max_flips_per_turn": true}', "max_flips_per_turn should be a valid integer"),
        ('{"seed": NaN}', "seed should be a valid integer"),
        ('{"reward_formula": "areas"}', "reward_formula: has the unknown name 'areas'"),
        ('{"start": "glidder"}', "Did you mean glider?"),
        ('{"start": "a\\u0000b"}', "neither a file nor a named pattern"),
        ("{'grid_size': 8}", "must be a JSON object"),
        ("[8]", "must be a JSON object"),
        ("[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_setting_is_named(text, cause):
    with pytest.raises(PhysimError) as refusal:
        CAGas(Settings.from_json(text))
    assert cause in str(refusal.value)


@pytest.mark.parametrize("text", WORKED)
def test_formulas_are_ordinary_arithmetic(text):
    assert Formula(text)(VALUES) == WORKED[text]


@pytest.mark.parametrize("text", REFUSED, ids=lambda text: text[:30])
def test_anything_else_is_refused_before_the_episode(text):
    with pytest.raises(PhysimError) as refusal:
        Settings(reward_formula=text)
    assert REFUSED[text] in str(refusal.value)


def test_the_prompt_states_the_settings_and_the_tool_fits_its_method():
    prompt = system_prompt(Settings(grid_size=20, num_generations=77, reward_formula="flips * 3"))
    assert all(fact in prompt for fact in ("20×20", "77 generations", "reward = flips * 3"))
    tool = getattr(CAGas(), FLIP_CELL["name"])
    assert "now alive" in tool(**dict.fromkeys(FLIP_CELL["parameters"]["required"], 0))


def test_only_the_latest_viewports_are_kept():
    game, chat = CAGas(grid_size=8), [{"role": "system", "content": system_prompt(Settings())}]
    for _ in range(5):
        chat += [{"role": role, "content": game.observation()} for role in ("user", "assistant")]
        chat.append({"role": "tool", "content": None})
        game.step()
    original = copy.deepcopy(chat)
    trimmed = trim_viewports(chat, keep=2)
    assert [index for index, message in enumerate(trimmed) if message != chat[index]] == [1, 4, 7]
    assert trimmed[1]["content"].endswith("| Bounds: 64\n\n(viewport omitted)")
    assert chat == original == trim_viewports(chat, keep=None)
