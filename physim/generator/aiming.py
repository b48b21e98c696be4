"""Chooses programs and questions whose answers need each mechanism, and need measuring."""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from physim.engine.geometry import Floats, Singles
from physim.engine.world import World
from physim.generator.candidates import Candidate, aimed_candidates, plain_candidates
from physim.generator.composing import Composition, Planted
from physim.generator.draft import draw_constant
from physim.generator.recipes import GRAMMAR
from physim.generator.trials import VISIBLE, Ensemble, Rejected, excess, measured, scales
from physim.interface.contracts import CROSSING_STATS, Measure
from physim.scoring import floor

AIMED_PROGRAMS, PLAIN_PROGRAMS, HELD_OUT_PROGRAMS, QUESTIONS = 12, 2, 8, 6
_SHORTLIST, _SCOUTS, _REDRAWS, _NEIGHBOURS = 42, 4, 6, 5
LEAST_LOSS = 0.5
"""The skill that a control must lose on a contract, for that to count as the mechanism's own."""
_CLEARANCE = 1.5
_MOST_FREE_SKILL = {"recall": 0.55, "similar programs": 0.4}
# In units of a question's scale. Beyond these, a larger loss is no reason to prefer a program.
_LOSS_CAP, _SURPRISE_CAP = 1.2, 1.5
_MEMORIES = (20, 100, 400)


@dataclass(frozen=True)
class Selection:
    programs: list[Candidate]
    held_out: list[Candidate]
    measures: list[Measure]


@dataclass(frozen=True)
class _Survey:
    """Arrays of programs by measures, in units of each measure's scale."""

    programs: list[Candidate]
    measures: list[Measure]
    values: Floats
    """With a last axis of starts."""
    losses: Floats
    """What a simulator loses without the mechanism that the program is aimed at."""
    surprises: Floats
    """What is lost by not measuring the constants, or by answering from similar programs."""
    shortcuts: list[Floats]
    """The samples that each of those two would forecast."""

    def aimed_at(self, mechanism: str | None) -> list[int]:
        return [n for n, program in enumerate(self.programs) if program.mechanism == mechanism]


@dataclass(frozen=True)
class _Scouting:
    """One world's ensemble, and the tails of many candidates from its first start."""

    ensemble: Ensemble
    first_tails: Singles


@dataclass(frozen=True)
class _Shortlist:
    """One mechanism's candidates, and the numbers of the best."""

    tried: list[Candidate]
    best: list[int]
    true: _Scouting
    control: _Scouting

    @property
    def programs(self) -> list[Candidate]:
        return [self.tried[n] for n in self.best]

    def tails(self, scouting: _Scouting) -> Singles:
        others = scouting.ensemble.tails(self.programs, first=1)
        return np.concatenate([scouting.first_tails[self.best], others], axis=1)


def aim(world: World, laws: Composition, rng: np.random.Generator) -> Selection:
    survey, names = _survey(world, laws, rng), [mechanism.name for mechanism in laws.mechanisms]
    asked = _questions(survey, names)
    ranked = _programs(survey, asked, names)
    seen = AIMED_PROGRAMS + PLAIN_PROGRAMS
    _check_difficulty(survey, np.ix_([survey.programs.index(p) for p in ranked[:seen]], asked))
    # Shuffled, so that a contract's place tells nothing of what it is aimed at.
    programs, held_out = (
        [each[n] for n in rng.permutation(len(each))] for each in (ranked[:seen], ranked[seen:])
    )
    return Selection(programs, held_out, [survey.measures[n] for n in asked])


def worth_asking(world: World, measures: list[Measure], values: Floats) -> Floats:
    """Whether each measure differs between programs clearly more than between starts."""
    slight = [
        m.window / 25 if m.stat in CROSSING_STATS else world.wiring.gauges[m.channel].noise / 2
        for m in measures
    ]
    return np.asarray(scales(values) > np.maximum(_CLEARANCE * floor(values).mean(axis=0), slight))


