"""The study of waves: time them from each source to each gauge, then learn when sources ignite."""

from typing import Any

import numpy as np

from physim.agents.briefing import Briefing
from physim.agents.survey import expanded, record_rows
from physim.agents.theorists.answering import Theory, answer_all
from physim.agents.theorists.waves import model
from physim.agents.theorists.waves.arrivals import Arrivals, Detector, lags_behind, rhythm, wrapped
from physim.agents.theorists.waves.fit import Timetable, Trials, fit_sources
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.contracts import Preparation
from physim.interface.recipes import Dials, draw_program

_WIDTH = 9
_SPARE_TICKS = 10_000  # With less than this left, no dial gets another try.
_PAUSES = (0, 0, 0, 0, 0, 0, 0, 0, -1, 4, -1, 2, -1, 5, -1)  # Added to each interval of a train.
_TIMED_BEATS = 8
_QUIET_TICKS = 25  # Before each trial, to see the pacemaker's phase.


def study(lab: Client, briefing: Briefing, rest: Floats, rng: np.random.Generator) -> None:
    detector = Detector.from_rest(rest)
    period, peaks = rhythm(detector.arrivals(rest))
    tempo = _tempo(briefing, period)
    timed = [_time_dial(lab, detector, dial, tempo) for dial in range(lab.status().dials)]
    signs, lags, errors, resumptions = (np.array(part) for part in zip(*timed, strict=True))
    lags = np.vstack([_pacemaker_lags(resumptions, peaks, period), lags])
    table = Timetable(period, tempo + 1, _without_aliases(lags, errors, tempo))
    dials, pushes, runs = _try_dials(lab, briefing, signs, rng)
    arrivals = [detector.arrivals(run) for run in runs]
    phases = _phases(table, arrivals)
    constants = fit_sources(table, Trials(dials, pushes, phases, arrivals), rng)
    laws = {
        **constants,
        "travel": _with_dead_gauges(constants["travel"], detector),
        "period": period,
        "phases": phases,
        "signs": signs,
        "timing_sd": 0.5,
        "pulses": detector.pulses(runs),
        "noise": np.median(np.abs(np.diff(rest, 2, axis=0)), axis=0) / 1.65,
    }
    answer_all(lab, Theory(model, laws), lambda goal: _plans(laws, tempo, goal), rng)


def _tempo(briefing: Briefing, period: float) -> int:
    """A pace that should outrun the pacemaker: the middle one of those that contracts use."""
    paces = [np.mean(s.period) for recipe in briefing.programs for s in recipe.steps if s.period]
    return int(min(0.75 * period, float(np.median(paces)) if paces else period))


def _train(onsets: Floats, ticks: int) -> Floats:
    ages = np.arange(ticks)[:, None] - onsets
    return np.asarray(((ages >= 0) & (ages < _WIDTH)).any(axis=1), np.float64)


def _time_dial(
    lab: Client, detector: Detector, dial: int, tempo: int
) -> tuple[int, Floats, Floats, Floats]:
    """Its sign, its lags to the gauges, their errors, and when the pacemaker's next wave came.

    The dial takes over the lattice, and an uneven beat tells its last waves apart. Turned the wrong
    way it can fire on the rebound, but that is later.
    """
    setting, found = np.eye(lab.status().dials)[dial], []
    for sign, pace in ((1, tempo), (-1, tempo), (1, tempo + 5), (-1, tempo + 5)):
        lab.reset()
        onsets = np.cumsum(np.add(_PAUSES, pace), dtype=float) - pace
        ticks = (len(onsets) + 3) * pace
        arrivals = detector.arrivals(
            record_rows(lab, np.outer(_train(onsets, ticks), sign * setting))
        )
        lags, errors = lags_behind(onsets[-_TIMED_BEATS:], arrivals, 2.2 * tempo)
        ends = zip(arrivals, onsets[-1] + lags + tempo / 2, strict=True)
        resumption = np.array([peaks[peaks > end].min(initial=ticks) for peaks, end in ends])
        found.append(
            (errors.mean() + max(lags.min() / _WIDTH - 2, 0), sign, lags, errors, resumption)
        )
        is_timed = errors.mean() < 1.3 and lags.min() < 2.4 * _WIDTH
        if is_timed or lab.status().budget_left < _SPARE_TICKS:
            break
    return (found[-1] if is_timed else min(found, key=lambda entry: entry[0]))[1:]


