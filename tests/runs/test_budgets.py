import json
import shutil

import pytest

from physim.errors import PhysimError
from physim.runs.evaluation import plan_run
from physim.runs.records.folder import record_files
from physim.runs.reports.results import Results
from physim.runs.suites import SUITES
from tests.runs.support import evaluate, made_up, physim, records


def test_one_command_plays_three_budgets_and_one_more_draws_the_curve(inline, here):
    evaluate("pooled", "--budget-scale", "1, 0.25,0.5,1")
    assert [job.environment.settings.budget_scale for job in inline.jobs] == [0.25, 0.5, 1]
    assert sorted(record.budget for record in records(here / "out")) == [1000, 2000, 4000]
    evaluate("pooled", "--budget-scale", "0.5")
    evaluate("pooled")
    assert len(inline.jobs) == 3
    assert "By budget" in physim("report", "out", "--curves", "curves.svg").stdout
    assert "Ticks used" in (here / "curves.svg").read_text("utf-8")


def test_a_scaled_run_in_the_layout_of_0_2_resumes(inline, here):
    evaluate("pooled", "--budget-scale", 0.5)
    (path,) = record_files([here / "out"])
    before = {file.name: file.read_bytes() for file in path.parent.iterdir()}
    shutil.move(path.parent, path.parent.with_name(path.parent.name.removesuffix("_x0.5")))
    evaluate("pooled", "--budget-scale", "0.5,1")
    assert [job.environment.settings.budget_scale for job in inline.jobs] == [0.5, 1]
    assert {file.name: file.read_bytes() for file in path.parent.iterdir()} == before


@pytest.mark.parametrize("scales", ["", "0", "-1", "0.5,", "half", "nan", "101", [], None])
def test_bad_scales_are_refused(tmp_path, scales):
    with pytest.raises(PhysimError, match="--budget-scale: must be numbers above 0"):
        plan_run(["guess"], tmp_path, worlds="D0", budget_scale=scales)


def test_a_scaled_episode_has_a_suites_world_and_not_its_name(tmp_path):
    plan = plan_run(["guess"], tmp_path, suite="quick-1", budget_scale=[0.5, 1])
    planned = [job.record("ok") for batch in plan.batches() for job in batch]
    assert len(planned) == len(plan) == 18
    assert {(r.budget_scale, r.suite) for r in planned} == {(0.5, None), (1, "quick-1")}
    assert {r.salt_fingerprint for r in planned} == {SUITES["quick-1"].fingerprint}
    results = Results(record.model_copy(update={"prediction": 0.1}) for record in planned)
    assert ["quick-1" in line for line in sorted(results.tables.citations)] == [False, True]
    assert "Headline" in results.tables.tables


def at_budgets(scores, **changes):
    return [
        made_up(
            seed=seed, prediction=score, budget_scale=scale, ticks_used=int(1000 * scale), **changes
        )
        for scale, row in scores.items()
        for seed, score in enumerate(row)
    ]


def test_a_curve_keeps_to_the_episodes_that_all_its_budgets_have():
    details = {"input_tokens": 900, "cached_tokens": 700, "output_tokens": 100}
    results = Results(at_budgets({1: [0.6, 0.8, -1], 0.5: [0.2, 0.4]}, details=details))
    rows = results.tables.tables["By budget"]
    assert [(r["budget"], r["episodes"], r["ticks"], r["headline"][:4]) for r in rows] == [
        ("×0.5", 2, "500", "0.30"),
        ("×1", 2, "1,000", "0.70"),
    ]
    assert [rows[0][kind] for kind in ("input", "cached", "output")] == ["900", "700", "100"]
    assert details.items() <= results.episodes()[0].items()
    assert details.items() <= json.loads(json.dumps(results.headlines[0].as_json([]))).items()
    assert "Tokens in and out" in results.curves()


def test_only_agents_on_a_curves_episodes_stand_beside_it():
    played = at_budgets({1: [0.6, 0.8], 0.5: [0.2, 0.4]})
    played += at_budgets({1: [0.1, 0.1]}, agent="alike") + at_budgets({1: [0.9]}, agent="lucky")
    figure = Results(played).curves()
    assert "alike" in figure and "lucky" not in figure and "Tokens" not in figure


@pytest.mark.parametrize("change", [{"salt_fingerprint": "other"}, {"tools_off": ["analyse"]}])
def test_other_conditions_make_no_curve(change):
    results = Results(at_budgets({1: [0.6]}) + at_budgets({0.5: [0.2]}, **change))
    with pytest.raises(PhysimError, match="no curve to draw"):
        results.curves()
