import json
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

from physim.errors import PhysimError
from physim.runs.records.folder import record_files
from physim.runs.reports.estimates import estimate
from tests.runs.support import MARKUP, evaluate, made_up, physim, rows, saved


def test_the_interval_agrees_with_scipy():
    values = np.random.default_rng(1).exponential(size=40)
    theirs = stats.bootstrap([values], np.mean, method="percentile", random_state=0)
    ours = estimate(values.tolist())
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval), abs=0.03)
    assert estimate([0.3]).low is None


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_the_interval_holds_the_true_mean_on_few_seeds(seeds):
    trials = map(estimate, np.random.default_rng(0).normal(size=(400, seeds)).tolist())
    assert 0.92 <= np.mean([each.low <= 0 <= each.high for each in trials]) <= 0.98


def test_pairing_finds_a_lead_that_the_spread_of_seeds_would_hide(tmp_path):
    luck = [0.0, 0.8, 0.2, 0.6, 0.4]
    weak = [made_up(agent="weak", seed=n, prediction=x) for n, x in enumerate(luck)]
    strong = [made_up(agent="strong", seed=n, prediction=x + 0.1) for n, x in enumerate(luck)]
    saved(tmp_path, *weak, *strong, made_up(agent="strong", seed=9, prediction=1.0))
    first, second = rows(tmp_path)
    assert (first["agent"], first["episodes"], first["theory"]) == ("weak", 5, None)
    assert first["prediction"] == pytest.approx(0.4)
    assert second["intervals"]["prediction"]["low"] < first["intervals"]["prediction"]["high"]
    lead = {"mean": 0.1, "low": 0.1, "high": 0.1, "seeds": 5}
    assert second["leads"]["weak"] == pytest.approx(lead)
    assert "+0.10 [0.10, 0.10]" in physim("report", tmp_path).stdout
    assert "-0.10 [-0.10, -0.10]" in physim("report", tmp_path, "--against", "strong").stdout


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ({"world_version": 2}, "D0 v2"),
        ({"scoring_version": 2}, "D0 scoring 2"),
        ({"world_digest": "e" * 12}, "D0 #eeeeee"),
        ({"salt_fingerprint": None}, "D0 practice"),
    ],
)
def test_different_editions_are_never_pooled_or_compared(tmp_path, change, label):
    old, new = saved(tmp_path / "a", made_up()), saved(tmp_path / "b", made_up(**change))
    assert [(row["episodes"], row["leads"]) for row in rows(old, new)] == [(1, {}), (1, {})]
    assert label in physim("report", old, new).stdout


def test_seeds_under_different_salts_are_not_paired(tmp_path):
    saved(tmp_path, made_up(), made_up(agent="b", salt_fingerprint="other"))
    assert [row["leads"] for row in rows(tmp_path)] == [{}, {}]


def test_repeats_of_a_seed_count_as_one_seed_and_a_folder_counts_once(tmp_path):
    first = saved(tmp_path / "a", made_up(prediction=0.0), made_up(seed=1, prediction=1.0))
    second = saved(tmp_path / "b", made_up(prediction=0.4, details={"tokens": 5}))
    (row,) = rows(first, second, tmp_path)
    assert (row["episodes"], row["intervals"]["prediction"]["seeds"]) == (3, 2)
    assert (row["prediction"], row["totals"]) == (pytest.approx(0.6), {"tokens": 5})


def test_a_theory_on_only_some_seeds_is_announced(tmp_path):
    saved(tmp_path, made_up(theory=0.9), made_up(seed=1))
    assert "theory score in only 1 of 2" in physim("report", tmp_path).stdout


def test_tokens_on_only_some_seeds_are_announced(tmp_path):
    saved(tmp_path, made_up(details={"input_tokens": 9}), made_up(seed=1))
    assert "tokens in only 1 of 2" in physim("report", tmp_path).stdout


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:50], "is not valid JSON"),
        (lambda text: "[]", "is not a physim record"),
        (lambda text: text.replace("0.5", "NaN"), "prediction: "),
        (lambda text: json.dumps(json.loads(text) | {"version": 3}), "has version 3"),
    ],
)
def test_a_damaged_record_is_named(tmp_path, damage, message):
    (path,) = record_files([saved(tmp_path, made_up())])
    path.write_text(damage(path.read_text()))
    with pytest.raises(PhysimError, match=rf"0\.json: {message}"):
        physim("report", tmp_path)


def test_a_folder_without_records_is_refused(tmp_path):
    with pytest.raises(PhysimError, match="holds no records"):
        physim("report", tmp_path)


class Reader(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_markup_from_an_agent_stays_text(inline, here):
    played = evaluate("mine:shouting", "--name", MARKUP)
    reported = physim("report", "out", "--html", "page.html", "--truth")
    for text in (played.stdout, played.stderr, reported.stdout):
        assert "[bold red]x[/nothing]\\x1b[31m" in text
        assert "\x1b[31m" not in text
    assert rows("out")[0]["agent"] == MARKUP
    page = Reader((here / "page.html").read_text("utf-8"))
    assert "script" not in page.tags
    # The name, the error, what was printed, a refused call, two policies and the theory.
    assert page.text.count("<script>alert(1)</script>") >= 10
    assert "all dials" in page.text or "dials 0" in page.text
    assert page.tags.count("circle") == 2 * 12
