"""From a fitted model to all three kinds of answer."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np

from physim.agents.lookup import playback_policy
from physim.agents.survey import expanded
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.contracts import Contract, Preparation
from physim.interface.grouping import group_by

_SAMPLES = 64
_TRIALS = 8

_THEORY = """
import json

LAWS = {{name: np.array(value) for name, value in json.loads({laws!r}).items()}}
rng = np.random.default_rng()

def init(history):
    return begin(LAWS, 1, rng)

def step(state, dials):
    return state, advance(LAWS, state, np.array([dials]), rng)[0]
"""


@dataclass(frozen=True)
class Theory:
    """A model and its fitted numbers.

    `model` imports NumPy alone, since its source is what gets submitted. It defines
    `begin(laws, copies, rng)`, which draws a state, and `advance(laws, state, dials, rng)`, which
    moves that state on by a tick, in place, and returns copies by gauges.
    """

    model: ModuleType
    laws: Mapping[str, Any]

    def simulate(self, dials: Floats, channels: list[int], rng: np.random.Generator) -> Floats:
        """From copies by ticks by dials, to copies by ticks by the chosen gauges."""
        state = self.model.begin(self.laws, len(dials), rng)
        rows = dials.swapaxes(0, 1)
        return np.stack(
            [self.model.advance(self.laws, state, u, rng)[:, channels] for u in rows], 1
        )

    def code(self) -> str:
        laws = {name: np.round(value, 6).tolist() for name, value in self.laws.items()}
        return inspect.getsource(self.model) + _THEORY.format(laws=json.dumps(laws))


def gauge_noise(gauges: Floats) -> Floats:
    """Each gauge's noise, from the typical step between ticks in experiments by ticks by gauges."""
    return np.asarray(np.median(np.abs(np.diff(gauges, axis=1)), axis=(0, 1)) / 0.954 + 1e-6)


def answer_all(
    lab: Client, theory: Theory, plans: Callable[[Preparation], Floats], rng: np.random.Generator
) -> None:
    """`plans` proposes ways to meet a goal, as plans by ticks by dials. The model picks one."""
    dials = lab.status().dials
    contracts = lab.ready(confirm=True)
    for group in group_by(contracts.predictions, lambda c: json.dumps(c.program)).values():
        lab.answer(_forecasts(theory, group, dials, rng))
    for goal in contracts.preparations:
        lab.answer_prep(goal.id, playback_policy(_best_plan(theory, goal, plans(goal), rng)))
    lab.submit_theory(theory.code())
    lab.finish()


def _forecasts(
    theory: Theory, group: list[Contract], dials: int, rng: np.random.Generator
) -> list[dict[str, Any]]:
    rows = expanded(group[0].program, dials)
    copies = np.broadcast_to(rows, (_SAMPLES, *rows.shape))
    readings = theory.simulate(copies, [contract.channel for contract in group], rng)
    return [
        {"id": contract.id, "samples": replace(contract, channel=at).measure(readings).tolist()}
        for at, contract in enumerate(group)
    ]


def _best_plan(
    theory: Theory, goal: Preparation, plans: Floats, rng: np.random.Generator
) -> Floats:
    """The plan whose trials end nearest to the middle of the band."""
    released = np.pad(plans, ((0, 0), (0, goal.hold), (0, 0))).repeat(_TRIALS, axis=0)
    outcomes = replace(goal, channel=0).measure(theory.simulate(released, [goal.channel], rng))
    low, high = goal.band
    misses = np.abs(outcomes - (low + high) / 2) / (high - low)
    return np.asarray(plans[np.sqrt(misses).reshape(len(plans), _TRIALS).mean(axis=1).argmin()])
