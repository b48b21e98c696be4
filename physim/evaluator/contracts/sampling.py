"""The contracts of an episode, with what only the evaluator may know of them."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from physim.engine.world import World
from physim.errors import PhysimError
from physim.evaluator.contracts.preparations import find_preparations
from physim.evaluator.contracts.questions import Candidate, choose_questions, enough_questions
from physim.evaluator.contracts.roles import dial_roles
from physim.evaluator.starts import Starts
from physim.interface.compact import MAX_REPLY_BYTES, for_model
from physim.interface.contracts import Contract, Contracts, Measure, Preparation
from physim.interface.grammar import Grammar
from physim.interface.program import Segment
from physim.interface.recipes import Recipe, Stratum, draw_program

_ATTEMPTS = 4
# The reply to `status` holds the limits as well as the contracts.
_MAX_CONTRACT_BYTES = MAX_REPLY_BYTES - 1_500


@dataclass(frozen=True)
class ProgramSet:
    """Programs, each with the stratum that it was drawn from."""

    programs: list[list[Segment]]
    strata: list[Stratum]


@dataclass(frozen=True)
class ContractSet:
    seen: ProgramSet
    held_out: ProgramSet
    measures: list[Measure]
    scales: list[float]
    preparations: list[Preparation]
    witnesses: list[list[Segment]]
    """A program that meets each preparation. Those that need feedback have theirs in the preset."""
    first_starts: list[int]
    """Where, among the starts of the truth, those of each preparation begin."""
    aims: dict[str, list[int]] = field(default_factory=dict)
    """For each mechanism, the predictions that are aimed at it."""

    def questions(self, program_set: ProgramSet) -> list[Contract]:
        """Each program with each measure, in that order."""
        pairs = enumerate(product(program_set.programs, self.measures))
        return [Contract(id=n, program=program, **vars(measure)) for n, (program, measure) in pairs]

    @property
    def contracts(self) -> Contracts:
        """All that the agent is shown."""
        return Contracts(self.questions(self.seen), self.preparations)


def draw_contracts(starts: Starts, grammar: Grammar) -> ContractSet:
    """A function of the world alone: every choice comes from one of its salted streams."""
    seen, chosen = _informative_programs(starts, grammar)
    found = find_preparations(starts, grammar, first_id=len(seen.programs) * len(chosen))
    contract_set = ContractSet(
        seen,
        _held_out(starts.world, grammar, seen),
        [candidate.measure for candidate in chosen],
        [candidate.scale for candidate in chosen],
        [witnessed.contract for witnessed in found],
        [witnessed.witness for witnessed in found],
        [witnessed.first_start for witnessed in found],
    )
    if len(for_model(contract_set.contracts.to_json())) > _MAX_CONTRACT_BYTES:
        raise PhysimError(
            f"{starts.world.id}: contracts: they take over {_MAX_CONTRACT_BYTES:,} bytes to "
            "state, which harnesses would cut. Use fewer programs or steps."
        )
    return contract_set


def _informative_programs(starts: Starts, grammar: Grammar) -> tuple[ProgramSet, list[Candidate]]:
    """Programs whose outcomes differ enough to ask about, and the questions to ask."""
    world, keep = starts.world, max(question.window for question in grammar.questions)
    pilots = starts.of("pilot", grammar.pilot_starts)
    attempts = []
    for attempt in range(_ATTEMPTS):
        program_set = _draw(world, _slots(grammar), world.stream("programs", attempt))
        pilot = [starts.play(program, pilots, keep) for program in program_set.programs]
        attempts.append((program_set, choose_questions(world, grammar, np.stack(pilot))))
        if len(attempts[-1][1]) >= enough_questions(grammar):
            break
    program_set, chosen = max(attempts, key=lambda attempt: len(attempt[1]))
    if not chosen:
        raise PhysimError(
            f"{world.id}: contracts: no gauge differs more between programs than between starts, "
            "so there is nothing to ask. Use stronger dials or longer programs."
        )
    return program_set, chosen


def _held_out(world: World, grammar: Grammar, seen: ProgramSet) -> ProgramSet:
    rng = world.stream("held-out programs")
    driven = [r for r in _slots(grammar) if any(step.level is not None for step in r.steps)]
    # Whole rounds of the recipes keep the mix of strata close to that of the contracts.
    rounds = [_draw(world, driven, rng) for _ in range(grammar.held_out + 1)]
    drawn = [
        pair
        for program_set in rounds
        for pair in zip(program_set.programs, program_set.strata, strict=True)
    ]
    unseen = [pair for pair in drawn if pair[0] not in seen.programs][: grammar.held_out]
    if not unseen:
        raise PhysimError(
            f"{world.id}: contracts: the recipes always give the same programs, which leaves "
            "none to hold out. Give some step a range."
        )
    return ProgramSet([program for program, _ in unseen], [stratum for _, stratum in unseen])


def _slots(grammar: Grammar) -> list[Recipe]:
    return [recipe for recipe in grammar.programs for _ in range(recipe.copies)]


def _draw(world: World, recipes: list[Recipe], rng: np.random.Generator) -> ProgramSet:
    """One program from each recipe, shuffled so that the order tells nothing."""
    shuffled = [recipes[index] for index in rng.permutation(len(recipes))]
    dials = dial_roles(world)
    programs = [draw_program(recipe, dials, rng) for recipe in shuffled]
    return ProgramSet(programs, [recipe.stratum for recipe in shuffled])