def _survey(world: World, laws: Composition, rng: np.random.Generator) -> _Survey:
    """Tries many candidates from one start, and the most promising from several."""
    scouts = Ensemble(world, "scout", _SCOUTS)
    groups = [_shortlist(scouts, laws, mechanism, rng) for mechanism in laws.mechanisms]
    plain = plain_candidates(world, rng)
    programs = [program for group in groups for program in group.programs] + plain
    tails = np.concatenate([*(group.tails(group.true) for group in groups), scouts.tails(plain)])
    measures = _measures(world, tails)
    values = measured(tails, measures)
    usable = np.flatnonzero(worth_asking(world, measures, values))
    if len(usable) < QUESTIONS:
        raise Rejected("too few gauges respond to the dials")
    measures, values = [measures[n] for n in usable], values[:, usable]
    scale = scales(values)

    def loss(forecast: Floats, cap: float) -> Floats:
        return np.clip(excess(forecast, values[: len(forecast)]) / scale, 0, cap)

    controls = np.concatenate([group.tails(group.control) for group in groups])
    losses = np.ones(values.shape[:2])
    losses[: len(controls)] = loss(measured(controls, measures), _LOSS_CAP)
    shortlisted = losses[: len(controls)].max(axis=1).reshape(len(groups), -1)
    for mechanism, best in zip(laws.mechanisms, shortlisted, strict=True):
        if np.count_nonzero(best >= LEAST_LOSS) < 2:
            raise Rejected(f"too few programs depend on the {mechanism.name}")
    redrawn = np.concatenate(
        [_redrawn(world, laws, rng).tails(programs) for _ in range(_REDRAWS)], 1
    )
    tried = [program for group in groups for program in group.tried]
    glimpses = np.concatenate([group.true.first_tails for group in groups])
    similar = measured(glimpses, measures)[_nearest(world, programs, tried), :, 0]
    forecasts = measured(redrawn, measures), similar.swapaxes(1, 2)
    surprises = np.mean([loss(forecast, _SURPRISE_CAP) for forecast in forecasts], axis=0)
    return _Survey(
        programs,
        measures,
        values / scale[:, None],
        losses,
        surprises,
        [f / scale[:, None] for f in forecasts],
    )


