"""Waves as a timetable between nodes: first the pacemaker, then the dials, then the gauges.

A source that ignites starts the wave after the last one that passed it. Waves with one number
merge where they meet, so each node is passed once, by whichever gets there first.
"""

from typing import Any

import numpy as np

BEAT_TICKS = 8  # The true width of the pacemaker's beat: given, not measured.
IN_FLIGHT = 5
GAP_WIDTH = 6
CONSTANTS = ("gain", "leak", "rate", "refractory", "relax", "supernormal", "boost", "best_gap")


def begin(laws: Any, copies: int, rng: np.random.Generator) -> dict[str, Any]:
    """Each copy takes one of the fits, and a phase of the pacemaker like that of some start."""
    fits = rng.integers(len(laws["travel"]), size=copies)
    constants = {name: laws[name][fits] for name in (*CONSTANTS, "travel", "latency")}
    constants["travel"] += rng.normal(0, laws["timing_sd"], constants["travel"].shape)
    constants["refractory"] += rng.normal(0, laws["timing_sd"], constants["refractory"].shape)
    phases = rng.choice(laws["phases"], copies) + rng.normal(0, 0.3, copies)
    return paced(constants, float(laws["period"]), phases)


def paced(constants: dict[str, Any], period: float, phases: Any) -> dict[str, Any]:
    """The state at tick 0, with the pacemaker's earlier waves on their way."""
    first = (phases + constants["latency"][:, 0])[:, None] + constants["travel"][:, 0]
    passed = np.floor(-first / period).astype(int)
    coming = passed[..., None] + 1 + np.arange(IN_FLIGHT)
    has_left = phases[:, None, None] + coming * period < 0
    return {
        **constants,
        "tick": 0,
        "period": period,
        "phases": phases,
        "passed": passed,
        "last": first + passed * period,
        "due": np.where(has_left, first[..., None] + coming * period, np.inf),
        "voltage": np.zeros(constants["gain"].shape),
        "recovery": np.zeros(constants["gain"].shape),
    }


def excite(state: dict[str, Any], push: Any, age: Any) -> Any:
    """Move each source's voltage on by a tick, and return it as it was. It ignites at 1."""
    voltage, recovery = state["voltage"], state["recovery"]
    block = np.exp(np.minimum((state["refractory"] - age) / state["relax"], 1.5))
    damping = 1 + state["leak"] + block * (block - state["supernormal"])
    grown = voltage + np.maximum(voltage, 0) ** 2 - recovery + state["gain"] * push
    state["voltage"] = np.minimum(grown / damping, 3)
    recovery += state["rate"] * (voltage - 0.5 * recovery)
    return voltage


def slowness(boost: Any, best_gap: Any, gap: Any) -> Any:
    """A wave runs faster at just the right gap behind the last one."""
    return 1 - boost * np.exp(-(((gap - best_gap) / GAP_WIDTH) ** 2))


def _launch(state: dict[str, Any], copy: Any, source: Any, moment: Any) -> None:
    passed, last, due = state["passed"], state["last"], state["due"]
    slots = np.minimum(passed[copy, source, None] - passed[copy], IN_FLIGHT - 1)
    nodes = copy[:, None], np.arange(due.shape[1])
    ahead = np.where(slots > 0, due[*nodes, np.maximum(slots - 1, 0)], last[copy])
    travel = state["travel"][copy, source]
    boost, best_gap = state["boost"][copy, :1], state["best_gap"][copy, :1]
    gaps = moment - last[copy, source, None], moment + travel - ahead
    slow = sum(slowness(boost, best_gap, gap) for gap in gaps) / 2
    arrivals = np.where(slots < 0, np.inf, moment + slow * travel)
    np.minimum.at(due, (*nodes, np.maximum(slots, 0)), arrivals)


def spread(state: dict[str, Any], pushes: Any) -> None:
    tick, passed, last, due = state["tick"], state["passed"], state["last"], state["due"]
    sources = state["gain"].shape[1]
    beat = (tick - state["phases"]) % state["period"] < BEAT_TICKS
    before = excite(state, np.concatenate([beat[:, None], pushes], 1), tick - last[:, :sources])
    voltage = state["voltage"]
    if voltage.max() > 1:
        copy, source = np.nonzero(voltage > 1)
        moment = tick + (1 - before[copy, source]) / (voltage - before)[copy, source]
        _launch(state, copy, source, moment[:, None])
        voltage[copy, source] = 0
    state["tick"] = tick + 1
    copy, node = np.nonzero(due[..., 0] <= tick + 1)
    if len(copy):
        queue = due[copy, node]
        last[copy, node] = queue[:, 0]
        passed[copy, node] += 1
        queue[:, :-1], queue[:, -1] = queue[:, 1:], np.inf
        due[copy, node] = queue
        if node.min() < sources:
            swept = copy[node < sources], node[node < sources]
            voltage[swept] = state["recovery"][swept] = 0


def advance(laws: Any, state: dict[str, Any], dials: Any, rng: np.random.Generator) -> Any:
    """A gauge shows its own pulse, by the time since a wave reached it."""
    spread(state, dials * laws["signs"])
    pulses = laws["pulses"]
    ages = state["tick"] - state["last"][:, -len(pulses) :]
    at = np.minimum(2 * ages, pulses.shape[1] - 1).astype(int)
    return pulses[np.arange(len(pulses)), at] + laws["noise"] * rng.normal(size=at.shape)
