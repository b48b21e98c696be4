"""Ensembles, a preparation and a theory, drawn over time."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.contracts.preparations import trial_starts
from physim.evaluator.scores.report import PreparationResult, TheoryResult
from physim.evaluator.truth import TruthCache
from physim.interface.contracts import Contract
from physim.interface.program import hold
from physim.sandbox import Sandbox
from site_builder.media import Media
from site_builder.scenes import charts
from site_builder.scenes.traces import dial_lines

Table = NDArray[Any]
_POINTS_PER_LINE = 150


def ensemble(
    media: Media, name: str, truth_cache: TruthCache, contract: Contract
) -> dict[str, Any]:
    dials = truth_cache.world.expand(contract.program)
    window = [(len(dials) - contract.window, len(dials), "")]
    truth = _bundle("truth", _true_runs(truth_cache, contract), "var(--god-bright)", opacity=0.8)
    program = charts.figure(dial_lines(dials), "tick", "dial setting", window)
    runs = charts.figure([truth], "tick", f"gauge {contract.channel}", window)
    return {
        "ticks": len(dials),
        "dials": media.figure(f"{name}-dials.json", program.update_yaxes(range=[-1.05, 1.05])),
        "runs": media.figure(f"{name}-runs.json", runs.update_layout(showlegend=False)),
    }


def preparation(
    media: Media, truth_cache: TruthCache, results: list[PreparationResult]
) -> dict[str, Any]:
    """The first preparation's trials, beside the same starts left alone."""
    result, contract = results[0], results[0].contract
    end = contract.ticks + contract.hold
    rest = [hold(end, np.zeros(truth_cache.world.dials))]
    starts = trial_starts(truth_cache.starts, truth_cache.contract_set().goals[0].first_start)
    idle = starts.play(rest)
    lines = [
        _bundle("doing nothing", idle[..., contract.channel], "var(--muted)", opacity=0.5),
        _bundle("steered", np.array([t.gauge for t in result.trials]), "var(--god-bright)"),
    ]
    phases = [(0, contract.ticks, "policy steers"), (contract.ticks, end, "dials at 0")]
    figure = charts.figure(lines, "tick", f"gauge {contract.channel}", phases)
    figure.add_shape(
        type="rect",
        x0=end - contract.window,
        x1=end,
        y0=contract.band[0],
        y1=contract.band[1],
        line={"color": "var(--good)", "width": 2},
        name="band",
        showlegend=True,
    )
    return {
        **asdict(contract),
        "starts": len(result.trials),
        "passed": sum(trial.passed for trial in result.trials),
        "idle_passed": contract.passes(idle).sum(),
        "figure": media.figure("preparation.json", figure),
    }


def theory(
    media: Media, truth_cache: TruthCache, sandbox: Sandbox, code: str, result: TheoryResult
) -> dict[str, Any]:
    """The unseen question that the theory answers worst, and all of its unseen means."""
    means = [question for question in result.unseen if question.contract.stat == "mean"]
    worst = min(means, key=lambda question: question.skill)
    contract, dials = worst.contract, truth_cache.world.expand(worst.contract.program)
    replays = [
        sandbox.replay(code, history, dials, seed).gauges[:, contract.channel]
        for seed, history in enumerate(truth_cache.histories())
    ]
    scored_on = _true_runs(truth_cache, contract)[: len(worst.truth)]
    lines = [
        _bundle("truth", scored_on, "var(--god-bright)", opacity=0.8),
        _bundle("theory", np.array(replays), "var(--agent)", opacity=0.7),
    ]
    window = [(len(dials) - contract.window, len(dials), "")]
    runs = charts.figure(lines, "tick", f"gauge {contract.channel}", window)

    true = [float(np.median(question.truth)) for question in means]
    said = [float(np.median(question.forecast.low)) for question in means]
    ends = [min(true), max(true)]
    points = [
        charts.line("exact", ends, ends, "dashed", 1).update(line_color="var(--muted)"),
        charts.line("a question", true, said, "points").update(marker_color="var(--agent)"),
    ]
    agreement = charts.figure(points, "the truth's median", "the theory's median")
    return {
        "channel": contract.channel,
        "worst_skill": worst.skill,
        "questions": len(means),
        "typical_miss": np.median(np.abs(np.subtract(true, said))),
        "runs": media.figure("theory-runs.json", runs),
        "agreement": media.figure("theory-agreement.json", agreement),
    }


def _true_runs(truth_cache: TruthCache, contract: Contract) -> Table:
    starts = truth_cache.starts.of("truth", truth_cache.grammar.truth_starts)
    runs = starts.play(contract.program)
    return runs[..., contract.channel]


def _bundle(name: str, runs: Table, colour: str, opacity: float = 1.0) -> Any:
    """Many runs as one trace, with a gap after each."""
    ticks = np.linspace(0, runs.shape[1] - 1, _POINTS_PER_LINE).astype(int)
    gaps = np.full((len(runs), 1), np.nan)
    values = np.hstack([runs[:, ticks].astype(float).round(3), gaps]).ravel()
    line = charts.line(name, np.tile([*ticks, np.nan], len(runs)), values, width=1)
    return line.update(line_color=colour, opacity=opacity, hoverinfo="skip")
