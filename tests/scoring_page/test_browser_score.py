"""The browser's scoring module gives Python's numbers."""

import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from physim import scoring
from physim.evaluator.scores.finding import RULE, Evidence
from physim.interface.answers import parse_answers
from physim.interface.contracts import Measure
from tests.site.fixtures import SUB_PATH, served

SCRIPTS = Path(__file__).parents[2] / "assets" / "js" / "scoring"
SCORE_ALL = """async (cases) => {
  const { fromAnswer, publicRange, score } = await import("./score.js");
  return cases.map(({ question, answer, draws, scale }) =>
    score(fromAnswer(answer, publicRange(question)), draws, scale));
}"""
JUDGE_ALL = """async ([rule, cases]) => {
  const { isFound } = await import("./finding.js");
  return cases.map((evidence) => isFound(rule, evidence));
}"""


@pytest.fixture
def page(open_page, tmp_path):
    folder = shutil.copytree(SCRIPTS, tmp_path / SUB_PATH)
    (folder / "index.html").write_text('<!doctype html><link rel="icon" href="data:,">')
    with served(folder) as address:
        yield open_page(address)


def random_answer(rng):
    """Often beyond the public range, and with ties."""
    values = np.sort(rng.normal(1, rng.choice([0.1, 8]), rng.integers(1, 9))).round(1).tolist()
    levels = np.sort(rng.choice(11, len(values), replace=False)) / 10
    quantiles = list(zip((f"{level:g}" for level in levels), values, strict=True))
    forms = [{"mean": values[0]}, {"samples": values[::-1]}, {"quantiles": dict(quantiles[::-1])}]
    return [*forms, None][rng.integers(4)]


def random_case(rng):
    stat = str(rng.choice(["mean", "sd", "count", "first_crossing"]))
    question = {"stat": stat, "window": int(rng.integers(2, 30))}
    draws = np.clip(
        rng.normal(1, 2, rng.integers(2, 40)), *Measure(channel=0, **question).range
    ).tolist()
    scale = rng.uniform(0.05, 2)
    return {"question": question, "answer": random_answer(rng), "draws": draws, "scale": scale}


def python_score(question, answer, draws, scale):
    parsed = answer and parse_answers({"id": 0, **answer}, [0])[0]
    forecast = scoring.Forecast.from_answer(parsed, Measure(channel=0, **question).range)
    return {
        "crps": forecast.crps(draws).mean(),
        "floor": float(scoring.floor(draws)),
        "excess": scoring.excess(forecast, draws),
        "skill": scoring.skill(forecast, draws, scale),
    }


def test_every_form_of_answer_scores_as_in_python(page):
    rng = np.random.default_rng(0)
    cases = [random_case(rng) for _ in range(400)]
    for case, found in zip(cases, page.evaluate(SCORE_ALL, cases), strict=True):
        assert found == pytest.approx(python_score(**case), abs=1e-9), case


def test_bumps_hold_their_share_and_spread(page):
    bumps = [
        {"centre": -2, "spread": 0.1, "share": 0.85},
        {"centre": 3, "spread": 0.5, "share": 0.15},
    ]
    script = "async (bumps) => (await import('./bumps.js')).samplesOf(bumps)"
    samples = np.array(page.evaluate(script, bumps))
    assert np.mean(samples < 0) == 0.85
    assert np.quantile(samples[samples < 0], [0.1, 0.9]) == pytest.approx([-2.1, -1.9], abs=0.003)


def test_a_mechanism_is_found_as_in_python(page):
    rng = np.random.default_rng(0)

    def evidence():
        """In tenths, so that many fall on a threshold."""
        skill, cost = rng.integers([2, 0], [11, 15]).tolist()
        return Evidence(bool(rng.random() < 0.9), skill / 10, cost / 10)

    cases = [[evidence() for _ in range(rng.integers(3))] for _ in range(400)]
    given = [asdict(RULE), [[each._asdict() for each in case] for case in cases]]
    judged = page.evaluate(JUDGE_ALL, given)
    assert judged == list(map(RULE.is_found, cases)) and set(judged) == {True, False, None}
