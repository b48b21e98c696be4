import numpy as np
import pytest
from scipy import stats

from physim.engine.symbols import Bell, Chance, Field, Kick
from tests.engine.support import bare_world


def draw(a: Field, b: Field, c: Field, d: Field, bell: Bell, other: Bell, luck: Chance, kick: Kick):
    return {"a": bell, "b": other, "c": luck, "d": kick}


@pytest.fixture(scope="module")
def draws():
    """Starts by ticks by kinds of draw by rows by columns."""
    world = bare_world(draw, side=32, a=0.0, b=0.0, c=0.0, d=0.0)
    runs = [world.run(world.start(n), np.zeros((100, 1)), frame_stride=1) for n in range(8)]
    return np.array([run.frames[1:] for run in runs], float)


def test_draws_have_the_stated_distributions(draws):
    bell, _, chance, kick = np.moveaxis(draws, 2, 0).reshape(4, -1)
    for values in (bell, kick):
        assert values.mean() == pytest.approx(0, abs=0.005)
        assert values.std() == pytest.approx(1, abs=0.005)
    assert stats.kstest(bell, "norm").statistic < 0.012
    assert stats.kstest(chance, "uniform").pvalue > 0.001


@pytest.mark.parametrize("axis", range(5), ids=["starts", "ticks", "draws", "rows", "columns"])
@pytest.mark.parametrize("lag", [1, 2, 3])
def test_draws_are_uncorrelated(draws, axis, lag):
    standard = stats.zscore(draws, axis=(0, 1, 3, 4))
    products = standard * np.roll(standard, lag, axis)
    assert abs(products.mean()) * np.sqrt(products.size) < 5


def test_a_kick_comes_once_per_tick():
    def gather(total: Field, kick: Kick):
        return {"total": total + kick}

    world = bare_world(gather, side=64, substeps=4, total=0.0)
    assert world.run(world.start(0), np.zeros((9, 1))).state.fields.var() == pytest.approx(9, 0.1)
