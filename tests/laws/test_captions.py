"""A film's captions are held to its run. Building the site checks those of every world."""

from dataclasses import replace

import numpy as np
import pytest

from physim.errors import PhysimError
from physim.laws import claims, law_of
from physim.laws.captions import check_captions
from physim.presets import draw_world, load_preset


def showcase(name):
    preset = load_preset(name)
    world = draw_world(preset, preset.showcase_seed)
    return world, law_of(preset)


@pytest.mark.parametrize(
    ("claim", "true_of", "false_of"),
    [
        (claims.stays("x", 0, 2), [1, 1.5, 1], [1, 3, 1]),
        (claims.ends("x", above=1), [0, 0, 2], [2, 2, 0]),
        (claims.averages("x", below=1), [0, 2, 0], [2, 0, 2]),
        (claims.rises("x", 1), [0, -1, 1], [0, 5, 0.5]),
        (claims.falls("x", 1), [1, 2, 0], [1, -5, 0.5]),
        (claims.rises_through("x", 1), [0, 2], [2, 3]),
        (claims.falls_through("x", 1), [2, 0], [0, 0]),
    ],
)
def test_each_kind_of_claim_can_fail(claim, true_of, false_of):
    assert claim.test(np.array(true_of)) and not claim.test(np.array(false_of))


def test_captions_that_hold_in_a_world_fail_in_its_control():
    world, law = showcase("D0")
    check_captions(world, law.story(world))
    with pytest.raises(PhysimError, match=r"phase 2, 'let go: stays down'.*should stay below -0.5"):
        check_captions(law.control(world), law.story(world))


def test_a_death_that_came_in_an_earlier_phase_is_a_false_claim():
    world, law = showcase("C3")
    *earlier, dying, after = law.story(world)
    with pytest.raises(PhysimError, match=r"phase 5.*should fall through"):
        check_captions(world, [*earlier, dying, replace(after, claims=dying.claims)])


def test_a_claim_about_no_mode_names_the_nearest():
    world, law = showcase("D0")
    phase = replace(law.story(world)[0], claims=[claims.rises("spin: region 9", 1)])
    with pytest.raises(PhysimError, match="Did you mean spin: region 1"):
        check_captions(world, [phase])
