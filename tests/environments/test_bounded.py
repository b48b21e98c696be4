import numpy as np
import pytest

from physim.environments.protocol import Result, bounded_reward, check_weights
from physim.environments.worlds import WorldEnvironment
from physim.environments.worlds.bounded import bounded_skill
from physim.errors import PhysimError
from physim.evaluator.scores.report import QuestionResult
from physim.interface.contracts import Contract
from physim.scoring import Forecast

CONTRACT = Contract(id=0, program=[], channel=0, stat="mean", window=1, threshold=None)


def scored(forecasts, truths):
    return bounded_skill(
        QuestionResult(CONTRACT, "law", forecast is not None, forecast, truth, 0.1)
        for forecast, truth in zip(forecasts, truths, strict=True)
    )


def test_it_is_the_crps_as_a_share_of_the_range():
    truths = np.array([[0.0, 0.3, 0.5], [1.2, 1.9, 2.0]])
    forecasts = [
        Forecast.from_quantiles([0, 0.5, 1], [0.1, 0.2, 0.9]),
        Forecast.from_samples([1, 2]),
    ]
    crps = np.mean([f.crps(truth).mean() for f, truth in zip(forecasts, truths, strict=True)])
    assert scored(forecasts, truths) == pytest.approx(1 - crps / 2, abs=0.003)


def test_truth_beats_pooling_which_beats_a_wild_guess_which_beats_a_blank():
    rng = np.random.default_rng(0)
    truths, others = rng.normal(rng.uniform(-1, 1, (12, 1)), 0.05, (2, 12, 32))
    answers = [others, [others] * 12, [1e6] * 12]
    scores = [scored(map(Forecast.from_samples, each), truths) for each in answers]
    assert 1 > scores[0] > scores[1] > scores[2] > scored([None] * 12, truths) == 0


@pytest.mark.parametrize("doubt", [0.5, 0.3, 0.1])
def test_honest_doubt_beats_betting_a_whole_episode_on_one_hypothesis(doubt):
    """Here a squashed or clipped prediction score would pay for the bet."""
    rng = np.random.default_rng(1)
    likely = rng.normal(np.linspace(-1, 1, 12)[:, None], 0.03, (12, 100))
    worlds, some = [(1 - doubt, likely), (doubt, -likely)], round(100 * doubt)

    def expected(samples):
        return sum(p * scored(map(Forecast.from_samples, samples), truth) for p, truth in worlds)

    honest = np.hstack([likely[:, some:], -likely[:, :some]])
    bluffs = [likely, likely.mean(axis=1), honest.mean(axis=1), 3 * honest]
    assert expected(honest) > max(map(expected, bluffs))


def test_a_part_that_was_not_offered_gives_up_its_weight():
    weights = {"prediction": 2, "preparation": 1, "theory": 1}
    parts = {"prediction": 0.9, "theory": 0.0}
    assert bounded_reward(Result({}, bounded=parts), weights) == pytest.approx(0.6)
    assert bounded_reward(Result({}, bounded=parts | {"preparation": 1}), weights) == 0.7


@pytest.mark.parametrize("weights", [{"theroy": 1}, {"theory": -1}, {"theory": 0}, {"theory": "1"}])
def test_bad_weights_are_refused(weights):
    with pytest.raises(PhysimError, match="weights"):
        check_weights(WorldEnvironment, weights)
