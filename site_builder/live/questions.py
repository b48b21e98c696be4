"""Picks, from an episode's contracts, a few that a person can answer and that test a mechanism."""

import math
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np

from physim.arrays import Floats, Singles
from physim.contracts.contract_set import Prediction, by_measure, contracts_of
from physim.engine.ensemble import Starts
from physim.evaluator.scores.finding import cost_of
from physim.evaluator.truth import TruthCache
from physim.interface.contracts import Contract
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
    world, predictions = truth.world, truth.contract_set().predictions
    contracts, scales = contracts_of(predictions), np.array([[p.scale] for p in predictions])
    tables = [world.expand(contract.program) for contract in contracts]
    pilot = truth.draws("pilot", truth.grammar.pilot_starts) / scales
    ease = _ease(predictions, pilot) - np.array(list(map(len, tables))) / truth.grammar.longest
    ease[[not table.any() for table in tables]] = -np.inf
    controls = {each.name: Starts(world.altered(**each.changes)) for each in mechanisms}
    effects: dict[str | None, Floats] = {None: np.zeros_like(ease)} if not controls else {}
    for key, starts in controls.items():
        without = starts.of("control", PILOT_STARTS).draws(contracts) / scales
        effects[key] = np.abs(np.median(without, axis=-1) - np.median(pilot, axis=-1))
    chosen, means = [], pilot.mean(axis=-1)
    for name in islice(cycle(effects), max(LEAST_QUESTIONS, len(effects))):
        is_tested = effects[name] >= LEAST_EFFECT
        merit = ease + np.minimum(effects[name], CLEAR)
        # An easier question would leave the mechanism untested.
        if np.isfinite(merit[is_tested]).any():
            merit[~is_tested] = -np.inf
        best = predictions[id := int(merit.argmax())]
        if merit[id] == -np.inf:
            break
        # Later questions should not be this one again, with the same answer.
        answers = {
            p.measure: means[p.contract.id] for p in predictions if p.program == best.program
        }
        for at, other in enumerate(predictions):
            is_alike = abs(means[at] - answers.get(other.measure, np.inf)) < 1
            penalty = CLEAR * is_alike + 0.5 * (other.measure == best.measure)
            ease[at] -= np.inf if other.program == best.program else penalty
        tested = name if is_tested[id] else None
        control = controls.get(tested or "")
        chosen.append(Question(best.contract, best.scale, len(tables[id]), tested, control))
    return chosen


def describe_question(truth: TruthCache, question: Question) -> dict[str, Any]:
    contract, control = question.contract, question.control
    readings = truth.starts.of("truth", truth.grammar.truth_starts).play(contract.program)
    draws, without, cost = contract.measure(readings), None, None
    if control:
        without = control.of("control", CONTROL_STARTS).draws([contract])[0]
        cost = cost_of(without, draws, question.scale)
    return {
        "contract": contract.to_json(),
        "truth": draws,
        "scale": question.scale,
        "axis": _axis(contract, readings),
        "mechanism": question.mechanism,
        "without": without,
        "cost": cost,
    }


def _ease(predictions: list[Prediction], pilot: Floats) -> Floats:
    """High where a single experiment tells the answer, and the program matters to it."""
    scatter = pilot.std(axis=-1)
    pooled = by_measure(predictions, pilot)
    departure = np.abs(pilot.mean(axis=-1) - [np.median(pooled[p.measure]) for p in predictions])
    return np.asarray(np.minimum(departure, CLEAR) / 2 - 4 * scatter)


def _axis(contract: Contract, readings: Singles) -> tuple[float, float]:
    """The range on offer. It comes from all gauges, so that it does not point to the answer."""
    low, high = contract.range
    if contract.stat == "first_crossing":
        return low, high
    if contract.stat == "count":
        return low, min(high, 10 * math.ceil((contract.measure(readings).max() + 3) / 10))
    reach = float(np.abs(readings).max()) * (1 if contract.stat == "mean" else 0.5)
    reach = math.ceil(2 * max(reach, np.abs(contract.measure(readings)).max())) / 2
    return max(low, -reach), min(high, reach)
