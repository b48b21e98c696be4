"""Objects that bear a famine up to a dose, and past it die for good."""

from typing import Any

import numpy as np

FADING = 0.07
"""The share of a dead object's mass that goes each tick."""
STRIDE = 10
"""Ticks between the entries of a gauge's course."""


def begin(laws: Any, copies: int, rng: np.random.Generator) -> dict[str, Any]:
    shape, gauges = (copies, len(laws["speed"])), len(laws["noise"])
    return {
        "tick": 0,
        "strain": np.zeros(shape),
        "mass": np.ones(shape),
        "alive": np.ones(shape, bool),
        "limit": 1 + laws["limit_sd"] * rng.normal(size=shape),
        "place": laws["origin"] + laws["jitter"] * rng.normal(size=(copies, gauges)),
        "size": laws["scatter"] * rng.normal(size=(copies, gauges)),
    }


def advance(laws: Any, state: dict[str, Any], dials: Any, rng: np.random.Generator) -> Any:
    """A gauge follows its course, by the clock or by a stage's dial, until its object dies."""
    strain, mass = state["strain"], state["mass"]
    state["tick"] += 1
    famine = dials @ laws["wiring"] * np.exp(-((laws["escape"] * state["tick"]) ** 2))
    strain += laws["speed"] * (famine - strain)
    state["alive"] &= strain < state["limit"]
    mass += FADING * (state["alive"] - mass)
    state["place"] += dials @ laws["stages"] + laws["clocks"]
    courses = laws["courses"]
    at = np.minimum(np.maximum(state["place"], 0), courses.shape[1] - 1).astype(int)
    course = courses[np.arange(len(courses)), at]
    # Objects come in pairs: a host, then a tenant that cannot outlive it.
    left = mass.copy()
    left[:, 1::2] *= mass[:, ::2]
    lost = (1 - left) @ laws["shares"]
    seen = course + lost * (laws["floor"] - course) + (strain * left) @ laws["response"]
    return seen + (1 - lost) * state["size"] + laws["noise"] * rng.normal(size=seen.shape)
