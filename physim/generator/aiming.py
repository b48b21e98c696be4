"""Chooses programs and questions whose answers depend on each mechanism."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from physim.engine.geometry import Floats
from physim.engine.world import World
from physim.generator.composing import Composition, Planted
from physim.generator.recipes import GRAMMAR
from physim.generator.trials import (
    Candidate,
    Ensemble,
    Readings,
    Rejected,
    excess,
    measured,
    scales,
    spread,
)
from physim.interface.contracts import CROSSING_STATS, Measure

AIMED_PROGRAMS, PLAIN_PROGRAMS, HELD_OUT_PROGRAMS, QUESTIONS = 12, 2, 8, 6
_CANDIDATES, _PLAIN_CANDIDATES, _SCOUTS = 60, 6, 4
# In units of a question's scale. Beyond the cap, a larger loss is no reason to prefer a program.
_LOSS_CAP = 2.0
_CLEARANCE = 1.5
# A change in a reading that stands well clear of any gauge's noise.
VISIBLE = 0.15


@dataclass(frozen=True)
class Selection:
    programs: list[Candidate]
    held_out: list[Candidate]
    measures: list[Measure]


def aim(world: World, laws: Composition, rng: np.random.Generator) -> Selection:
    """Plays many candidates with and without the mechanism that each is aimed at."""
    scouts = Ensemble(world, "scout", _SCOUTS)
    groups, tails, controls = [], [], []
    for mechanism in laws.mechanisms:
        groups.append(_candidates(world, laws, mechanism, rng))
        control = Ensemble(world.altered(**{mechanism.name: 0}), "scout", _SCOUTS)
        tails.append(scouts.tails(groups[-1]))
        controls.append(control.tails(groups[-1]))
        if _shown(tails[-1], controls[-1]).sum() < 3:
            raise Rejected(f"no gauge shows the {mechanism.name}")
    recipes = rng.choice(len(GRAMMAR.programs), _PLAIN_CANDIDATES, replace=False)
    groups.append([Candidate.drawn(GRAMMAR.programs[n], _signs(world), rng) for n in recipes])
    tails.append(scouts.tails(groups[-1]))

    measures = _measures(world, np.concatenate(tails))
    values = [measured(each, measures) for each in tails]
    scale = scales(np.concatenate(values))
    usable = np.flatnonzero(worth_asking(world, measures, np.concatenate(values)))
    measures, scale = [measures[n] for n in usable], scale[usable]
    if len(measures) < QUESTIONS:
        raise Rejected("too few gauges respond to the dials")
    values = [each[:, usable] / scale[:, None] for each in values]
    losses = [
        np.clip(excess(measured(control, measures) / scale[:, None], true), 0, _LOSS_CAP)
        for control, true in zip(controls, values, strict=False)
    ]
    asked = _questions(measures, np.concatenate(values), losses)
    losses.append(np.ones(values[-1].shape[:2]))
    return _select(
        groups,
        [v[:, asked] for v in values],
        [loss[:, asked] for loss in losses],
        [measures[n] for n in asked],
        rng,
    )


def worth_asking(world: World, measures: list[Measure], values: Floats) -> Floats:
    """Whether each measure differs between programs clearly more than between starts."""
    slight = [
        m.window / 25 if m.stat in CROSSING_STATS else world.wiring.gauges[m.channel].noise / 2
        for m in measures
    ]
    return np.asarray(scales(values) > np.maximum(_CLEARANCE * spread(values).mean(axis=0), slight))


def _signs(world: World) -> Floats:
    """The way to turn each dial so that it adds input."""
    return np.array([dial.sign or 1.0 for dial in world.wiring.dials])


def _candidates(
    world: World, laws: Composition, mechanism: Planted, rng: np.random.Generator
) -> list[Candidate]:
    """From the public recipes, on dials that reach the mechanism."""
    strata = ("law",) if mechanism.cue else ("sustained", "pulse", "history", "law")
    recipes = [recipe for recipe in GRAMMAR.programs if recipe.stratum in strata]
    order = np.resize(rng.permutation(len(recipes)), _CANDIDATES // len(laws.mechanisms))
    return [
        Candidate.drawn(recipes[n], _aimed_signs(world, laws, mechanism, rng), rng, mechanism.name)
        for n in order
    ]


def _aimed_signs(
    world: World, laws: Composition, mechanism: Planted, rng: np.random.Generator
) -> Floats:
    """A dial on each of its own inputs, often one on an input upstream, and at times any other."""
    drives = np.array([dial.drive for dial in world.wiring.dials])
    ways = dict(zip(mechanism.inputs, mechanism.waking_signs or repeat(1), strict=False))
    ways = {name: 1 for name in laws.reach(mechanism) if rng.random() < 0.7} | ways
    chosen = np.zeros(world.dials)
    if rng.random() < (0.2 if mechanism.cue else 0.5):
        chosen[rng.integers(world.dials)] = 1
    for name, way in ways.items():
        chosen[rng.choice(np.flatnonzero(drives == name))] = way
    return chosen * _signs(world)


def _shown(true: Readings, control: Readings) -> Floats:
    """Whether each program's readings differ clearly. Both worlds have the same noise."""
    return np.asarray(np.abs(true - control).mean(axis=1).max(axis=(1, 2)) > VISIBLE)


