import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from physim.errors import PhysimError
from physim.life import Universe, read_pattern, write_pattern
from physim.life.starts import load_pattern, soup
from tests.life.naive import NaiveLife, as_set

# Near the edges of words, leaves and the tree's quadrants, and far away.
PLACES = st.one_of(st.integers(-70, 70), st.sampled_from([-64, -8, -4, 12, 60, 124, -(10**8)]))
GLIDER = load_pattern("glider")


@st.composite
def scattered(draw):
    """A soup, and up to two gliders or spaceships that head off in any direction."""
    origin = np.array([draw(PLACES), draw(PLACES)])
    pieces = [soup(draw(st.integers(0, 2**32)))]
    for name in draw(st.lists(st.sampled_from(["glider", "lightweight-spaceship"]), max_size=2)):
        ship = load_pattern(name)[:, :: draw(st.sampled_from([1, -1]))]
        pieces.append((ship + draw(st.integers(-30, 30))) * draw(st.sampled_from([1, -1])))
    return np.concatenate(pieces) + origin, origin


FLIPS = st.lists(st.tuples(st.integers(-3, 10), st.integers(-3, 10)), max_size=3)
JUMPS = st.one_of(st.integers(0, 70), st.sampled_from([16, 32, 64, 128]))


def figures(universe):
    return universe.population, universe.changes, universe.area, universe.bounds


def random_square(side, seed):
    return np.argwhere(np.random.default_rng(seed).random((side, side)) < 0.4)


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(scattered(), st.lists(st.tuples(FLIPS, JUMPS, st.booleans()), min_size=1, max_size=4))
def test_direct_hashlife_and_naive_life_agree(start, turns):
    cells, origin = start
    naive, direct, hashlife, mixed = NaiveLife(cells), *(Universe(cells) for _ in range(3))
    for flips, jump, coin in turns:
        for dx, dy in flips:
            for life in (naive, direct, hashlife, mixed):
                life.flip(int(origin[0] + dx), int(origin[1] + dy))
        naive.advance(jump)
        direct.advance(jump, "direct")
        hashlife.advance(jump, "hashlife")
        mixed.advance(jump, "direct" if coin else "hashlife")
        left, top = origin - 9
        seen = {(x, y) for x, y in naive.cells if 0 <= x - left < 30 and 0 <= y - top < 20}
        for universe in (direct, hashlife, mixed):
            assert as_set(universe.cells()) == naive.cells
            assert figures(universe)[:3] == (len(naive.cells), naive.changes, naive.area)
            window = universe.window(left, top, 30, 20)
            assert as_set(np.argwhere(window)[:, ::-1] + (left, top)) == seen


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.integers(1, 90), st.integers(0, 2**32), st.integers(0, 9000))
def test_the_engines_agree_on_big_soups_and_long_jumps(side, seed, jump):
    cells = random_square(side, seed) - side // 2
    direct, hashlife = Universe(cells), Universe(cells)
    direct.advance(jump, "direct")
    hashlife.advance(jump, "hashlife")
    assert figures(hashlife) == figures(direct)
    assert np.array_equal(hashlife.cells(), direct.cells())


@pytest.mark.parametrize("method", ["direct", "hashlife"])
@pytest.mark.parametrize(
    ("name", "generation", "population"),
    [("r-pentomino", 1103, 116), ("acorn", 5206, 633), ("diehard", 130, 0), ("glider-gun", 30, 41)],
)
def test_known_populations(name, generation, population, method):
    universe = Universe(load_pattern(name))
    universe.advance(generation, method)
    assert universe.population == population


