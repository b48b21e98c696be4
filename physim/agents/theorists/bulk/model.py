"""A few bistable regions that tire, each reduced to two numbers."""

from typing import Any

import numpy as np


def begin(laws: Any, copies: int, rng: np.random.Generator) -> dict[str, Any]:
    """Each region starts as it did in some experiment. Each copy perturbs the laws a little."""
    shape = copies, len(laws["speed"])
    seen = rng.integers(len(laws["start_spins"]), size=shape), np.arange(shape[1])
    return {
        "spin": laws["start_spins"][seen],
        "fatigue": laws["start_fatigues"][seen],
        "bias": laws["bias"] + rng.normal(0, 0.003, shape),
        "reach": rng.normal(1, 0.03, shape),
        "offset": laws["offset"] + laws["misfit"] * rng.normal(size=(copies, len(laws["offset"]))),
    }


def advance(laws: Any, state: dict[str, Any], dials: Any, rng: np.random.Generator) -> Any:
    spin, fatigue = state["spin"], state["fatigue"]
    pull = spin @ laws["coupling"] + state["reach"] * (dials @ laws["wiring"])
    pull += state["bias"] - laws["fatigue_gain"] * fatigue + rng.normal(0, 0.004, spin.shape)
    fatigue += laws["fatigue_rate"] * (spin - fatigue)
    spin += laws["speed"] * (np.tanh(pull) - spin)
    seen = np.concatenate([spin, fatigue, dials], axis=1) @ laws["readout"]
    return seen + state["offset"] + laws["noise"] * rng.normal(size=seen.shape)
