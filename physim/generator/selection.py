"""Chooses programs and questions whose answers need each mechanism, and need measuring."""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats, Singles
from physim.contracts.constants import redrawn_world
from physim.contracts.pilot import Pilot, measure_of, measured, scales_of
from physim.engine.ensemble import Ensemble, Starts
from physim.engine.world import World
from physim.generator.candidates import Candidate
from physim.generator.composition import Mechanism
from physim.generator.criteria import Criteria
from physim.generator.draw import Draw, Rejected, mutual_excess
from physim.interface.contracts import Measure

_REDRAWS, _NEIGHBOURS = 6, 5
# In units of a question's scale. Beyond these, a larger loss is no reason to prefer a program.
_LOSS_CAP, _SURPRISE_CAP = 1.2, 1.5
_LEEWAY, _CROWDING = 1.25, 0.5


@dataclass(frozen=True)
class Selection:
    programs: list[Candidate]
    held_out: list[Candidate]
    measures: list[Measure]


@dataclass(frozen=True)
class _Survey:
    """Arrays of programs by measures, in units of each measure's scale."""

    programs: list[Candidate]
    pilot: Pilot
    losses: Floats
    """What a simulator loses without the mechanism that the program tests."""
    surprises: Floats
    """What is lost by not measuring the constants, or by answering from similar programs."""
    shortcuts: list[Floats]
    """The samples that each of those two would forecast."""

    def testing(self, mechanism: str | None) -> list[int]:
        return [n for n, program in enumerate(self.programs) if program.mechanism == mechanism]


class _Shortlist:
    """Many candidates to test one mechanism, tried from one start, and the most promising."""

    def __init__(
        self, draw: Draw, pilots: Ensemble, mechanism: Mechanism, rng: np.random.Generator
    ) -> None:
        self._draw, criteria = draw, draw.criteria
        self._ensembles = pilots, draw.starts("scout", criteria.pilot_starts, mechanism.name)
        self.tried = _testing_candidates(draw, mechanism, rng)
        self.first_tails = [draw.tails(each.part(0, 1), self.tried) for each in self._ensembles]
        gaps = np.abs(np.subtract(*self.first_tails)[:, 0])
        if (gaps.max(axis=(1, 2)) > criteria.visible).sum() < 3:
            raise Rejected(f"no gauge shows the {mechanism.name}")
        # Past a clear change, the order of drawing decides, which keeps the recipes varied.
        effects = np.minimum(gaps.mean(axis=1).max(axis=1), criteria.visible)
        count = criteria.shortlist // len(mechanism.whole.mechanisms)
        self._best = np.argsort(-effects, kind="stable")[:count]
        self.programs = [self.tried[n] for n in self._best]

    def tails(self, in_control: bool) -> Singles:
        others = self._draw.tails(self._ensembles[in_control].part(1), self.programs)
        return np.concatenate([self.first_tails[in_control][self._best], others], axis=1)


def select(draw: Draw, mechanisms: list[Mechanism]) -> Selection:
    criteria, names, rng = draw.criteria, [m.name for m in mechanisms], draw.world.stream("aiming")
    survey = _survey(draw, mechanisms, rng)
    asked = _questions(survey, names, criteria)
    ranked = _programs(survey, asked, names, criteria)
    seen = criteria.testing_programs + criteria.plain_programs
    _check_difficulty(survey, np.ix_(ranked[:seen], asked), criteria)
    # Shuffled, so that a contract's place tells nothing of what it tests.
    programs, held_out = (
        [survey.programs[n] for n in rng.permutation(each)]
        for each in (ranked[:seen], ranked[seen:])
    )
    return Selection(programs, held_out, [survey.pilot.measures[n] for n in asked])


def worth_asking(world: World, measures: list[Measure], tails: Singles) -> Pilot:
    pilot, gauges = Pilot(measures, measured(tails, measures)), world.wiring.gauges
    slight = [
        m.window / 25 if m.statistic.has_threshold else gauges[m.channel].noise / 2
        for m in measures
    ]
    return pilot.only(pilot.informative(slight))


def _survey(draw: Draw, mechanisms: list[Mechanism], rng: np.random.Generator) -> _Survey:
    world, criteria, recipes = draw.world, draw.criteria, draw.preset.contracts.programs
    pilots = draw.starts("scout", criteria.pilot_starts)
    groups = [_Shortlist(draw, pilots, mechanism, rng) for mechanism in mechanisms]
    numbers = rng.choice(len(recipes), criteria.plain_candidates, replace=False)
    plain = [Candidate.drawn(recipes[n], _signs(world), rng) for n in numbers]
    programs = [program for group in groups for program in group.programs] + plain
    tails = np.concatenate([*(group.tails(False) for group in groups), draw.tails(pilots, plain)])
    measures = [
        measure_of(question.stat, question.window, channel, tails[:, :, ::10])
        for channel, gauge in enumerate(world.wiring.gauges)
        if not gauge.dead
        for question in draw.preset.contracts.questions
    ]
    pilot = worth_asking(world, measures, tails)
    if len(measures := pilot.measures) < criteria.questions:
        raise Rejected("too few gauges respond to the dials")

    def loss(forecast: Floats, cap: float) -> Floats:
        excess = mutual_excess(forecast, pilot.values[: len(forecast)])
        return np.clip(excess / pilot.scales, 0, cap)

    controls = np.concatenate([group.tails(in_control=True) for group in groups])
    losses = np.ones(pilot.values.shape[:2])
    losses[: len(controls)] = loss(measured(controls, measures), _LOSS_CAP)
    shortlisted = losses[: len(controls)].max(axis=1).reshape(len(groups), -1)
    for mechanism, best in zip(mechanisms, shortlisted, strict=True):
        if np.count_nonzero(best >= criteria.least_loss) < 2:
            raise Rejected(f"too few programs depend on the {mechanism.name}")
    redrawn = [
        Starts(redrawn_world(draw.preset, world, rng)).of(f"scout {rng.integers(2**32)}", 1)
        for _ in range(_REDRAWS)
    ]
    recalled = measured(np.hstack([draw.tails(each, programs) for each in redrawn]), measures)
    tried = [program for group in groups for program in group.tried]
    first_tails = np.concatenate([group.first_tails[0] for group in groups])
    similar = measured(first_tails, measures)[_nearest(world, programs, tried), :, 0].swapaxes(1, 2)
    surprises = np.mean([loss(each, _SURPRISE_CAP) for each in (recalled, similar)], axis=0)
    values, *shortcuts = (x / pilot.scales[:, None] for x in (pilot.values, recalled, similar))
    return _Survey(programs, Pilot(measures, values), losses, surprises, shortcuts)