def _shortlist(
    scouts: Ensemble, laws: Composition, mechanism: Planted, rng: np.random.Generator
) -> _Shortlist:
    control = Ensemble(scouts.world.altered(**{mechanism.name: 0}), "scout", _SCOUTS)
    tried = aimed_candidates(scouts.world, laws, mechanism, rng)
    true, without = scouts.tails(tried, 1), control.tails(tried, 1)
    best = _by_effect(true - without, mechanism.name)[: _SHORTLIST // len(laws.mechanisms)]
    return _Shortlist(tried, best, _Scouting(scouts, true), _Scouting(control, without))


def _check_difficulty(survey: _Survey, contracts: tuple[NDArray[np.intp], ...]) -> None:
    values = survey.values[contracts]
    for forecasts, (shortcut, most) in zip(survey.shortcuts, _MOST_FREE_SKILL.items(), strict=True):
        if 1 - (excess(forecasts[contracts], values) / scales(values)).mean() > most:
            raise Rejected(f"{shortcut} would answer its contracts")


def _by_effect(changes: Singles, mechanism: str) -> list[int]:
    """Candidates in order of the change that the control makes, under the same noise."""
    gaps = np.abs(changes[:, 0])
    if (gaps.max(axis=(1, 2)) > VISIBLE).sum() < 3:
        raise Rejected(f"no gauge shows the {mechanism}")
    # Past a clear change, the order of drawing decides, which keeps the recipes varied.
    return list(np.argsort(-np.minimum(gaps.mean(axis=1).max(axis=1), VISIBLE), kind="stable"))


def _redrawn(world: World, laws: Composition, rng: np.random.Generator) -> Ensemble:
    ranges = laws.draft.ranges.items()
    constants = {name: draw_constant(low, high, rng) for name, (low, high) in ranges}
    return Ensemble(world.altered(**constants), f"scout {rng.integers(2**32)}", 1)


def _nearest(world: World, programs: list[Candidate], tried: list[Candidate]) -> NDArray[np.intp]:
    """For each program, the others whose recent inputs are most like its own."""
    dials = world.wiring.dials
    feeds = np.array(
        [[d.sign * (d.drive == name) for d in dials] for name in world.family.plan.drives]
    )

    def history(program: Candidate) -> Floats:
        ages = np.arange(len(program.dials))[::-1, None]
        recent = [(program.dials / (1 + ages / time) ** 2).sum(axis=0) / time for time in _MEMORIES]
        return np.asarray((np.array(recent)[:, None] * feeds).sum(axis=-1).ravel())

    own, others = (np.array(list(map(history, group))) for group in (programs, tried))
    gaps = np.abs(own[:, None] - others).sum(axis=-1)
    gaps[np.array([[program is other for other in tried] for program in programs])] = np.inf
    return np.argsort(gaps, axis=1, kind="stable")[:, :_NEIGHBOURS]


def _measures(world: World, tails: Singles) -> list[Measure]:
    """Each statistic of each live gauge. A threshold lies midway across the gauge's readings."""
    middles = np.quantile(tails[:, :, ::10], [0.01, 0.99], axis=(0, 1, 2)).mean(axis=0)
    return [
        Measure(
            channel=channel,
            stat=question.stat,
            window=question.window,
            threshold=round(float(middle), 2) + 0.0 if question.stat in CROSSING_STATS else None,
        )
        for channel, middle in enumerate(middles)
        if not world.wiring.gauges[channel].dead
        for question in GRAMMAR.questions
    ]


def _questions(survey: _Survey, mechanisms: list[str]) -> list[int]:
    """For each mechanism in turn, the measure that shows it best and repeats no other."""
    values, measures = survey.values, survey.measures
    profiles = values.mean(axis=2) - values.mean(axis=(0, 2))
    profiles /= np.sqrt((profiles**2).sum(axis=0))
    sharpness = 1 / (1 + (3 * floor(values).mean(axis=0)) ** 2)
    surprise = np.sort(survey.surprises, axis=0)[len(values) // 2 :].mean(axis=0)
    chosen: list[int] = []
    for turn in range(QUESTIONS):
        losses = survey.losses[survey.aimed_at(mechanisms[turn % len(mechanisms)])]
        loss = np.sort(losses, axis=0)[-AIMED_PROGRAMS // len(mechanisms) :].mean(axis=0)
        # Once each mechanism has a question of its own, the rest go where recall fails.
        is_first = turn < len(mechanisms)
        worth = sharpness * (loss**2 * (0.3 + surprise) if is_first else (0.6 + loss) * surprise**2)
        correlations = (profiles[:, :, None] * profiles[:, None, chosen]).sum(axis=0)
        worth *= 1.25 - (correlations**2).max(axis=1, initial=0)
        for number, measure in enumerate(measures):
            worth[number] /= 1 + sum(measure.channel == measures[n].channel for n in chosen) / 2
            if measure.stat in CROSSING_STATS:
                worth[number] *= 0.8 * all(measures[n].stat != measure.stat for n in chosen)
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
    return sorted(chosen)


def _programs(survey: _Survey, asked: list[int], mechanisms: list[str]) -> list[Candidate]:
    """The contracts' programs, and then the held-out ones, for each mechanism in turn."""
    outcomes = survey.values[:, asked].mean(axis=2)
    shown = np.sort(survey.losses[:, asked], axis=1)[:, -2:].mean(axis=1)
    merits = (0.01 + shown**2) * (0.05 + survey.surprises[:, asked].mean(axis=1))
    novelty, taken = np.ones(len(merits)), []
    for aimed in (AIMED_PROGRAMS, HELD_OUT_PROGRAMS - PLAIN_PROGRAMS):
        for mechanism in [*islice(cycle(mechanisms), aimed), *[None] * PLAIN_PROGRAMS]:
            free = [number for number in survey.aimed_at(mechanism) if number not in taken]
            taken.append(max(free, key=lambda number: merits[number] * (0.7 + novelty[number])))
            np.minimum(novelty, np.abs(outcomes - outcomes[taken[-1]]).mean(axis=1), out=novelty)
    return [survey.programs[number] for number in taken]
