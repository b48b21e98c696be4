"""An episode's answers beside the truth, as plain data that can be stored."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

import numpy as np

from physim.arrays import Singles
from physim.engine.ensemble import Start, fresh_start
from physim.engine.world import World
from physim.environments.worlds.story import in_words, measure_in_words
from physim.evaluator.scores.report import PreparationResult, QuestionResult, Report, mean_skill
from physim.evaluator.transcript import Entry
from physim.interface.contracts import READING_LIMIT, Measure
from physim.sandbox import CodeError, Sandbox, SandboxUnavailable
from site_builder.scenes.regions import mosaic_view
from site_builder.viewer.line_charts import Axis, dial_map, line_chart

STARTS_DRAWN = 3
MOST_POINTS = 5000
LEVELS = np.linspace(0.05, 0.95, 19)


def describe_answers(world: World, entries: Sequence[Entry], report: Report) -> dict[str, Any]:
    """The programs come worst first, since those are what a reader wants explained."""
    requests = [entry.request for entry in entries if entry.request]
    code = {r.get("id"): r["code"] for r in requests if r["op"] in ("answer_prep", "submit_theory")}
    starts = [fresh_start(world, f"viewer/{number}") for number in range(STARTS_DRAWN)]
    by_program = [list(own) for _, own in groupby(report.questions, lambda q: q.contract.program)]
    with Sandbox() as sandbox:
        theory = _Theory(sandbox, code.get(None))
        programs = [_program(world, starts, theory, own, report) for own in by_program]
    return {
        "score": asdict(report.score),
        "questions": len(report.questions),
        "mechanisms": [
            {key: getattr(each, key) for key in ("name", "skill", "explored", "explored_at")}
            for each in report.mechanisms
        ],
        "findings": {each.name: each.found for each in report.mechanisms},
        "programs": sorted(programs, key=lambda program: program["skill"]),
        "preparations": [_preparation(p, code.get(p.contract.id)) for p in report.preparations],
        "theory": report.theory and {"code": code[None], "error": report.theory.error},
    }


class _Theory:
    """The submitted theory, which is not run again once it has failed."""

    def __init__(self, sandbox: Sandbox, code: str | None) -> None:
        self._sandbox, self._code = sandbox, code

    def readings(self, start: Start, dials: Singles) -> Any:
        try:
            if self._code:
                gauges = self._sandbox.replay(self._code, start.history, dials).gauges
                return gauges.clip(-READING_LIMIT, READING_LIMIT)
        except (CodeError, SandboxUnavailable):
            self._code = None
        return None


def _program(
    world: World, starts: list[Start], theory: _Theory, own: list[QuestionResult], report: Report
) -> dict[str, Any]:
    program = own[0].contract.program
    dials = world.expand(program)
    runs = {"truth": [world.run(start.state, dials).gauges for start in starts]}
    if (simulated := theory.readings(starts[0], dials)) is not None:
        runs["theory"] = [simulated]
    aims = {q.contract.id: m.name for m in report.mechanisms for q in m.questions}
    tested = [aims.get(question.contract.id) for question in own]
    controls = {name: _control(world, name, dials) for name in tested if name}
    # In a mosaic, the questions after one program test different regions.
    shared = next(iter(controls)) if len(controls) == 1 and not mosaic_view(world) else None
    return {
        "words": in_words(program),
        "mechanism": shared,
        "ticks": len(dials),
        "skill": mean_skill(own),
        "dials": dial_map(dials),
        "questions": [
            _question(question, runs | controls.get(shared or name or "", {}), report)
            | {"mechanism": None if shared else name}
            for question, name in zip(own, tested, strict=True)
        ],
    }


def _control(world: World, mechanism: str, dials: Singles) -> dict[str, list[Any]]:
    control = world.altered(**{mechanism: 0})
    return {"without": [control.run(fresh_start(control, "viewer/0").state, dials).gauges]}


def _question(result: QuestionResult, runs: dict[str, list[Any]], report: Report) -> dict[str, Any]:
    contract, title = result.contract, measure_in_words(result.contract)
    truth = np.quantile(result.truth, LEVELS)
    forecast = np.array([result.forecast.quantile(level) for level in LEVELS] * result.answered)
    # The same question after every program shows on one axis, so that a miss has a scale.
    alike = [q.truth for q in report.questions if measure_in_words(q.contract) == title]
    axis = Axis(np.quantile(alike, [0.02, 0.98]), truth, forecast)
    # Several unsmoothed runs would hide each other's rises.
    drawn = 1 if contract.statistic.has_threshold else None
    lines = {kind: [run[:, contract.channel] for run in own[:drawn]] for kind, own in runs.items()}
    return {
        "id": contract.id,
        "title": title,
        "skill": result.skill,
        "truth": _spread(truth, axis),
        "forecast": _spread(forecast, axis) if result.answered else None,
        "axis": axis.ends,
        "chart": measure_chart(contract, lines, lines["truth"]),
    }


def _preparation(result: PreparationResult, code: str | None) -> dict[str, Any]:
    contract, whole = result.contract, [t for t in result.trials if t.error is None]
    lines = {
        "passed": [trial.gauge for trial in whole if trial.passed],
        "failed": [trial.gauge for trial in whole if not trial.passed],
    }
    band = contract.band if contract.stat == "mean" else ()
    return {
        **contract.to_json(),
        "title": measure_in_words(contract),
        "code": code,
        "trials": len(result.trials),
        "passed": len(lines["passed"]),
        "readings": [round(trial.value or 0, 3) for trial in whole],
        "error": next((trial.error for trial in result.trials if trial.error), None),
        "chart": measure_chart(contract, lines, [t.gauge for t in whole], band) if whole else None,
    }


def _spread(quantiles: Any, axis: Axis) -> dict[str, Any]:
    """A mark for every twentieth of a distribution, which shows two branches as two clumps."""
    low, middle, high = quantiles[[1, 9, 17]].round(3).tolist()
    marks = "".join(f"M{x:g} 0v1" for x in np.unique(axis.place(quantiles).round(1)))
    return {"low": low, "median": middle, "high": high, "marks": marks}


def measure_chart(
    measure: Measure, lines: dict[str, list[Any]], true: list[Any], band: Sequence[float] = ()
) -> dict[str, Any]:
    """Marks what the measure counts in the `true` lines. Smoothing would hide those rises."""
    ticks = len(true[0])
    first = max(0, ticks - measure.window)
    if measure.threshold is None:
        return line_chart(lines, (first / ticks, 1), band=band)
    counted = 1 if measure.stat == "first_crossing" else None
    rises = [
        first + 1 + int(tick)
        for above in np.array(true, float)[:, first:] >= measure.threshold
        for tick in np.flatnonzero(above[1:] & ~above[:-1])[:counted]
    ]
    points = min(ticks, MOST_POINTS)
    dots = sorted({rise * points // ticks for rise in rises})
    return line_chart(lines, (first / ticks, 1), measure.threshold, band, points, dots)