def _signs(world: World) -> Floats:
    """The way to turn each dial so that it adds input."""
    return np.array([dial.sign or 1.0 for dial in world.wiring.dials])


def _testing_candidates(
    draw: Draw, mechanism: Mechanism, rng: np.random.Generator
) -> list[Candidate]:
    """From the public recipes, on dials that reach the mechanism."""
    drives = np.array([dial.drive for dial in draw.world.wiring.dials])
    recipes = [r for r in draw.preset.contracts.programs if r.stratum in mechanism.shown_by]

    def signs() -> Floats:
        """A dial on each of its own inputs, often one upstream, and at times any other."""
        ways = {name: 1 for name in mechanism.reach() if rng.random() < 0.7} | mechanism.inputs
        chosen = np.zeros(len(drives))
        if rng.random() < mechanism.stray_chance:
            chosen[rng.integers(len(drives))] = 1
        for name, way in ways.items():
            chosen[rng.choice(np.flatnonzero(drives == name))] = way
        return chosen * _signs(draw.world)

    count = draw.criteria.candidates // len(mechanism.whole.mechanisms)
    order = np.resize(rng.permutation(len(recipes)), count)
    return [Candidate.drawn(recipes[n], signs(), rng, mechanism.name) for n in order]


def _check_difficulty(
    survey: _Survey, contracts: tuple[NDArray[np.intp], ...], criteria: Criteria
) -> None:
    values = survey.pilot.values[contracts]
    limits = {"recall": criteria.most_recall_skill, "similar programs": criteria.most_lookup_skill}
    for forecasts, (shortcut, most) in zip(survey.shortcuts, limits.items(), strict=True):
        if 1 - (mutual_excess(forecasts[contracts], values) / scales_of(values)).mean() > most:
            raise Rejected(f"{shortcut} would answer its contracts")


def _nearest(world: World, programs: list[Candidate], tried: list[Candidate]) -> NDArray[np.intp]:
    """For each program, the others whose recent inputs are most like its own."""
    dials = world.wiring.dials
    feeds = np.array(
        [[d.sign * (d.drive == name) for d in dials] for name in world.family.plan.drives]
    )

    def history(program: Candidate) -> Floats:
        return np.asarray((program.recent[:, None] * feeds).sum(axis=-1).ravel())

    own, others = (np.array(list(map(history, group))) for group in (programs, tried))
    gaps = np.abs(own[:, None] - others).sum(axis=-1)
    gaps[np.array([[program is other for other in tried] for program in programs])] = np.inf
    return np.argsort(gaps, axis=1, kind="stable")[:, :_NEIGHBOURS]


def _questions(survey: _Survey, mechanisms: list[str], criteria: Criteria) -> list[int]:
    """For each mechanism in turn, the measure that shows it best and repeats no other."""
    pilot, chosen = survey.pilot, list[int]()
    sharpness = 1 / (1 + (3 * pilot.floors) ** 2)
    surprise = np.sort(survey.surprises, axis=0)[len(survey.programs) // 2 :].mean(axis=0)
    for turn in range(criteria.questions):
        losses = survey.losses[survey.testing(mechanisms[turn % len(mechanisms)])]
        loss = np.sort(losses, axis=0)[-criteria.testing_programs // len(mechanisms) :].mean(axis=0)
        # Once each mechanism has a question of its own, the rest go where recall fails.
        is_first = turn < len(mechanisms)
        merit = sharpness * (loss**2 * (0.3 + surprise) if is_first else (0.6 + loss) * surprise**2)
        asked = [pilot.measures[n].stat for n in chosen]
        merit *= [
            0.8 * (m.stat not in asked) if m.statistic.has_threshold else 1 for m in pilot.measures
        ]
        chosen.append(pilot.best(merit, chosen, _LEEWAY, _CROWDING))
    return sorted(chosen)


def _programs(
    survey: _Survey, asked: list[int], mechanisms: list[str], criteria: Criteria
) -> list[int]:
    """The contracts' programs, and then the held-out ones, for each mechanism in turn."""
    outcomes = survey.pilot.values[:, asked].mean(axis=2)
    shown = np.sort(survey.losses[:, asked], axis=1)[:, -2:].mean(axis=1)
    merits = (0.01 + shown**2) * (0.05 + survey.surprises[:, asked].mean(axis=1))
    novelty, taken, plain = np.ones(len(merits)), list[int](), criteria.plain_programs
    for testing in (criteria.testing_programs, criteria.held_out_programs - plain):
        for mechanism in [*islice(cycle(mechanisms), testing), *[None] * plain]:
            free = [number for number in survey.testing(mechanism) if number not in taken]
            taken.append(max(free, key=lambda number: merits[number] * (0.7 + novelty[number])))
            np.minimum(novelty, np.abs(outcomes - outcomes[taken[-1]]).mean(axis=1), out=novelty)
    return taken
