import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from physim.errors import PhysimError
from physim.life import Universe, read_pattern, write_pattern
from physim.life.starts import load_pattern
from tests.life.naive import as_set

needs_golly = pytest.mark.skipif(
    not shutil.which("bgolly"), reason="NOT compared with bgolly: install golly"
)
COORDINATES = st.one_of(st.integers(-20, 20), st.integers(-(10**9), 10**9))


def golly(start, generations, out):
    """The population that Golly reaches."""
    steps = ["-m", str(generations), "-i", str(max(generations, 1))]
    printed = subprocess.check_output(["bgolly", "-a", "HashLife", *steps, "-o", out, start])
    counts = [line for line in printed.decode().splitlines() if line[:1].isdigit()]
    return int(counts[-1].split()[1].replace(",", ""))


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.sets(st.tuples(COORDINATES, COORDINATES), max_size=40))
def test_written_macrocell_reads_back_in_place(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "written.mc.gz"
    write_pattern(path, np.array(list(cells)))
    assert as_set(read_pattern(path)) == cells
    assert Universe.load(path).bounds == Universe(cells).bounds


@pytest.mark.parametrize("name", ["glider", "glider-gun"])
def test_a_loaded_tree_runs_and_flips_like_its_cells(name, tmp_path):
    write_pattern(tmp_path / "start.mc", load_pattern(name))
    both = Universe.load(tmp_path / "start.mc"), Universe(load_pattern(name))
    for universe, method in zip(both, ("hashlife", "direct"), strict=True):
        universe.flip(1, 1)
        universe.advance(200, method)
    loaded, listed = ((as_set(u.cells()), u.changes, u.bounds) for u in both)
    assert loaded == listed


def test_a_pattern_too_large_to_list_is_saved_and_runs_on(tmp_path):
    gun, path = Universe(load_pattern("glider-gun")), tmp_path / "gun.mc"
    gun.advance(2**40)
    with pytest.raises(PhysimError, match="macrocell"):
        gun.save(tmp_path / "gun.rle")
    gun.save(path)
    with pytest.raises(PhysimError, match=r"at most 10,000,000.*Universe.load"):
        read_pattern(path)
    loaded, before = Universe.load(path), gun.changes
    for universe in (gun, loaded):
        universe.advance(2**40 + 7)
    assert (loaded.population, loaded.changes) == (gun.population, gun.changes - before)
    assert loaded.bounds[2:] == gun.bounds[2:]


@needs_golly
@pytest.mark.parametrize(("side", "generations"), [(3, 0), (7, 1), (30, 100), (60, 5000)])
def test_golly_and_physim_read_each_other_in_place(side, generations, tmp_path):
    cells = np.argwhere(np.random.default_rng(side).random((side, side)) < 0.4) - [4, 1]
    universe = Universe(cells)
    universe.advance(generations)
    for start in ("start.rle", "start.rle.gz", "start.mc", "start.mc.gz"):
        write_pattern(tmp_path / start, cells)
        golly(tmp_path / start, generations, tmp_path / "end.mc.gz")
        assert np.array_equal(read_pattern(tmp_path / "end.mc.gz"), universe.cells()), start


@needs_golly
def test_golly_runs_on_from_a_huge_pattern(tmp_path):
    gun = Universe(load_pattern("glider-gun"))
    gun.advance(2**36)
    gun.save(tmp_path / "ours.mc")
    population = golly(tmp_path / "ours.mc", 1000, tmp_path / "theirs.mc")
    gun.advance(1000)
    gun.save(tmp_path / "ours.mc")
    assert population == gun.population
    Universe.load(tmp_path / "theirs.mc").save(tmp_path / "again.mc")
    ours, theirs = (Universe.load(tmp_path / name) for name in ("ours.mc", "again.mc"))
    assert (ours.population, ours.bounds) == (theirs.population, theirs.bounds)
    assert np.array_equal(ours.window(-9, -9, 300, 300), theirs.window(-9, -9, 300, 300))