@pytest.mark.parametrize("jump", [2**30, 10**18, 2**60])
def test_a_glider_is_exact_however_far_it_flies(jump):
    universe = Universe(GLIDER)
    universe.advance(jump)
    assert np.array_equal(universe.cells(), GLIDER + jump // 4)
    assert (universe.changes, universe.area) == (4 * jump, (3 + jump // 4) ** 2)


def test_the_fastest_ship_is_exact_at_the_limit_of_generations():
    ship = load_pattern("lightweight-spaceship")
    universe = Universe(ship)
    universe.advance(2**60 - 1)
    universe.advance(1)
    assert np.array_equal(universe.cells(), ship - (2**59, 0))


def test_a_guns_changes_are_exact_beyond_64_bits():
    """Each period adds a glider, so the total is a quadratic, which the naive Life pins down."""
    naive, totals = NaiveLife(load_pattern("glider-gun")), []
    for _ in range(4):
        naive.advance(60)
        totals.append(naive.changes)
    first, second, third = totals[1:]
    periods = 10**16
    n = periods - 2
    expected = first + n * (second - first) + n * (n - 1) // 2 * (third - 2 * second + first)
    universe = Universe(load_pattern("glider-gun"))
    universe.advance(60 * periods)
    assert universe.changes == expected > 2**100


def test_a_pattern_too_big_to_list_can_still_be_seen_and_flipped():
    huge, small = Universe(load_pattern("glider-gun")), Universe(load_pattern("glider-gun"))
    huge.advance(30 * 10**9)
    small.advance(600)
    for universe in (huge, small):
        assert not universe.flip(0, 4)
        universe.advance(7)
    assert np.array_equal(huge.window(0, 0, 64, 64), small.window(0, 0, 64, 64))
    with pytest.raises(PhysimError, match="too many to list"):
        huge.cells()


def test_the_acorn_reaches_two_to_the_thirty_in_under_a_gigabyte():
    # A grandchild, since a child's peak would start from the size of the test process.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    physim = shutil.which("physim", path=sys.exec_prefix + "/bin")
    command = [
        sys.executable,
        "-c",
        measure,
        physim,
        "life",
        "advance",
        "acorn",
        "-n",
        "2^30",
        "--json",
    ]
    answer, peak = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    assert json.loads(answer)["population"] == 633
    assert int(peak) * (1 if sys.platform == "darwin" else 1024) < 10**9


def test_a_table_that_fills_is_emptied_and_the_answer_is_the_same():
    roomy, cramped = Universe(load_pattern("acorn")), Universe(load_pattern("acorn"), memory_mb=4)
    for universe in (roomy, cramped):
        universe.advance(2**30)
    assert cramped._engine._refills > 0
    assert figures(cramped) == figures(roomy)
    assert np.array_equal(cramped.cells(), roomy.cells())


@pytest.mark.parametrize("side", [200, 600])
def test_outgrowing_the_memory_limit_is_a_clear_error_and_loses_nothing(side):
    cells = random_square(side, 1)
    universe, reference = Universe(cells, memory_mb=1), Universe(cells)
    with pytest.raises(PhysimError, match="outgrew the memory limit of 1 MB at generation"):
        universe.advance(2**30)
    reference.advance(universe.generation, "direct")
    assert figures(universe) == figures(reference)
    assert np.array_equal(universe.cells(), reference.cells())


def test_the_direct_kernel_keeps_to_the_memory_limit_too():
    blinkers = [(x, 4 * row) for row in range(8000) for x in range(3)]
    with pytest.raises(PhysimError, match="memory limit of 1 MB at generation 0"):
        Universe(blinkers, memory_mb=1).advance(1)


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: Universe([(0.5, 1)]), "pairs of whole numbers"),
        (lambda: Universe([(1, 2), (3,)]), "pairs of whole numbers"),
        (lambda: Universe([(0, 10**12)]), "within 1,000,000,000"),
        (lambda: Universe(GLIDER).advance(-1), "generations must be from 0"),
        (lambda: Universe(GLIDER).advance(2**60 + 1), "generations must be from 0"),
        (lambda: Universe(GLIDER).advance(1.5), "whole number"),
        (lambda: Universe(GLIDER).advance(1, "fast"), "method must be"),
    ],
)
def test_bad_arguments_are_named(act, cause):
    with pytest.raises(PhysimError, match=cause):
        act()


@pytest.mark.skipif(not shutil.which("bgolly"), reason="NOT compared with bgolly: install golly")
@pytest.mark.parametrize("seed", range(8))
def test_populations_and_cells_agree_with_bgolly(seed, tmp_path):
    cells = random_square(12 + 5 * seed, seed)
    generations = (1, 77, 1000, 4097, 30_000, 5 * 2**18, 3 * 2**25, 2**30)[seed]
    start, end = tmp_path / "start.rle", tmp_path / "end.rle"
    write_pattern(start, cells)
    is_small = generations < 10**5  # bgolly takes minutes to write a pattern that has spread far.
    command = f"bgolly -a HashLife -m {generations} -i {generations}".split()
    printed = subprocess.check_output(
        [*command, *["-o", end] * is_small, start], text=True, timeout=60
    )
    last = [line for line in printed.splitlines() if line[:1].isdigit()][-1]
    universe = Universe(cells)
    universe.advance(generations)
    assert last == f"{generations:,}: {universe.population:,}"
    if is_small:
        ours, theirs = universe.cells(), read_pattern(end)
        assert np.array_equal(ours - ours.min(axis=0), theirs - theirs.min(axis=0))
