"""B1's law is about many worlds: seeds fall on both sides of a boundary that the dials move."""

import numpy as np
import pytest

from physim import load_world
from physim.laws import law_of
from physim.laws.rivals import trials
from physim.presets import load_preset

SEEDS = range(500, 512)


@pytest.fixture(scope="module")
def worlds():
    """From the poorest to the richest."""
    drawn = [load_world("B1", seed) for seed in SEEDS]
    return sorted(drawn, key=lambda world: world.parameters["regrowth"])


def survivors(worlds, level):
    """Whether each world's greedy and frugal variants outlast a spell with all dials at a level."""
    return np.array([trials(world, (level,), starts=1)[0, 0] > 0 for world in worlds]).T


def test_seeds_fall_on_both_sides_and_the_richer_keep_the_greedy_variant(worlds):
    greedy, frugal = survivors(worlds, 0)
    poorer, richer = np.array_split(greedy, 2)
    assert frugal.all()
    assert 3 <= greedy.sum() <= len(worlds) - 3
    assert poorer.sum() < richer.sum()


def test_more_food_keeps_the_greedy_variant_in_poor_worlds(worlds):
    greedy, _ = survivors(worlds[:4], 1)
    assert greedy.all()


def test_less_food_removes_it_from_rich_worlds(worlds):
    greedy, frugal = survivors(worlds[-4:], -0.6)
    assert frugal.all()
    assert not greedy.any()


def test_without_its_appetite_the_greedy_variant_lasts_in_poor_worlds(worlds):
    control = law_of(load_preset("B1")).control
    greedy, _ = survivors([control(world) for world in worlds[:4]], 0)
    assert greedy.all()
