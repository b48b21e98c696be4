"""Honest and bluffing forecasts of one question. None is made from the draws that score it."""

from typing import Any

import numpy as np

from physim import scoring
from physim.arrays import Floats
from physim.contracts.contract_set import by_measure
from physim.evaluator.scores.report import QuestionResult
from physim.evaluator.truth import TruthCache
from physim.interface.contracts import Contract
from physim.scoring import Forecast
from site_builder.media import Media
from site_builder.scenes import charts

_STARTS = 200


def branches(draws: Floats) -> tuple[Floats, Floats]:
    """The draws on each side of their widest gap, the likelier side first."""
    ordered = np.sort(draws)
    cut = np.diff(ordered).argmax() + 1
    lower, upper = ordered[:cut], ordered[cut:]
    return (lower, upper) if len(lower) >= len(upper) else (upper, lower)


def has_two_branches(draws: Floats) -> bool:
    return bool(np.diff(np.sort(draws)).max() > 0.8 * np.ptp(draws))


def climatology(truth_cache: TruthCache) -> Floats:
    """For each prediction, its measure's pilot draws, pooled over all programs."""
    predictions = truth_cache.contract_set().predictions
    pilot = truth_cache.draws("pilot", truth_cache.grammar.pilot_starts)
    pooled = by_measure(predictions, pilot)
    return np.array([pooled[prediction.measure].ravel() for prediction in predictions])


def honesty(media: Media, truth_cache: TruthCache, question: QuestionResult) -> dict[str, Any]:
    """Forecasts that know the world equally well, each scored on many further starts."""
    known = _draws(truth_cache, question.contract, "forecaster")
    outcomes = _draws(truth_cache, question.contract, "long run")
    likely, rare = branches(known)
    rivals = {
        "Honest: both branches, at their odds": Forecast.from_samples(known),
        "Bluff: only the likelier branch": Forecast.from_samples(likely),
        "Hedge: both branches, at even odds": _mixture(likely, rare, 0.5),
        "The exact mean, with certainty": Forecast.from_samples([known.mean()]),
        "Wrong: only the rarer branch": Forecast.from_samples(rare),
    }

    def skill(forecast: Forecast) -> float:
        return scoring.skill(forecast, outcomes, question.scale)

    claims = np.linspace(0, 0.5, 51)
    curve = [skill(_mixture(likely, rare, claim)) for claim in claims]
    share = len(branches(outcomes)[1]) / len(outcomes)
    figure = charts.figure(
        [charts.line("skill", 100 * claims, curve).update(line_color="var(--agent)")],
        "chance claimed for the rarer branch (%)",
        "skill",
    )
    figure.add_vline(100 * share, line={"color": "var(--god)", "dash": "dash", "width": 1.5})
    figure.add_annotation(
        x=100 * share, y=min(curve), text=" true share", showarrow=False, xanchor="left"
    )
    return {
        "starts": _STARTS,
        "rare_share": share,
        "rare_watched": len(rare),
        "best_claim": claims[np.argmax(curve)],
        "skills": [(name, skill(forecast)) for name, forecast in rivals.items()],
        "figure": media.figure("honesty.json", figure.update_layout(showlegend=False)),
    }


def explorer(
    truth_cache: TruthCache, split: QuestionResult, single: QuestionResult
) -> list[dict[str, Any]]:
    """The questions of the explorer, on one axis, each with forecasts to start from."""
    pooled = climatology(truth_cache)[split.contract.id]
    margin = 0.25 * np.ptp(pooled)
    shown = [pooled.min() - margin, pooled.max() + margin]
    likely, rare = branches(_draws(truth_cache, split.contract, "forecaster"))
    agreed = _draws(truth_cache, single.contract, "forecaster")
    vague = [{"centre": np.mean(shown), "spread": np.ptp(shown) / 5, "share": 1}]
    nothing = {"Vague": vague, "Climatology": _bumps(*branches(pooled))}
    examples = {
        "Two branches": (split, {"Bluff": _bumps(likely), "Honest": _bumps(likely, rare)}),
        "One branch": (single, {"Confident error": _bumps(likely), "Honest": _bumps(agreed)}),
    }
    return [
        {
            "name": name,
            "range": shown,
            "contract": {"stat": question.contract.stat, "window": question.contract.window},
            "draws": question.truth,
            "scale": question.scale,
            "forecasts": nothing | own,
        }
        for name, (question, own) in examples.items()
    ]


def _draws(truth_cache: TruthCache, contract: Contract, purpose: str) -> Floats:
    return np.asarray(truth_cache.starts.of(purpose, _STARTS).draws([contract])[0])


def _mixture(likely: Floats, rare: Floats, rare_share: float) -> Forecast:
    values = np.concatenate([likely, rare])
    shares = [(1 - rare_share) / len(likely), rare_share / len(rare)]
    weights, order = np.repeat(shares, [len(likely), len(rare)]), np.argsort(values)
    return Forecast(values[order], values[order], weights[order])


def _bumps(*groups: Floats) -> list[dict[str, float]]:
    """In the form that assets/js/scoring/bumps.js describes."""
    total = sum(map(len, groups))
    return [
        {
            "centre": float(np.median(group)),
            "spread": float(np.ptp(np.quantile(group, [0.1, 0.9])) / 2 + 1e-4),
            "share": len(group) / total,
        }
        for group in groups
    ]
