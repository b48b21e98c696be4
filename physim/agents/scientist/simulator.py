"""Runs fitted equations forward. It needs NumPy alone, since its source is submitted as code."""

from typing import Any

import numpy as np

STEP = 2
"""Ticks in one step of the equations."""


def logistic(value: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(0.5 * value)


def softplus(value: Any) -> Any:
    return np.maximum(value, 0) + np.log1p(np.exp(-np.minimum(abs(value), 20)))


def gaussian(value: Any) -> Any:
    return np.exp(-np.minimum(value * value, 20))


class Simulator:
    """States and dials have their entries along the first axis, and any copies along the second."""

    def __init__(self, source: str, numbers: dict[str, Any]) -> None:
        self.source, self.numbers = source, numbers
        scope: dict[str, Any] = {"logistic": logistic, "softplus": softplus, "gaussian": gaussian}
        exec(source, scope)
        self.rates = scope["rates"]
        arrays: Any = {name: np.array(value, np.float32) for name, value in numbers.items()}
        self.weights, self.starts = arrays["weights"], arrays["starts"]
        self.noise, self.low, self.high = arrays["noise"], arrays["low"], arrays["high"]
        self.readout, self.misfit = arrays["readout"], arrays["misfit"]
        self.gauge_noise = arrays["gauge_noise"]
        self.unmixing, self.offsets = arrays["unmixing"], arrays["offsets"]

    def draw_weights(self, copies: int, rng: np.random.Generator) -> Any:
        return self.weights[rng.integers(len(self.weights), size=copies)].T.copy()

    def starts_like(self, readings: Any, copies: int, rng: np.random.Generator) -> Any:
        """States that show these readings, with the hidden variables of the most similar starts."""
        seen = np.asarray(readings) @ self.unmixing + self.offsets
        nearest = np.argsort(((self.starts[:, : len(seen)] - seen) ** 2).sum(axis=1))[:3]
        states = self.starts[rng.choice(nearest, copies)]
        states[:, : len(seen)] = seen
        return states.T.copy()

    def advance(
        self, states: Any, dials: Any, weights: Any, rng: np.random.Generator, noise: float = 1.0
    ) -> Any:
        after = np.empty_like(states)
        for at, rate in enumerate(self.rates(states, dials, weights)):
            after[at] = rate
        after = (states + STEP * after).T
        if noise:
            after += noise * self.noise * rng.standard_normal(states.shape, np.float32).T
        return np.minimum(np.maximum(after, self.low), self.high).T

    def read(self, states: Any, dials: Any, gauges: Any = slice(None)) -> Any:
        """Readings without noise, with the gauges along the last axis."""
        sensed, readout = len(self.offsets), self.readout[:, gauges]
        return (
            readout[0]
            + states[:sensed].T @ readout[1 : 1 + sensed]
            + dials.T @ readout[1 + sensed :]
        )


class Replay:
    """One run of a theory, a tick at a time."""

    def __init__(
        self, simulator: Simulator, noise: float, history: Any, rng: np.random.Generator
    ) -> None:
        self.simulator, self.noise, self.rng = simulator, noise, rng
        self.state = simulator.starts_like(np.mean(history[-STEP:], axis=0), 1, rng)[:, 0]
        self.weights = simulator.draw_weights(1, rng)[:, 0].tolist()
        self.bias = simulator.misfit * rng.normal(size=len(simulator.misfit))
        self.pending: list[Any] = []

    def tick(self, dials: Any) -> Any:
        simulator, dials = self.simulator, np.array(dials)
        self.pending.append(dials)
        if len(self.pending) == STEP:
            mean, self.pending = sum(self.pending) / STEP, []
            self.state = simulator.advance(self.state, mean, self.weights, self.rng, self.noise)
        noise = simulator.gauge_noise * self.rng.normal(size=len(self.bias))
        return simulator.read(self.state, dials) + self.bias + noise
