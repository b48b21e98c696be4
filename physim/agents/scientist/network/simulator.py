"""Runs fitted networks forward. It needs NumPy alone, since its source is submitted as code.

Each variable has a unit of two states: itself, and one that is hidden. A state rises toward its
top and falls toward its bottom, each at a rate that a logistic gate sets. Gates see the unit's
states and its two inputs. An input is a saturating sum of dials, and of other variables after
delays.
"""

from typing import Any

import numpy as np

BLOCK = 6
"""Ticks in one step."""
STATES, INPUTS = 2, 2
DELAYS = np.array([10, 40, 100])
"""In ticks. Each is the mean delay of two equal stages of smoothing."""
KEPT = np.exp(-2 * BLOCK / DELAYS)


def logistic(value: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(0.5 * value)


class Networks:
    """An ensemble. Its numbers have networks on the first axis, and variables on the second."""

    def __init__(self, numbers: dict[str, Any]) -> None:
        self.numbers = {name: np.asarray(value, np.float32) for name, value in numbers.items()}

    def begin(self, first: Any) -> tuple[Any, Any]:
        """From networks by runs by variables. Returns the states, and the stages of the delays."""
        hidden = np.repeat(self.numbers["starts"][:, None], first.shape[1], axis=1)
        stages = np.multiply.outer(first - self.numbers["rest"], np.ones(len(DELAYS), np.float32))
        return np.concatenate([first[..., None], hidden], axis=-1), np.array([stages, stages])

    def advance(self, states: Any, stages: Any, dials: Any) -> tuple[Any, Any, Any]:
        """`dials` is runs by dials. Also returns the variables' means over the step."""
        own, shape = self.numbers, states.shape[:3]
        sums = dials @ own["from_dials"] + stages[1].reshape(*shape[:2], -1) @ own["from_delays"]
        seen = [states, np.tanh(sums).reshape(*shape, INPUTS), np.ones((*shape, 1), np.float32)]
        gates = np.concatenate(seen, axis=-1).swapaxes(1, 2) @ own["gates"]
        rates = (logistic(gates).swapaxes(1, 2) * own["fastest"][:, None]).reshape(*shape, -1, 2)
        after = states + (rates * (own["ends"][:, None] - states[..., None])).sum(axis=-1)
        means = (states[..., 0] + after[..., 0]) / 2
        first = KEPT * stages[0] + (1 - KEPT) * (means - own["rest"])[..., None]
        return after, np.array([first, KEPT * stages[1] + (1 - KEPT) * first], np.float32), means

    def play(self, first: Any, dials: Any) -> Any:
        """From runs by steps by dials, to networks by runs by steps by variables."""
        (states, stages), path = self.begin(first), []
        for setting in dials.swapaxes(0, 1).astype(np.float32):
            states, stages, means = self.advance(states, stages, setting)
            path.append(means)
        return np.stack(path, axis=2)


class Replay:
    """One run of a theory, a tick at a time."""

    def __init__(self, network: Networks, history: Any, rng: np.random.Generator) -> None:
        self.network, self.rng, own = network, rng, network.numbers
        self.means = np.mean(history[-BLOCK:], axis=0) @ own["unmixing"] + own["offsets"]
        self.state = network.begin(self.means[None, None])
        self.pending: list[Any] = []

    def tick(self, dials: Any) -> Any:
        own = self.network.numbers
        self.pending.append(dials)
        if len(self.pending) == BLOCK:
            setting, self.pending = np.mean(self.pending, axis=0)[None], []
            states, stages, means = self.network.advance(*self.state, setting)
            self.state, self.means = (states, stages), means[0, 0]
        noise = own["gauge_noise"] * self.rng.normal(size=len(own["gauge_noise"]))
        return np.append(self.means, 1) @ own["readout"][0] + noise
