import numpy as np
import pytest
from pydantic import ValidationError

from physim.interface.program import parse_program
from physim.interface.recipes import Dials, RecipeStep, Steps, draw_program


def drawn(*steps, dials=None, seed=0, mirror=False):
    dials = dials or Dials(6)
    program = draw_program(Steps(steps=steps, mirror=mirror), dials, np.random.default_rng(seed))
    return parse_program(program, dials.count, 10_000).expand()


@pytest.mark.parametrize("seed", range(5))
def test_later_steps_can_name_the_same_dials_or_the_others(seed):
    first, rest, same, others = drawn(
        {"ticks": 1, "level": 1, "count": 2, "flip": 0.5},
        {"ticks": 1},
        {"ticks": 1, "level": -0.5, "dials": "same"},
        {"ticks": 1, "level": 1, "dials": "others"},
        seed=seed,
    )
    assert np.abs(first).sum() == 2
    assert not rest.any()
    assert (same == -first / 2).all()
    assert (others == (first == 0)).all()


def test_a_role_picks_its_dials_and_turns_them_the_way_they_are_wired():
    step = {"ticks": 1, "level": 1, "dials": "stage"}
    assert drawn(step, dials=Dials(3, {"stage": [1]}, [1, -1, 1])).tolist() == [[0, -1, 0]]
    assert drawn(step, dials=Dials(3)).tolist() == [[1, 1, 1]]


def test_pulses_fill_their_ticks_exactly():
    rows = drawn({"ticks": 11, "level": 1, "period": 5, "width": 2})
    assert rows[:, 0].tolist() == [0, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0]


def test_a_mirrored_recipe_goes_both_ways():
    step = {"ticks": 1, "level": 1}
    assert {drawn(step, seed=seed, mirror=True)[0, 0] for seed in range(12)} == {-1, 1}


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        ({"ticks": [9, 3]}, "least, most"),
        ({"ticks": 5, "count": 2}, "is a rest"),
        ({"ticks": 5, "level": 2}, "less than or equal to 1"),
        ({"ticks": 50, "level": 1, "period": 10}, "both period and width"),
        ({"ticks": 50, "level": 1, "period": 10, "width": 10}, "less than period"),
        ({"ticks": 5, "level": 1, "period": 10, "width": 2}, "at least one period"),
    ],
)
def test_a_step_that_makes_no_sense_is_refused(step, complaint):
    with pytest.raises(ValidationError, match=complaint):
        RecipeStep(**step)
