"""Contracts that a preset lists, as every generated world's does."""

from physim.errors import PhysimError
from physim.evaluator.contracts.sampling import ContractSet, ProgramSet
from physim.evaluator.starts import Starts
from physim.generator.instance import FixedContracts, FixedProgram
from physim.scoring import climatology_scale


def fixed_contracts(starts: Starts, fixed: FixedContracts, pilot_starts: int) -> ContractSet:
    """Only the scales are left to draw, from starts that had no part in the choice."""
    seen, measures = _program_set(fixed.programs), [q.measure for q in fixed.questions]
    pilot = starts.draws(seen.programs, measures, "pilot", pilot_starts)
    scales = [climatology_scale(draws) for draws in pilot.swapaxes(0, 1)]
    for number, scale in enumerate(scales):
        if not scale > 0:
            raise PhysimError(
                f"{starts.world.id}: instance.contracts.questions.{number}: its answer does not "
                "depend on the program. Remove instance.contracts to have new ones drawn."
            )
    first_id = len(seen.programs) * len(measures)
    return ContractSet(
        seen,
        _program_set(fixed.held_out),
        measures,
        scales,
        [goal.contract(first_id + number) for number, goal in enumerate(fixed.preparations)],
        witnesses=[],
        first_starts=[0] * len(fixed.preparations),
        aims=fixed.ids_by_mechanism(),
    )


def _program_set(programs: list[FixedProgram]) -> ProgramSet:
    return ProgramSet([each.segments for each in programs], [each.stratum for each in programs])
