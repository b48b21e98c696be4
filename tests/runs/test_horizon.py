import json
import math

import numpy as np
import pytest

from physim.runs.reports.horizon import horizon_of
from physim.runs.reports.results import Results
from tests.runs.support import made_up


@pytest.mark.parametrize(
    ("means", "expected"),
    [
        ((0.9, 0.7, 0.3, 0.1), math.sqrt(8 * 16)),
        ((0.9, 0.5, 0.3, 0.1), 8),
        # The rise from 8 to 16 is pooled to 0.6, from which the fit falls to 0.2.
        ((0.9, 0.4, 0.8, 0.2), 16 * 2**0.25),
        ((0.4, 0.3, 0.2, 0.1), 0),
        ((0.9, 0.8, 0.7, 0.6), math.inf),
    ],
)
def test_it_is_where_a_falling_fit_passes_one_half(means, expected):
    found = horizon_of({size: [mean] for size, mean in zip((4, 8, 16, 32), means, strict=True)})
    assert found.regions == pytest.approx(expected) and found.interval is None


def test_its_interval_covers_the_true_horizon_and_is_not_everything():
    rng, means = np.random.default_rng(0), {4: 0.8, 8: 0.6, 16: 0.4, 32: 0.2}
    runs = [
        {n: rng.normal(mean, 0.15, 10).tolist() for n, mean in means.items()} for _ in range(30)
    ]
    lows, highs = np.array([horizon_of(run).interval for run in runs]).T
    assert ((lows < math.sqrt(128)) & (math.sqrt(128) < highs)).sum() >= 27
    assert np.median(highs / lows) < 2.2


def test_a_report_gives_it_in_words_beside_the_score_by_depth():
    findings = [
        {"found": True, "depth": d, "prediction": p} for d, p in enumerate((1, 0.5, 0.2, 0))
    ]
    records = [
        made_up(world=world, track="mosaic", seed=seed, prediction=score, findings=findings)
        for world, score in (("M4", 0.9), ("M32", 0.8))
        for seed in range(2)
    ]
    results = Results(records)
    (row,) = results.tables.tables["On mosaics"]
    assert list(row.values())[1:] == ["over 32", "1.00", "0.50", "0.10"]
    written = json.dumps(results.headlines[0].as_json([]), allow_nan=False)
    assert json.loads(written)["horizon"]["regions"] == "over 32"
    assert Results(records[:2]).headlines[0].horizon is None
