import csv
import json
import re
from xml.etree import ElementTree

import markdown
import numpy as np
import pytest
from scipy import stats

from physim.runs.reports.estimates import stratified
from physim.runs.reports.results import Results
from physim.runs.suites import SUITES
from tests.runs.support import MARKUP, made_up, physim, saved

HOSTILE = "=1+1|\\input{/etc/passwd}$x^2$ & 100% [a](b) <b>#_~\n@cmd"


def grid(scores, **changes):
    return [
        made_up(
            world=f"W{world}",
            track=("bulk", "ecology")[world % 2],
            seed=seed,
            prediction=score,
            **changes,
        )
        for world, row in enumerate(scores)
        for seed, score in enumerate(row)
    ]


def test_it_is_the_mean_over_worlds_of_limited_scores():
    (headline,) = Results(grid([[0.5, -30.0, 0.8, 0.1], [1.02, 0.6]])).headlines
    assert headline.score.mean == pytest.approx((0.1 + 0.8) / 2)
    assert headline.iqm == pytest.approx(stats.trim_mean([0.5, -1, 0.8, 0.1, 1, 0.6], 0.25))
    assert [each.mean for each in headline.by_track.values()] == pytest.approx([0.1, 0.8])


def test_one_crash_in_fifty_moves_it_by_at_most_a_twenty_fifth():
    sound = grid([[1.0] * 10] * 5)
    crash = sound[0].model_copy(update={"prediction": -64.0, "status": "agent_failed"})
    (before,), (after,) = (Results(each).headlines for each in (sound, [crash, *sound[1:]]))
    assert before.score.mean - after.score.mean == pytest.approx(0.04)
    assert after.failures == 1


SCORES = {
    "normal": lambda rng, shape: rng.normal(0, 0.2, shape),
    "skewed": lambda rng, shape: 0.4 - rng.exponential(0.3, shape),
    "crashes": lambda rng, shape: np.where(rng.random(shape) < 0.05, -9, rng.normal(0, 0.2, shape)),
}


@pytest.mark.slow_except("normal-5-10")
@pytest.mark.parametrize(("worlds", "seeds"), [(5, 10), (3, 3)])
@pytest.mark.parametrize("kind", SCORES)
def test_the_interval_covers_the_true_mean(kind, worlds, seeds):
    rng, offsets = np.random.default_rng(0), np.linspace(-0.2, 0.5, worlds)[:, None]

    def draw(count):
        return (offsets + SCORES[kind](rng, (worlds, count))).clip(-1, 1)

    truth = draw(200_000).mean()
    trials = [stratified(draw(seeds).tolist(), 1) for _ in range(500)]
    print(covered := np.mean([each.low <= truth <= each.high for each in trials]))
    assert 0.9 <= covered <= 0.98


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ({"options": {"level": 1}}, "a #"),
        ({"entry": "b"}, "a #"),
        ({"agent_digest": "new"}, "a #"),
        ({"salt_fingerprint": "other"}, "salt other"),
        ({"tools_off": ["analyse"]}, "without analyse"),
        ({"budget_scale": 0.5}, "budget ×0.5"),
    ],
)
def test_one_name_under_two_conditions_is_never_pooled(change, label):
    known = {"agent_digest": "old"}
    results = Results([made_up(**known), made_up(seed=1, **known | change)])
    assert [len(row.records) for row in results.rows] == [1, 1]
    assert len(results.headlines) == 2
    assert label in repr(results)


def test_a_lead_is_over_the_other_agent_under_the_same_conditions():
    halved = {"budget_scale": 0.5}
    records = grid([[0.9, 0.9]]) + grid([[0.5, 0.5]], **halved)
    records += grid([[0.3, 0.3]], agent="b") + grid([[0.2, 0.2]], agent="b", **halved)
    headlines = Results(records).headlines
    leads = [each.as_json(headlines)["leads"]["b"]["mean"] for each in headlines[:2]]
    assert leads == pytest.approx([0.6, 0.3])


def test_what_an_agent_was_told_stands_beside_its_score_in_every_format():
    told = {"entry": "theorist", "agent": "renamed", "briefed": True}
    results = Results(grid([[0.9]] * 2, **told) + grid([[0.1]] * 2, briefed=True))
    for text in (repr(results), results.to_markdown(), results.to_latex(), results._repr_html_()):
        assert "form of law" in text and "briefing" in text and "constants near the hidden" in text
    assert "told: form of law" in results.figure()
    assert [row["told"] for row in results.episodes()] == ["briefing", "form of law"] * 2


def test_the_theorist_is_not_said_to_know_a_generated_law():
    (row,) = Results([made_up(entry="theorist", world="G1", track="generated")]).rows
    assert row.told == "bulk model"


def test_a_models_warnings_and_tokens_are_reported():
    details = {"warning": "The model made no tool call.", "input_tokens": 900, "output_tokens": 100}
    text = repr(Results(grid([[0.1, 0.2]] * 2, details=details)))
    assert "a: in 4 of 4 episodes: The model made no tool call." in text and "1,000" in text


