import numpy as np
import pytest
import scoringrules
from scipy import integrate, stats

from physim.scoring import Forecast, climatology_scale, excess, floor, skill

EXACT = {"rtol": 0, "atol": 1e-9}


@pytest.mark.parametrize("size", [1, 2, 7, 200])
def test_samples_agree_with_scoringrules(size):
    rng = np.random.default_rng(size)
    samples, outcomes = rng.normal(size=size).round(1), rng.normal(0, 2, 50)
    theirs = scoringrules.crps_ensemble(
        outcomes, np.tile(samples, (50, 1)), estimator="nrg", backend="numpy"
    )
    np.testing.assert_allclose(Forecast.from_samples(samples).crps(outcomes), theirs, **EXACT)


@pytest.mark.parametrize("levels", [[0, 1], [0.25, 0.75], [0.05, 0.3, 0.31, 0.9]])
def test_quantiles_on_a_line_agree_with_the_uniform_of_scoringrules(levels):
    outcomes = np.linspace(-4, 6, 41)
    forecast = Forecast.from_quantiles(levels, -1 + 3 * np.array(levels))
    theirs = scoringrules.crps_uniform(outcomes, -1.0, 2.0, backend="numpy")
    np.testing.assert_allclose(forecast.crps(outcomes), theirs, **EXACT)


def test_point_masses_at_the_ends_agree_with_scoringrules():
    outcomes = np.linspace(-0.5, 1.5, 21)
    forecast = Forecast.from_quantiles([0, 0.2, 0.7, 1], [0, 0, 1, 1])
    theirs = scoringrules.crps_uniform(outcomes, 0.0, 1.0, 0.2, 0.3, backend="numpy")
    np.testing.assert_allclose(forecast.crps(outcomes), theirs, **EXACT)


def test_the_floor_is_the_term_that_the_fair_estimator_subtracts():
    draws = np.random.default_rng(0).normal(size=32)
    fair = scoringrules.crps_ensemble(0.3, draws, estimator="fair", backend="numpy")
    assert floor(draws) == pytest.approx(np.abs(draws - 0.3).mean() - fair, abs=1e-9)


@pytest.mark.parametrize("outcome", [-3, 0.1, 0.5, 4])
def test_uneven_quantiles_agree_with_the_defining_integral(outcome):
    forecast = Forecast.from_quantiles([0.1, 0.5, 0.8], [0, 0.2, 2], limits=(-5, 3))
    # By the published rule: the lower tail ends at -0.05, and the upper is clamped from 3.2 to 3.
    knots, levels = [-0.05, 0, 0.2, 2, 3], [0, 0.1, 0.5, 0.8, 1]
    area, _ = integrate.quad(
        lambda x: (np.interp(x, knots, levels) - (x >= outcome)) ** 2,
        -6,
        6,
        points=[*knots, outcome],
    )
    assert forecast.crps(outcome) == pytest.approx(area, abs=1e-9)
    assert [forecast.quantile(level) for level in levels] == pytest.approx(knots)


def test_one_quantile_is_a_point():
    assert Forecast.from_quantiles([0.9], [2]).crps([0, 2]).tolist() == pytest.approx([2, 0])


def test_clamping_bounds_the_score_below():
    wild = Forecast.from_samples([1e308], limits=(-5, 5))
    assert skill(wild, [0.0, 0.0], scale=0.5) == pytest.approx(-9)


def test_the_climatology_scores_zero_on_its_own_pilot():
    rng = np.random.default_rng(1)
    pilot = rng.normal(size=(12, 1)) + 0.3 * rng.normal(size=(12, 8))
    pooled, scale = Forecast.from_samples(pilot), climatology_scale(pilot)
    assert np.mean([skill(pooled, draws, scale) for draws in pilot]) == pytest.approx(0, abs=1e-12)


def test_coverage_counts_draws_inside_the_central_interval():
    assert Forecast.flat((0, 10)).coverage([0.5, 1.5, 5, 8.5, 9.5]) == pytest.approx(0.6)


LEVELS = (np.arange(200) + 0.5) / 200
BELL = stats.norm.ppf(LEVELS)
MAJOR = -1 + 0.1 * stats.norm.ppf((np.arange(170) + 0.5) / 170)
MINOR = 1 + 0.1 * stats.norm.ppf((np.arange(30) + 0.5) / 30)
BOTH = np.concatenate([MAJOR, MINOR])


def gaussian(rng, shape):
    return rng.normal(size=shape)


def two_branches(rng, shape):
    return np.where(rng.random(shape) < 0.85, -1, 1) + 0.1 * rng.normal(size=shape)


@pytest.mark.parametrize("draws", [4, 32])
@pytest.mark.parametrize(
    ("truth", "honest", "bluffs"),
    [
        (gaussian, BELL, [BELL / 2, BELL + 0.4, BELL[100:], BELL * 2, [0]]),
        (two_branches, BOTH, [(BOTH + 1) / 2 - 1, BOTH + 0.1, MAJOR, MINOR, [BOTH.mean()]]),
    ],
    ids=["gaussian", "85/15"],
)
def test_the_honest_forecast_wins_in_expectation(truth, honest, bluffs, draws):
    trials = truth(np.random.default_rng(draws), (6000 // draws, draws))

    def skills(samples):
        forecast = Forecast.from_samples(samples)
        return np.array([skill(forecast, trial, scale=0.5) for trial in trials])

    honest_skills = skills(honest)
    assert honest_skills.mean() == pytest.approx(1, abs=0.03)
    for bluff in bluffs:
        lead = honest_skills - skills(bluff)
        assert lead.mean() > 3 * stats.sem(lead)


def test_the_excess_of_the_true_distribution_is_zero_on_average_even_with_two_draws():
    trials = gaussian(np.random.default_rng(2), (4000, 2))
    honest = Forecast.from_quantiles(LEVELS, BELL)
    assert np.mean([excess(honest, trial) for trial in trials]) == pytest.approx(0, abs=0.02)