def _without_aliases(lags: Floats, errors: Floats, tempo: float) -> Floats:
    """Mend any ill-fitting lag that is a beat away from those of the gauges most like its own."""
    gaps = np.abs(lags[..., None] - lags[:, None])
    mended = lags.copy()
    for source, error in enumerate(errors, 1):
        nearest = (gaps.sum(axis=0) - gaps[source]).argsort(axis=1)[:, 1:5]
        off = (np.median(lags[source, nearest], axis=1) - lags[source]) / tempo
        mended[source] += tempo * np.round(off) * (np.abs(off) > 0.65) * (error > np.median(error))
    return mended


def _pacemaker_lags(resumptions: Floats, peaks: Floats, period: float) -> Floats:
    """The phases at rest are exact. The first wave after a takeover adds their whole periods."""
    rough = np.median(resumptions - np.median(resumptions, axis=1, keepdims=True), axis=0)
    turn = np.angle(np.exp(2j * np.pi * (peaks - rough) / period).sum()) / (2 * np.pi)
    lags = rough + wrapped(peaks - rough - turn * period, period)
    return np.asarray(lags - lags.min() + 1.5 * _WIDTH)


def _try_dials(
    lab: Client, briefing: Briefing, signs: Floats, rng: np.random.Generator
) -> tuple[Any, Floats, list[Floats]]:
    """The dial, pushes and readings of experiments that play the contracts' trains on one dial."""
    status = lab.status()
    count = max(1, status.budget_left // (briefing.longest + status.reset_cost))
    ticks = status.budget_left // count - status.reset_cost
    pulsed = [recipe for recipe in briefing.programs if any(step.period for step in recipe.steps)]
    recipes = pulsed or briefing.programs
    dials, pushes, runs = np.arange(count) % status.dials, np.zeros((count, ticks)), []
    for number, dial in enumerate(dials):
        recipe = recipes[(number // status.dials + dial) % len(recipes)]
        rows = expanded(draw_program(recipe, Dials(1), rng), 1)[: ticks - _QUIET_TICKS, 0]
        pushes[number, _QUIET_TICKS : _QUIET_TICKS + len(rows)] = rows
        lab.reset()
        runs.append(record_rows(lab, np.outer(pushes[number], np.diag(signs)[dial])))
    return dials, pushes, runs


def _phases(table: Timetable, arrivals: list[Arrivals]) -> Floats:
    """For each experiment, a tick at which the pacemaker's beat began."""
    turns = np.zeros(len(arrivals), complex)
    for number, found in enumerate(arrivals):
        for peaks, lag in zip(found, table.lags[0], strict=True):
            early = peaks[(peaks > 4) & (peaks < _QUIET_TICKS + 1.5 * _WIDTH)]
            turns[number] += np.exp(2j * np.pi * (early - lag) / table.period).sum()
    return np.asarray(np.angle(turns) / (2 * np.pi) * table.period)


def _with_dead_gauges(travel: Floats, detector: Detector) -> Floats:
    fits, sources, _ = travel.shape
    whole = np.zeros((fits, sources, sources + len(detector.heights)))
    whole[..., np.r_[:sources, sources + np.array(detector.live)]] = travel
    return whole


def _plans(laws: dict[str, Any], tempo: int, goal: Preparation) -> Floats:
    """One of the dials nearest the gauge beats quickly, and stops at one of many times."""
    dials = len(laws["signs"])
    nearest = laws["travel"][0, 1:, dials + 1 + goal.channel].argsort()
    trains = [
        _train(np.arange(goal.ticks - early, -_WIDTH, -tempo, dtype=float), goal.ticks)
        for early in range(_WIDTH - 2, _WIDTH + tempo, 3)
    ]
    patterns = np.diag(laws["signs"])[nearest[:5]]
    return np.array([np.outer(train, pattern) for train in trains for pattern in patterns])