@pytest.fixture
def exported(tmp_path):
    records = grid([[0.5, -2.0]] * 2, agent=HOSTILE, status="agent_failed", error="-" + MARKUP)
    names = {"csv": "a.csv", "markdown": "a.md", "latex": "a.tex", "figure": "a.svg"}
    flags = [word for flag, name in names.items() for word in (f"--{flag}", tmp_path / name)]
    printed = physim("report", saved(tmp_path / "run", *records), "--headline", *flags).stdout
    assert json.loads(printed)[0]["headline"]["mean"] == -0.25
    return {flag: (tmp_path / name).read_text("utf-8") for flag, name in names.items()}


def test_text_stays_text_in_a_spreadsheet(exported):
    rows = list(csv.DictReader(exported["csv"].splitlines()))
    assert [(row["world"], row["seed"], row["prediction"]) for row in rows][:2] == [
        ("W0", "0", "0.5"),
        ("W0", "1", "-2.0"),
    ]
    assert rows[0]["agent"] == "'" + HOSTILE.replace("\n", "\\n")
    assert rows[0]["error"].startswith("'-<script>")


def test_text_stays_text_in_latex(exported):
    text = exported["latex"].partition("\n")[2]
    commands = {name for name in re.findall(r"\\([a-zA-Z]+)", text) if not name.startswith("text")}
    assert commands == {"begin", "end", "centering", "small", "caption", "label"} | {
        f"{place}rule" for place in ("top", "mid", "bottom")
    } | {"smallskip", "resizebox", "ifdim", "width", "linewidth", "else", "fi"}
    assert not re.search(r"(?<!\\)[$%#_^~]", text.replace("$-$", "").replace("{!}{%\n", ""))
    for table in re.findall(r"\\toprule\n(.*?)\n\\bottomrule", text, re.DOTALL):
        assert len({len(re.findall(r"(?<!\\)&", line)) for line in table.splitlines()}) == 1


def test_text_stays_text_in_markdown_and_in_the_figure(exported):
    html = markdown.markdown(exported["markdown"], extensions=["tables"])
    page, name = ElementTree.fromstring(f"<div>{html}</div>"), HOSTILE.replace("\n", "\\n")
    tags = {"div", "h3", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}
    assert {each.tag for each in page.iter()} == tags
    assert name in [cell.text for cell in page.iter("td")]
    assert name in ElementTree.fromstring(exported["figure"]).itertext()


def test_the_line_for_a_paper_names_only_what_was_scored():
    lost = made_up(world="D4", status="infrastructure_failed", prediction=None)
    (citation,) = Results([made_up(), lost]).tables.citations
    assert "scores 0.50 on D0 (" in citation and "1 of 2 episodes failed" in citation


def test_agents_are_ranked_only_on_the_same_episodes():
    records = grid([[0.9]] * 2, agent="lucky") + grid([[0.95, 0.0]] * 2, agent="best")
    results = Results(records + grid([[0.1, 0.1]] * 2, agent="worst"))
    tables = results.tables.tables
    ranked = {t: [row["agent"] for row in tables[t]] for t in tables if t.startswith("Headline")}
    assert ranked == {
        "Headline, set 1 (4 episodes)": ["best", "worst"],
        "Headline, set 2 (2 episodes)": ["lucky"],
    }
    rows = [(row["agent"], row["seeds"]) for row in tables["Worlds"][:3]]
    assert rows == [("lucky", "0"), ("worst", "0-1"), ("best", "0-1")]
    assert "lucky, set 2 (2 episodes)" in results.figure()


def test_shipped_baselines_stand_in_each_ranking_and_are_compared_once():
    own = [r for r in SUITES["quick-1"].baselines() if r.agent == "lookup"]
    parts = {"whole": own, "part": own[:4]}
    records = [r.model_copy(update={"agent": name}) for name in parts for r in parts[name]]
    results = Results(records)
    assert [each.episodes for each in results.headlines] == [9] * 6 + [4] * 6
    leads = results.tables.tables["Paired differences in the headline"]
    guessed = [(row["agent"], row["episodes"]) for row in leads if row["minus"].startswith("guess")]
    assert guessed == [("whole", 9), ("part", 4)]


def test_two_draws_of_one_seed_are_neither_paired_nor_ranked():
    results = Results(
        grid([[0.5]] * 2, draw_digest="a") + grid([[0.1]] * 2, agent="b", draw_digest="b")
    )
    one, other = results.headlines
    assert one.lead_over(other) is None and "Paired differences" not in results.tables.tables
    assert "Headline" not in results.tables.tables and "two different worlds" in repr(results)


def test_findings_of_0_2_are_never_shown_or_pooled(tmp_path):
    verdicts = [{"name": "m", "kind": "clock", "found": found} for found in (True, False, None)]
    old, new = made_up(mechanisms=verdicts), made_up(seed=1, findings=verdicts)
    shares = [Results(each).headlines[0].mechanisms_found for each in ([new], [old], [old, new])]
    assert shares == [0.5, None, None]
    assert [row["mechanisms_found"] for row in Results([old, new]).episodes()] == [None, 1]
    (results := Results([old])).write_html(tmp_path / "page.html", truth=True)
    assert "clock" not in (tmp_path / "page.html").read_text("utf-8")
    assert "by another rule" in repr(results)
