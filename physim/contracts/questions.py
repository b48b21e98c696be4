"""Choosing what to ask: the gauges and statistics that vary most between programs."""

import numpy as np

from physim.arrays import Singles
from physim.contracts.pilot import Pilot, measure_of, measured
from physim.contracts.roles import live_gauges
from physim.engine.world import World
from physim.interface.contracts import Measure
from physim.interface.grammar import Grammar

_FEWEST_QUESTIONS = 4
_LEEWAY, _CROWDING = 1.05, 1


def resolution(world: World, measure: Measure) -> float:
    """A difference in the statistic so slight that it is hardly worth asking about."""
    if for_window := measure.statistic.resolution:
        return for_window(measure.window)
    return max(world.wiring.gauges[measure.channel].noise, 0.01)


def choose_questions(world: World, grammar: Grammar, tails: Singles) -> Pilot:
    """From pilot readings (programs, starts, ticks, gauges). Fewer than asked if few will do."""
    pools = [
        [
            measure_of(recipe.stat, recipe.window, channel, tails[..., -recipe.window :, :])
            for channel in live_gauges(world, recipe.gauge)
        ]
        for recipe in grammar.questions
    ]
    measures = list(dict.fromkeys(measure for pool in pools for measure in pool))
    pilot, chosen = Pilot(measures, measured(tails, measures)), list[int]()
    slight = np.array([resolution(world, measure) for measure in measures])
    usable = pilot.informative(slight / 4)
    merits = np.sqrt(np.maximum(pilot.scales, 0) / (pilot.floors + slight))

    def take(count: int, pool: list[Measure]) -> None:
        is_offered = [at in usable and measure in pool for at, measure in enumerate(measures)]
        for _ in range(count):
            best = pilot.best(merits * is_offered, chosen, _LEEWAY, _CROWDING)
            if is_offered[best] and best not in chosen:
                chosen.append(best)

    for recipe, pool in zip(grammar.questions, pools, strict=True):
        take(recipe.count, pool)
    take(enough_questions(grammar) - len(chosen), measures)
    return pilot.only(sorted(chosen, key=lambda at: (measures[at].channel, measures[at].stat)))


def enough_questions(grammar: Grammar) -> int:
    return min(_FEWEST_QUESTIONS, sum(question.count for question in grammar.questions))