def _measures(world: World, tails: Readings) -> list[Measure]:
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


def _questions(measures: list[Measure], values: Floats, losses: list[Floats]) -> list[int]:
    """For each mechanism in turn, the measure that shows it best and repeats no other."""
    profiles = values.mean(axis=2) - values.mean(axis=(0, 2))
    profiles /= np.linalg.norm(profiles, axis=0)
    sharpness = 1 / (1 + (3 * spread(values).mean(axis=0)) ** 2)
    chosen: list[int] = []
    for turn in range(QUESTIONS):
        loss = np.sort(losses[turn % len(losses)], axis=0)[-AIMED_PROGRAMS // len(losses) :]
        overlap = ((profiles[:, :, None] * profiles[:, None, chosen]).sum(axis=0) ** 2).max(
            axis=1, initial=0
        )
        worth = (0.05 + loss.mean(axis=0)) * sharpness * (1.15 - overlap)
        for number, measure in enumerate(measures):
            worth[number] /= 1 + sum(measure.channel == measures[n].channel for n in chosen) / 2
            if measure.stat in CROSSING_STATS:
                worth[number] *= 0.8 * all(measures[n].stat != measure.stat for n in chosen)
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
    return sorted(chosen)


def _select(
    groups: list[list[Candidate]],
    values: list[Floats],
    losses: list[Floats],
    measures: list[Measure],
    rng: np.random.Generator,
) -> Selection:
    """From each group in turn, the program that loses most and is least like those taken."""
    outcomes = [each.mean(axis=2) for each in values]
    merits = [np.sort(loss, axis=1)[:, -2:].mean(axis=1) + 0.01 for loss in losses]
    taken: list[Floats] = []

    def take(group: int) -> Candidate:
        gaps = [np.abs(outcomes[group] - other).mean(axis=1) for other in taken]
        novelty = np.min([np.full(len(merits[group]), 1.5), *gaps], axis=0)
        best = int((merits[group] * (0.3 + novelty)).argmax())
        merits[group][best] = -1
        taken.append(outcomes[group][best])
        return groups[group][best]

    def rounds(aimed: int) -> list[Candidate]:
        turns = [turn % (len(groups) - 1) for turn in range(aimed)] + [-1] * PLAIN_PROGRAMS
        found = [take(group) for group in turns]
        return [found[index] for index in rng.permutation(len(found))]

    return Selection(rounds(AIMED_PROGRAMS), rounds(HELD_OUT_PROGRAMS - PLAIN_PROGRAMS), measures)
