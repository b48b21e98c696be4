"""Contracts that a preset lists, as every generated world's does."""

from physim.contracts.contract_set import ContractSet, Goal, ask, by_measure, contracts_of
from physim.engine.ensemble import Ensemble
from physim.errors import PhysimError
from physim.schema.instance import FixedContracts
from physim.scoring import climatology_scale


def listed_contracts(listed: FixedContracts, pilots: Ensemble) -> ContractSet:
    """Only the scales are left to draw, from starts that had no part in the choice."""
    unscaled = ask(listed.programs, listed.questions, [1] * len(listed.questions))
    pooled = by_measure(unscaled, pilots.draws(contracts_of(unscaled)))
    scales = [climatology_scale(pooled[question.measure]) for question in listed.questions]
    for number, scale in enumerate(scales):
        if not scale > 0:
            raise PhysimError(
                f"{pilots.world.id}: instance.contracts.questions.{number}: its answer does not "
                "depend on the program. Remove instance.contracts to have new ones drawn."
            )
    predictions = ask(listed.programs, listed.questions, scales)
    goals = enumerate(listed.preparations, len(predictions))
    return ContractSet(
        predictions,
        ask(listed.held_out, listed.questions, scales),
        [Goal(goal.contract(id), goal.witness) for id, goal in goals],
    )
