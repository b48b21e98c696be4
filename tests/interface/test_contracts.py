import numpy as np
import pytest

from physim.interface.contracts import Measure

#                 outside the window | 0  1  2  3  4  5  6  7
SERIES = np.array([0, 1, 0, 1, 0, 0,   1, 0, 0, 1, 1, 0, 0.5, 0])  # fmt: skip


def measured(stat, threshold=None, series=SERIES):
    readings = np.stack([np.zeros_like(series), series], axis=-1)
    return Measure(channel=1, stat=stat, window=8, threshold=threshold).measure(readings)


def test_statistics_cover_the_last_ticks_of_one_gauge():
    assert measured("mean") == pytest.approx(3.5 / 8)
    assert measured("sd") == pytest.approx(np.sqrt(3.25 / 8 - (3.5 / 8) ** 2))


def test_a_crossing_rises_to_the_threshold_from_a_tick_inside_the_window():
    assert measured("count", 0.5) == 2
    assert measured("count", 0.6) == 1
    assert measured("first_crossing", 0.5) == 3


@pytest.mark.parametrize("threshold", [-1, 2])
def test_with_no_crossing_the_time_is_the_window(threshold):
    assert measured("first_crossing", threshold) == 8


def test_a_statistic_is_clamped_like_its_forecasts():
    assert measured("mean", series=SERIES + 100) == 5


def test_ensembles_are_measured_start_by_start():
    assert measured("count", 0.5, np.stack([SERIES, 0 * SERIES])).tolist() == [2, 0]
