"""Preparation contracts: issued only where a witness succeeds and doing nothing does not."""

from dataclasses import asdict

import numpy as np

from physim.arrays import Singles
from physim.contracts.contract_set import Goal
from physim.contracts.pilot import measure_of
from physim.contracts.questions import resolution
from physim.contracts.roles import dial_roles, live_gauges
from physim.engine.ensemble import Ensemble, Starts
from physim.engine.world import World
from physim.interface.contracts import Preparation
from physim.interface.grammar import GoalRecipe, Grammar
from physim.interface.program import Segment, hold, parse_program
from physim.interface.recipes import draw_program
from physim.interface.tools import PREPARATION_STARTS

_PILOT_STARTS = 4
# The band reaches this share of the way from the witness's result to that of doing nothing.
_REACH = 0.4


def trial_starts(starts: Starts, first: int) -> Ensemble:
    """Preparations borrow the truth's starts, from which the agent never sees a reading."""
    return starts.of("truth", PREPARATION_STARTS, first)


def find_preparations(starts: Starts, grammar: Grammar, first_id: int) -> list[Goal]:
    """At most one contract for each recipe."""
    found: list[Goal] = []
    for number, recipe in enumerate(grammar.preparations):
        taken = {one.contract.channel for one in found}
        for attempt in range(recipe.tries):
            witness = _draw_witness(starts.world, recipe, number, attempt)
            met = _witnessed_by(starts, recipe, witness, first_id + len(found), attempt)
            if met:
                found.append(min(met, key=lambda one: one.contract.channel in taken))
                break
    return found


def _draw_witness(world: World, recipe: GoalRecipe, number: int, attempt: int) -> list[Segment]:
    """It waits first, so that a contract's `ticks` say nothing of how long the witness needs."""
    witness = draw_program(recipe, dial_roles(world), world.stream("witness", number, attempt))
    wait = recipe.longest - parse_program(witness, world.dials, recipe.longest).ticks
    return [hold(wait, np.zeros(world.dials)), *witness] if wait else witness


def _witnessed_by(
    starts: Starts, recipe: GoalRecipe, witness: list[Segment], id: int, attempt: int
) -> list[Goal]:
    """The contracts that this witness meets, best first."""
    rest = np.zeros(starts.world.dials)

    def steered_and_idle(group: Ensemble) -> list[Singles]:
        programs = [*witness, hold(recipe.hold, rest)], [hold(recipe.longest + recipe.hold, rest)]
        return [group.play(program, recipe.window) for program in programs]

    # Attempts move on to other starts, since by chance some may be in the band already.
    pilots = starts.of("pilot", _PILOT_STARTS, _PILOT_STARTS * (attempt % 2))
    proposals = _proposals(starts, recipe, id, *steered_and_idle(pilots))
    if not proposals:
        return []
    # Noise is a function of the start and the tick, so the scorer will see these very readings.
    first = PREPARATION_STARTS * (attempt % 6)
    steered, idle = steered_and_idle(trial_starts(starts, first))
    return [Goal(c, witness, first) for c in proposals if _tells_apart(c, steered, idle)]


def _proposals(
    starts: Starts, recipe: GoalRecipe, id: int, steered: Singles, idle: Singles
) -> list[Preparation]:
    """A band around the witness's result on each gauge where it stands out, clearest first."""
    ranked = []
    for channel in live_gauges(starts.world, recipe.gauge):
        measure = measure_of(recipe.stat, recipe.window, channel, np.stack([steered, idle]))
        values = measure.measure(steered)
        centre = float(np.median(values))
        gap = abs(centre - float(np.median(measure.measure(idle))))
        band = [round(centre + side * _REACH * gap, 3) + 0.0 for side in (-1, 1)]
        contract = Preparation(
            id=id, band=band, ticks=recipe.longest, hold=recipe.hold, **asdict(measure)
        )
        slight = resolution(starts.world, measure)
        if gap > recipe.gap * slight and _tells_apart(contract, steered, idle):
            ranked.append((gap / (slight + values.std()), contract))
    return [contract for _, contract in sorted(ranked, key=lambda pair: -pair[0])]


def _tells_apart(contract: Preparation, steered: Singles, idle: Singles) -> bool:
    return bool((~contract.passes(steered)).sum() <= 1 and contract.passes(idle).sum() <= 1)
