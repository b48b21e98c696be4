"""Plays the tutorial's episode, and takes its score apart."""

import contextlib
import io
import re
from dataclasses import asdict
from typing import Any

import numpy as np

from physim.contracts.contract_set import by_program
from physim.evaluator import Episode, Report
from physim.evaluator.scores import references
from physim.evaluator.scores.grading import grade_answers
from physim.evaluator.scores.report import QuestionResult, mean_skill
from physim.evaluator.truth import TruthCache
from physim.interface.client import Client
from physim.presets import Preset
from site_builder.media import Media
from site_builder.scoring import figures, forecasts
from site_builder.scoring.trusted import TrustedCode
from site_builder.sources import CONTENT

TUTORIAL = CONTENT / "docs" / "guides" / "tutorial.md"
WORLD, SEED = "D0", 1


def work_example(media: Media, preset: Preset) -> dict[str, Any]:
    sandbox = TrustedCode()
    with Episode(preset, SEED, "", threads=1, sandbox=sandbox) as episode:
        theory = play_tutorial(Client(episode.handle))
        report, truth_cache = episode.report, episode.truth_cache
        assert report and report.theory
        single, split = _telling_questions(report)
        return {
            "world": preset.id,
            "seed": SEED,
            "ticks_used": episode.ticks_used,
            "programs": len(by_program(truth_cache.contract_set().predictions)),
            "held_out": len(by_program(truth_cache.contract_set().held_out)),
            "replays": len(truth_cache.histories()),
            "result": report.summary(),
            "single": _question(media, "single", truth_cache, single),
            "split": _question(media, "split", truth_cache, split),
            "explorer": media.data("explorer.json", forecasts.explorer(truth_cache, split, single)),
            "honesty": forecasts.honesty(media, truth_cache, split),
            "reference_scores": _reference_scores(truth_cache, report),
            "preparation": figures.preparation(media, truth_cache, report.preparations),
            "theory": figures.theory(media, truth_cache, sandbox, theory, report.theory),
        }


def play_tutorial(lab: Client) -> str:
    """Runs the tutorial's blocks on `lab`, in place of its own connection. Returns its theory."""
    page = TUTORIAL.read_text(encoding="utf-8")
    connecting, *blocks = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert f'connect("{WORLD}", seed={SEED})' in connecting, "the tutorial plays another episode"
    names: dict[str, Any] = {"lab": lab}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile("\n".join(blocks), TUTORIAL.name, "exec"), names)
    return str(names["theory"])


def _telling_questions(report: Report) -> tuple[QuestionResult, QuestionResult]:
    """Two questions on one gauge's mean: one that all starts agree on, one that splits them."""
    means = [q for q in report.questions if q.contract.stat == "mean"]
    driven = [q for q in means if q.stratum != "rest"]
    split = max(driven, key=lambda question: question.floor / question.scale)
    if not forecasts.has_two_branches(split.truth):
        split = max(means, key=lambda question: question.floor / question.scale)
    same_gauge = [q for q in driven if q.contract.channel == split.contract.channel]
    agreed = [q for q in same_gauge if not forecasts.has_two_branches(q.truth)]
    usual = np.median(split.truth)
    return max(agreed, key=lambda question: abs(np.median(question.truth) - usual)), split


def _question(
    media: Media, name: str, truth_cache: TruthCache, result: QuestionResult
) -> dict[str, Any]:
    lower, upper = sorted(forecasts.branches(result.truth), key=np.mean)
    return {
        **asdict(result.contract),
        **figures.ensemble(media, name, truth_cache, result.contract),
        "starts": len(result.truth),
        "lowest": result.truth.min(),
        "highest": result.truth.max(),
        "branches": [{"starts": len(draws), "mean": draws.mean()} for draws in (lower, upper)],
        **{key: getattr(result, key) for key in ("crps", "floor", "scale", "skill")},
    }


def _reference_scores(truth_cache: TruthCache, report: Report) -> list[tuple[str, float]]:
    """The prediction scores of forecasts that know nothing, a little and everything."""
    contract_set, truth = truth_cache.contract_set(), truth_cache.truth()
    blank = grade_answers(contract_set.predictions, truth, [None] * len(report.questions))
    pooled = forecasts.climatology(truth_cache)
    reports = {
        "Always 0, with certainty": references.report_on(
            truth_cache, np.zeros_like(truth[..., :1])
        ),
        "Climatology": references.report_on(truth_cache, pooled),
        "One run of the true program, with certainty": references.one_replay(truth_cache),
        "The tutorial's model": report,
        "32 runs of the true program": references.true_distribution(truth_cache, 32),
    }
    scores = {name: scored.score.prediction for name, scored in reports.items()}
    return sorted({"No answers": mean_skill(blank), **scores}.items(), key=lambda row: row[1])
