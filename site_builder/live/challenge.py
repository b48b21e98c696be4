"""A blind challenge: a world, its starts, and a few real contracts with their truth."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from physim.engine.world import MAX_TICKS
from physim.evaluator.contracts.sampling import ContractSet, draw_contracts
from physim.evaluator.starts import Readings, Starts
from physim.interface.contracts import Contract
from physim.interface.program import parse_program
from physim.interface.tools import RESET_COST
from physim.laws import law_of
from physim.presets import Preset, draw_world
from site_builder.live.scene import export_live_world
from site_builder.media import Media
from site_builder.scenes.wiring import describe_wiring

QUESTIONS = 3
STARTS = 4
# Easiest first, for someone who reads traces by eye.
STATS = ("mean", "count", "sd", "first_crossing")


def set_challenge(media: Media, preset: Preset) -> dict[str, Any]:
    # Not the seed of the world's own page, which shows the wiring.
    world = draw_world(preset, seed=preset.showcase_seed + 1)
    starts, grammar = Starts(world, threads=1), preset.contracts
    # Preparations have random streams of their own, so leaving them out changes no prediction.
    contract_set = draw_contracts(starts, grammar.model_copy(update={"preparations": ()}))
    truth_starts = starts.of("truth", grammar.truth_starts)
    chosen, questions = choose(contract_set, world.dials), []
    for question in chosen:
        readings = starts.play(question.contract.program, truth_starts, question.ticks)
        questions.append(_describe(question, readings))
    explored = [start.state for start in starts.of("explore", STARTS)]
    live = export_live_world(media, preset, world, explored)
    first_live = [gauge.dead for gauge in world.wiring.gauges].index(False)
    task = {"budget": preset.budget, "resetCost": RESET_COST, "questions": questions}
    return {
        # The story's own choices would point to a dial and a gauge that matter.
        "live": {**live, "gauge": first_live, "pulse": {**live["pulse"], "dial": 0, "level": 1}},
        "wiring": describe_wiring(media, world),
        "src": media.data("questions.json", task),
        "questions": len(questions),
        "longest": max(question.ticks for question in chosen),
        "issued": len(contract_set.questions(contract_set.seen)),
        "draws": grammar.truth_starts,
        "starts": STARTS,
        "reset_cost": RESET_COST,
        "law": law_of(preset).statement,
    }


@dataclass(frozen=True)
class Question:
    contract: Contract
    stratum: str
    scale: float
    ticks: int


def choose(contract_set: ContractSet, dials: int) -> list[Question]:
    """Short programs that move a dial, each with its own measure. The last one tests the law."""
    contracts, width = contract_set.questions(contract_set.seen), len(contract_set.measures)
    programs = [parse_program(program, dials, MAX_TICKS) for program in contract_set.seen.programs]
    measures = sorted(range(width), key=lambda at: STATS.index(contract_set.measures[at].stat))
    free = [at for at, program in enumerate(programs) if program.expand().any()]
    strata = contract_set.seen.strata
    chosen: list[Question] = []
    while free and len(chosen) < QUESTIONS:
        taken = [question.stratum for question in chosen]
        is_last = len(chosen) == QUESTIONS - 1
        at = min(
            free,
            key=lambda at: (
                (strata[at] == "law") != is_last,
                strata[at] in taken,
                programs[at].ticks,
            ),
        )
        free.remove(at)
        measure = measures[len(chosen) % width]
        contract = contracts[at * width + measure]
        chosen.append(
            Question(contract, strata[at], contract_set.scales[measure], programs[at].ticks)
        )
    return chosen


def _describe(question: Question, readings: Readings) -> dict[str, Any]:
    contract = question.contract
    return {
        "contract": contract.to_json(),
        "truth": contract.measure(readings),
        "scale": question.scale,
        "axis": _axis(contract, readings),
    }


def _axis(contract: Contract, readings: Readings) -> tuple[float, float]:
    """The range on offer. It comes from all gauges, so that it does not point to the answer."""
    low, high = contract.range
    if contract.stat == "first_crossing":
        return low, high
    if contract.stat == "count":
        return low, min(high, 10 * math.ceil((contract.measure(readings).max() + 3) / 10))
    reach = float(np.abs(readings).max()) * (1 if contract.stat == "mean" else 0.5)
    reach = math.ceil(2 * max(reach, np.abs(contract.measure(readings)).max())) / 2
    return max(low, -reach), min(high, reach)
