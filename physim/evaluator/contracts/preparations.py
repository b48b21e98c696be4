"""Preparation contracts: issued only where a witness succeeds and doing nothing does not."""

from dataclasses import asdict, dataclass

import numpy as np

from physim.engine.world import World
from physim.evaluator.contracts.questions import measure_of, resolution
from physim.evaluator.contracts.roles import dial_roles, live_gauges
from physim.evaluator.starts import Readings, Start, Starts
from physim.interface.contracts import Preparation
from physim.interface.grammar import GoalRecipe, Grammar
from physim.interface.program import Segment, hold, parse_program, policy_playing
from physim.interface.recipes import draw_program
from physim.interface.tools import PREPARATION_STARTS

_PILOT_STARTS = 4
# The band reaches this share of the way from the witness's result to that of doing nothing.
_REACH = 0.4


@dataclass(frozen=True)
class Witnessed:
    """A contract, a dial program that meets it, and the starts on which it is scored."""

    contract: Preparation
    witness: list[Segment]
    first_start: int


def trial_starts(starts: Starts, first: int) -> list[Start]:
    """Preparations borrow the truth's starts, from which the agent never sees a reading."""
    return starts.of("truth", PREPARATION_STARTS, first)


def find_preparations(starts: Starts, grammar: Grammar, first_id: int) -> list[Witnessed]:
    """At most one contract for each goal."""
    found: list[Witnessed] = []
    for number, goal in enumerate(grammar.preparations):
        taken = {one.contract.channel for one in found}
        for attempt in range(goal.tries):
            witness = _draw_witness(starts.world, goal, number, attempt)
            met = _witnessed_by(starts, goal, witness, first_id + len(found), attempt)
            if met:
                found.append(min(met, key=lambda one: one.contract.channel in taken))
                break
    return found


def _draw_witness(world: World, goal: GoalRecipe, number: int, attempt: int) -> list[Segment]:
    """It waits first, so that a contract's `ticks` say nothing of how long the witness needs."""
    witness = draw_program(goal, dial_roles(world), world.stream("witness", number, attempt))
    wait = goal.longest - parse_program(witness, world.dials, goal.longest).ticks
    return [hold(wait, np.zeros(world.dials)), *witness] if wait else witness


def _witnessed_by(
    starts: Starts, goal: GoalRecipe, witness: list[Segment], id: int, attempt: int
) -> list[Witnessed]:
    """The contracts that this witness meets, best first."""
    rest = np.zeros(starts.world.dials)

    def steered_and_idle(group: list[Start]) -> list[Readings]:
        programs = [*witness, hold(goal.hold, rest)], [hold(goal.longest + goal.hold, rest)]
        return [starts.play(program, group, goal.window) for program in programs]

    # Attempts move on to other starts, since by chance some may be in the band already.
    pilots = starts.of("pilot", _PILOT_STARTS, _PILOT_STARTS * (attempt % 2))
    proposals = _proposals(starts, goal, id, *steered_and_idle(pilots))
    if not proposals:
        return []
    # Noise is a function of the start and the tick, so the scorer will see these very readings.
    first = PREPARATION_STARTS * (attempt % 6)
    steered, idle = steered_and_idle(trial_starts(starts, first))
    return [Witnessed(c, witness, first) for c in proposals if _tells_apart(c, steered, idle)]


def _proposals(
    starts: Starts, goal: GoalRecipe, id: int, steered: Readings, idle: Readings
) -> list[Preparation]:
    """A band around the witness's result on each gauge where it stands out, clearest first."""
    ranked = []
    for channel in live_gauges(starts.world, goal.gauge):
        measure = measure_of(goal.stat, goal.window, channel, np.stack([steered, idle]))
        values = measure.measure(steered)
        centre = float(np.median(values))
        gap = abs(centre - float(np.median(measure.measure(idle))))
        band = [round(centre + side * _REACH * gap, 3) + 0.0 for side in (-1, 1)]
        contract = Preparation(
            id=id, band=band, ticks=goal.longest, hold=goal.hold, **asdict(measure)
        )
        slight = resolution(starts.world, measure)
        if gap > goal.gap * slight and _tells_apart(contract, steered, idle):
            ranked.append((gap / (slight + values.std()), contract))
    return [contract for _, contract in sorted(ranked, key=lambda pair: -pair[0])]


def _tells_apart(contract: Preparation, steered: Readings, idle: Readings) -> bool:
    return bool((~contract.passes(steered)).sum() <= 1 and contract.passes(idle).sum() <= 1)


def witness_policy(witness: list[Segment], dials: int) -> str:
    """A witness as the code that an agent would submit."""
    return policy_playing(parse_program(witness, dials, 10**7).expand())
