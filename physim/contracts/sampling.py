"""Contracts that are drawn from a preset's recipes."""

import json

import numpy as np

from physim.contracts.contract_set import ContractSet, ask
from physim.contracts.pilot import Pilot
from physim.contracts.preparations import find_preparations
from physim.contracts.questions import choose_questions, enough_questions
from physim.contracts.roles import dial_roles
from physim.engine.ensemble import Starts
from physim.engine.world import World
from physim.errors import PhysimError
from physim.interface.compact import contract_pages
from physim.interface.grammar import Grammar
from physim.interface.limits import MAX_REPLY_BYTES
from physim.interface.recipes import Recipe, draw_program
from physim.schema.instance import FixedProgram, FixedQuestion

_ATTEMPTS = 4
# The reply to `status` holds the limits as well as the contracts.
_MAX_PAGE_BYTES = MAX_REPLY_BYTES - 1_500


def draw_contracts(starts: Starts, grammar: Grammar) -> ContractSet:
    """A function of the world alone: every choice comes from one of its salted streams."""
    programs, pilot = _informative_programs(starts, grammar)
    questions = [FixedQuestion(**vars(measure)) for measure in pilot.measures]
    predictions = ask(programs, questions, pilot.scales)
    goals = find_preparations(starts, grammar, first_id=len(predictions))
    held_out = ask(_held_out(starts.world, grammar, programs), questions, pilot.scales)
    contract_set = ContractSet(predictions, held_out, goals)
    pages = contract_pages(contract_set.contracts.to_json())
    if max(len(json.dumps(page, separators=(",", ":"))) for page in pages) > _MAX_PAGE_BYTES:
        raise PhysimError(
            f"{starts.world.id}: contracts: one program takes over {_MAX_PAGE_BYTES:,} bytes to "
            "state, which harnesses would cut. Use fewer dials or steps."
        )
    return contract_set


def _informative_programs(starts: Starts, grammar: Grammar) -> tuple[list[FixedProgram], Pilot]:
    """Programs whose outcomes differ enough to ask about, and the questions to ask."""
    world, keep = starts.world, max(question.window for question in grammar.questions)
    pilots = starts.of("pilot", grammar.pilot_starts)
    attempts = []
    for attempt in range(_ATTEMPTS):
        programs = _draw(world, _slots(grammar), world.stream("programs", attempt))
        tails = pilots.tails([program.segments for program in programs], keep)
        attempts.append((programs, choose_questions(world, grammar, tails)))
        if len(attempts[-1][1].measures) >= enough_questions(grammar):
            break
    programs, pilot = max(attempts, key=lambda attempt: len(attempt[1].measures))
    if not pilot.measures:
        raise PhysimError(
            f"{world.id}: contracts: no gauge differs more between programs than between starts, "
            "so there is nothing to ask. Use stronger dials or longer programs."
        )
    return programs, pilot


def _held_out(world: World, grammar: Grammar, seen: list[FixedProgram]) -> list[FixedProgram]:
    rng = world.stream("held-out programs")
    driven = [r for r in _slots(grammar) if any(step.level is not None for step in r.steps)]
    # Whole rounds of the recipes keep the mix of strata close to that of the contracts.
    drawn = [program for _ in range(grammar.held_out + 1) for program in _draw(world, driven, rng)]
    shown = [program.segments for program in seen]
    unseen = [program for program in drawn if program.segments not in shown][: grammar.held_out]
    if not unseen:
        raise PhysimError(
            f"{world.id}: contracts: the recipes always give the same programs, which leaves "
            "none to hold out. Give some step a range."
        )
    return unseen


def _slots(grammar: Grammar) -> list[Recipe]:
    return [recipe for recipe in grammar.programs for _ in range(recipe.copies)]


def _draw(world: World, recipes: list[Recipe], rng: np.random.Generator) -> list[FixedProgram]:
    """One program from each recipe, shuffled so that the order tells nothing."""
    shuffled = [recipes[index] for index in rng.permutation(len(recipes))]
    dials = dial_roles(world)
    return [FixedProgram(stratum=r.stratum, segments=draw_program(r, dials, rng)) for r in shuffled]
