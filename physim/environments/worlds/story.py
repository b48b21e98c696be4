"""The story of an episode in a world, from its transcript and its report."""

from collections.abc import Iterable, Sequence
from itertools import groupby, takewhile

import numpy as np

from physim.environments.story import (
    RESET,
    Action,
    Comparison,
    PreparationStory,
    QuestionStory,
    Spread,
    Story,
)
from physim.evaluator.scores.report import QuestionResult, Report
from physim.evaluator.transcript import Entry
from physim.interface.contracts import Measure
from physim.interface.grouping import group_by
from physim.interface.program import Segment
from physim.interface.tools import RESET_COST

_LEVELS = (0.1, 0.5, 0.9)
_SEGMENTS_SHOWN = 12
_BRIEF_TICKS, _LEAST_RAMP_HOLDS, _RAMP_TOLERANCE = 4, 5, 0.003
_FREE_CODE = {"analyse": "An analysis", "test_theory": "A test of a theory"}


def tell(steps: Sequence[Entry], report: Report) -> Story:
    requests = [step.request for step in steps if step.request]
    code = {r.get("id"): r["code"] for r in requests if r["op"] in ("answer_prep", "submit_theory")}
    by_measure = group_by(report.questions, lambda question: measure_in_words(question.contract))
    asked = sorted({question.contract.channel for question in report.questions})
    runs = [list(own) for _, own in groupby(report.questions, lambda q: q.contract.program)]
    numbers = {question.contract.id: n for n, own in enumerate(runs) for question in own}
    is_grid = all(len(own) == len(runs) for own in by_measure.values())
    return Story(
        actions=[action for step in steps if (action := _action(step, asked))],
        programs=[in_words(own[0].contract.program) for own in runs],
        questions=[
            QuestionStory(
                title=title,
                marks=list(map(_compared, results)),
                programs=[] if is_grid else [numbers[each.contract.id] for each in results],
            )
            for title, results in by_measure.items()
        ],
        goals=[
            PreparationStory(
                title=(
                    f"{measure_in_words(goal.contract)}: between {goal.contract.band[0]:g} and "
                    f"{goal.contract.band[1]:g}, after {goal.contract.ticks} ticks of steering "
                    f"and {goal.contract.hold} of rest"
                ),
                code=code.get(goal.contract.id),
                passed=sum(trial.passed for trial in goal.trials),
                values=[trial.value and round(trial.value, 3) for trial in goal.trials],
                error=next((trial.error for trial in goal.trials if trial.error), None),
            )
            for goal in report.preparations
        ],
        theory=code.get(None),
        theory_error=report.theory.error if report.theory else None,
    )


def _action(step: Entry, asked: list[int]) -> Action | None:
    request, reply = step.request or {}, step.reply
    error = reply.get("error", {}).get("message")
    if step.refused is not None:
        return Action(what=f"Refused: {step.refused}", ticks=step.charged or 0, error=error)
    if request["op"] == "reset":
        return Action(what=RESET, ticks=RESET_COST)
    if request["op"] in _FREE_CODE:
        code, printed = request["code"], reply.get("printed") or None
        return Action(what=_FREE_CODE[request["op"]], code=code, printed=printed, error=error)
    if request["op"] not in ("run", "run_policy"):
        return None
    means = reply["tail_mean"]
    return Action(
        what=in_words(request["program"]) if "program" in request else "A policy",
        ticks=reply["ticks_run"],
        readings={key: round(means[key], 2) for key in map(str, asked) if key in means},
        code=request.get("code"),
        printed=reply.get("printed") or None,
        error=error,
    )


def _compared(result: QuestionResult) -> Comparison:
    def spread(values: Iterable[float]) -> Spread:
        low, middle, high = (round(float(value), 3) for value in values)
        return low, middle, high

    return Comparison(
        forecast=spread(map(result.forecast.quantile, _LEVELS)) if result.answered else None,
        truth=spread(np.quantile(result.truth, _LEVELS)),
        skill=round(result.skill, 2),
    )


def measure_in_words(measure: Measure) -> str:
    what = (
        measure.statistic.words + f" through {measure.threshold}" * measure.statistic.has_threshold
    )
    return f"Gauge {measure.channel}, {what} in the last {measure.window} ticks"


def in_words(program: list[Segment]) -> str:
    words: list[str] = []
    told = 0
    while told < len(program) and len(words) < _SEGMENTS_SHOWN:
        count, segment = _leading_ramp(program[told:]) or (1, program[told])
        words.append(_segment_in_words(segment))
        told += count
    if told < len(program):
        words.append(f"and {len(program) - told:,} more segments")
    return "; ".join(words)


def _leading_ramp(program: list[Segment]) -> tuple[int, Segment] | None:
    """How many brief holds at its head lie on one line, and the ramp that they spell out."""
    holds = list(takewhile(lambda each: "u" in each and each["t"] <= _BRIEF_TICKS, program))
    if len(holds) < _LEAST_RAMP_HOLDS:
        return None
    ends = np.cumsum([each["t"] for each in holds])
    moves, elapsed = np.subtract([each["u"] for each in holds[1:]], holds[0]["u"]), ends[:-1, None]
    least = np.maximum.accumulate((moves - _RAMP_TOLERANCE) / elapsed)
    most = np.minimum.accumulate((moves + _RAMP_TOLERANCE) / elapsed)
    count = 1 + int((least <= most).all(axis=1).sum())  # While one slope suits them all.
    ramp = {"t": int(ends[count - 1]), "u_start": holds[0]["u"], "u_end": holds[count - 1]["u"]}
    return (count, ramp) if count >= _LEAST_RAMP_HOLDS else None


def _segment_in_words(segment: Segment) -> str:
    if "repeat" in segment:
        return f"{segment['repeat']} times ({in_words(segment['program'])})"
    if "u" in segment:
        return f"{_setting_in_words(segment['u'])} for {segment['t']}"
    start, end = _setting_in_words(segment["u_start"]), _setting_in_words(segment["u_end"])
    return f"from {start} to {end} in {segment['t']}"


def _setting_in_words(setting: Sequence[float]) -> str:
    dials = group_by(range(len(setting)), lambda number: round(setting[number], 2))
    dials.pop(0, None)

    def named(numbers: list[int]) -> str:
        if len(numbers) == len(setting):
            return "all dials"
        return f"dial{'s' * (len(numbers) > 1)} {' '.join(map(str, numbers))}"

    return ", ".join(f"{named(group)} at {level:+g}" for level, group in dials.items()) or "rest"
