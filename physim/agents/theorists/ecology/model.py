"""A resource, its grazers and their greed, in the neighbourhood of each gauge."""

from typing import Any

import numpy as np

BLOCK = 20  # Ticks per step of the model. Populations are slow.
MEMORY = 15  # Blocks over which a start's own deviations fade into new ones.


def grow(rates: Any, state: Any, food: Any) -> Any:
    """The next resource, grazers and greed. Greed is a trait's mean, or a variant's share."""
    regrowth, reach, appetite, extra, birth, need, crowding, selection, break_even = rates
    resource, grazers, greed = state
    supply = regrowth * np.maximum(1 + reach * food, 0.01)
    demand = appetite * grazers * (1 + extra * greed)
    resource = (resource + supply) / (1 + supply + demand)
    grazers = grazers * np.exp(birth * (resource - need) - crowding * grazers)
    odds = np.exp(selection * (resource - break_even))
    return resource, grazers, greed * odds / (1 - greed + greed * odds)


def begin(laws: Any, copies: int, rng: np.random.Generator) -> dict[str, Any]:
    shape = copies, len(laws["noise"])
    modes = [np.full(shape, level) for level in laws["start"]]
    return {"modes": modes, "deviation": rng.normal(size=shape), "tick": 0, "food": 0.0}


def advance(laws: Any, state: dict[str, Any], dials: Any, rng: np.random.Generator) -> Any:
    state["food"] += dials @ laws["wiring"] / BLOCK
    if state["tick"] % BLOCK == 0:
        climate = np.interp(state["tick"], laws["seasons"], laws["climate"])
        if state["tick"]:
            state["modes"] = grow(laws["rates"], state["modes"], state["food"] + climate)
        fresh = np.sqrt(2 / MEMORY) * rng.normal(size=state["deviation"].shape)
        state["deviation"] += fresh - state["deviation"] / MEMORY
        seen = sum(w * mode for w, mode in zip(laws["readout"], [*state["modes"], 1], strict=True))
        state["reading"], state["food"] = seen + laws["scatter"] * state["deviation"], 0.0
    state["tick"] += 1
    return state["reading"] + laws["noise"] * rng.normal(size=state["deviation"].shape)
