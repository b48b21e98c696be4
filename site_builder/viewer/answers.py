"""An episode's answers beside the truth, as plain data that can be stored."""

import base64
import io
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from physim.engine.world import MAX_TICKS, World
from physim.environments.worlds.story import in_words, measure_in_words
from physim.evaluator.report import PreparationResult, QuestionResult, Report, mean_skill
from physim.evaluator.starts import Readings, Start, fresh_start
from physim.evaluator.transcript import Entry
from physim.interface.contracts import READING_LIMIT
from physim.interface.program import parse_program
from physim.sandbox import CodeError, Sandbox, SandboxUnavailable
from site_builder.scenes.traces import binned, heat_map

STARTS_DRAWN = 3
POINTS = 100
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
        "programs": sorted(programs, key=lambda program: program["skill"]),
        "preparations": [_preparation(p, code.get(p.contract.id)) for p in report.preparations],
        "theory": report.theory and {"code": code[None], "error": report.theory.error},
    }


class _Theory:
    """The submitted theory, which is not run again once it has failed."""

    def __init__(self, sandbox: Sandbox, code: str | None) -> None:
        self._sandbox, self._code = sandbox, code

    def readings(self, start: Start, dials: Readings) -> Any:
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
    dials = parse_program(program, world.dials, MAX_TICKS).expand()
    runs = {"truth": [world.run(start.state, dials).gauges for start in starts]}
    if (simulated := theory.readings(starts[0], dials)) is not None:
        runs["theory"] = [simulated]
    picture = io.BytesIO()
    heat_map(binned(dials, 2 * POINTS)).save(picture, "png")
    return {
        "words": in_words(program),
        "ticks": len(dials),
        "skill": mean_skill(own),
        "dials": "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode(),
        "questions": [_question(question, runs, report) for question in own],
    }


def _question(result: QuestionResult, runs: dict[str, list[Any]], report: Report) -> dict[str, Any]:
    contract, title = result.contract, measure_in_words(result.contract)
    truth = np.quantile(result.truth, LEVELS)
    forecast = np.array([result.forecast.quantile(level) for level in LEVELS] * result.answered)
    # The same question after every program shows on one axis, so that a miss has a scale.
    alike = [q.truth for q in report.questions if measure_in_words(q.contract) == title]
    axis = _Axis(np.quantile(alike, [0.02, 0.98]), truth, forecast)
    lines = {kind: [run[:, contract.channel] for run in own] for kind, own in runs.items()}
    return {
        "id": contract.id,
        "title": title,
        "skill": result.skill,
        "truth": _spread(truth, axis),
        "forecast": _spread(forecast, axis) if result.answered else None,
        "axis": axis.ends,
        "chart": _chart(lines, contract.window, contract.threshold),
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
        "chart": _chart(lines, contract.window, contract.threshold, band) if whole else None,
    }


class _Axis:
    """Places values from 0 to 100, with a margin around all those that it was given."""

    def __init__(self, *values: ArrayLike) -> None:
        known = np.concatenate([np.ravel(each) for each in values])
        margin = 0.05 * float(np.ptp(known)) or 0.5
        self._low, self._high = float(known.min()) - margin, float(known.max()) + margin
        self.ends = [float(f"{end:.3g}") for end in (self._low, self._high)]

    def place(self, values: ArrayLike) -> Any:
        return 100 * (np.asarray(values, float) - self._low) / (self._high - self._low)


def _spread(quantiles: Any, axis: _Axis) -> dict[str, Any]:
    """A mark for every twentieth of a distribution, which shows two branches as two clumps."""
    low, middle, high = quantiles[[1, 9, 17]].round(3).tolist()
    marks = "".join(f"M{x:g} 0v1" for x in np.unique(axis.place(quantiles).round(1)))
    return {"low": low, "median": middle, "high": high, "marks": marks}


def _chart(
    lines: dict[str, list[Any]], window: int, threshold: float | None, band: Sequence[float] = ()
) -> dict[str, Any]:
    """SVG paths of one gauge against time, in a box of 100 by 100."""
    ticks = max(len(line) for own in lines.values() for line in own)
    levels = [] if threshold is None else [threshold]
    smooth = {
        kind: [binned(line[:, None], POINTS)[:, 0] for line in own] for kind, own in lines.items()
    }
    axis = _Axis(levels, band, *(line for own in smooth.values() for line in own))
    heights = {kind: [np.rint(100 - axis.place(x)) for x in own] for kind, own in smooth.items()}
    return {
        "axis": axis.ends,
        "points": min(ticks, POINTS),
        "window": round(100 * min(window / ticks, 1), 1),
        "threshold": (100 - axis.place(levels)).round(1).tolist(),
        "band": (100 - axis.place(band)).round(1).tolist(),
        "lines": {kind: "".join(map(_path, own)) for kind, own in heights.items() if own},
    }


def _path(heights: Any) -> str:
    steps = " ".join(f"1{step:+.0f}" for step in np.diff(heights))
    return f"M.5 {heights[0]:.0f}l{steps}".removesuffix("l")
