"""Picks, from an episode's contracts, a few that a person can answer and that test a mechanism."""

import math
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np

from physim.engine.geometry import Floats
from physim.engine.world import MAX_TICKS
from physim.evaluator.starts import Readings, Starts
from physim.evaluator.truth import TruthCache
from physim.interface.contracts import Contract
from physim.interface.program import parse_program
from site_builder.live.constants import Mechanism

LEAST_QUESTIONS = 3
PILOT_STARTS, CONTROL_STARTS = 4, 16
# Distances are in units of a contract's scale. One of `CLEAR` is as plain as any larger one.
LEAST_EFFECT, CLEAR = 0.5, 2


@dataclass(frozen=True)
class Question:
    contract: Contract
    scale: float
    ticks: int
    mechanism: str | None
    control: Starts | None


def choose_questions(truth: TruthCache, mechanisms: list[Mechanism]) -> list[Question]:
    """One on each mechanism in turn, each about another program. The truth has no part in it."""
    world, contract_set = truth.world, truth.contract_set()
    programs, measures = contract_set.seen.programs, contract_set.measures
    contracts, scales = contract_set.questions(contract_set.seen), np.array(contract_set.scales)
    parsed = [parse_program(program, world.dials, MAX_TICKS) for program in programs]
    pilot = truth.draws("pilot", truth.grammar.pilot_starts) / scales[:, None]
    ease = _ease(pilot) - np.array([[program.ticks] for program in parsed]) / truth.grammar.longest
    ease[[not program.expand().any() for program in parsed]] = -np.inf
    controls = {each.name: Starts(world.altered(**each.changes), 1) for each in mechanisms}
    effects: dict[str | None, Floats] = {None: np.zeros_like(ease)} if not controls else {}
    for key, starts in controls.items():
        without = starts.draws(programs, measures, "control", PILOT_STARTS) / scales[:, None]
        effects[key] = np.abs(np.median(without, axis=-1) - np.median(pilot, axis=-1))
    chosen = []
    for name in islice(cycle(effects), max(LEAST_QUESTIONS, len(effects))):
        is_tested = effects[name] >= LEAST_EFFECT
        merit = ease + np.minimum(effects[name], CLEAR) + CLEAR * is_tested
        program, measure = divmod(int(merit.argmax()), len(measures))
        if merit[program, measure] == -np.inf:
            break
        # Later questions should not be this one again, with the same answer.
        is_alike = np.abs(pilot.mean(axis=-1) - pilot[program].mean(axis=-1)) < 1
        ease -= CLEAR * is_alike + 0.5 * (np.arange(len(measures)) == measure)
        ease[program] = -np.inf
        tested = name if is_tested[program, measure] else None
        contract, ticks = contracts[program * len(measures) + measure], parsed[program].ticks
        chosen.append(
            Question(contract, scales[measure], ticks, tested, controls.get(tested or ""))
        )
    return chosen


def describe_question(truth: TruthCache, question: Question) -> dict[str, Any]:
    contract, control = question.contract, question.control
    starts = truth.starts.of("truth", truth.grammar.truth_starts)
    readings = truth.starts.play(contract.program, starts, question.ticks)
    without = None
    if control:
        without = control.draws([contract.program], [contract], "control", CONTROL_STARTS)[0, 0]
    return {
        "contract": contract.to_json(),
        "truth": contract.measure(readings),
        "scale": question.scale,
        "axis": _axis(contract, readings),
        "mechanism": question.mechanism,
        "without": without,
    }


def _ease(pilot: Floats) -> Floats:
    """High where a single experiment tells the answer, and the program matters to it."""
    scatter = pilot.std(axis=-1)
    departure = np.abs(pilot.mean(axis=-1) - np.median(pilot, axis=(0, 2)))
    return np.asarray(np.minimum(departure, CLEAR) / 2 - 4 * scatter)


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
