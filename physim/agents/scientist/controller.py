"""Model-predictive control for a preparation. Like the simulator, its source is submitted as code.

A plan is a few segments, each a row: the tick at which it ends, then a level for each input. As
readings come in, an ensemble Kalman filter tracks the state, and the rest of the plan is revised.
"""

from typing import Any

import numpy as np

from physim.agents.scientist.simulator import STEP, Simulator

SEGMENTS = 4
_PARTICLES, _TRIALS, _VARIANTS = 40, 6, 72


class Planner:
    """`goal` is a preparation's JSON, and `wiring` the dials that make each input."""

    def __init__(
        self, simulator: Simulator, goal: dict[str, Any], wiring: Any, rng: np.random.Generator
    ) -> None:
        self.simulator, self.goal, self.rng = simulator, goal, rng
        self.wiring = np.array(wiring, np.float32)

    def random_plans(self, count: int) -> Any:
        rng, shape = self.rng, (count, SEGMENTS, len(self.wiring))
        levels = rng.uniform(-1.8, 1.8, shape).clip(-1, 1) * (rng.random(shape) < 0.7)
        levels *= rng.random((count, SEGMENTS, 1)) < 0.75
        ends = np.sort(rng.uniform(0, 1.25, (count, SEGMENTS, 1)), axis=1).clip(0, 1)
        return np.concatenate([ends * self.goal["ticks"], levels], axis=-1)

    def varied(self, plans: Any) -> Any:
        """Each plan with some times shifted, some levels nudged, or a segment drawn afresh."""
        rng, plans, count = self.rng, plans.copy(), len(plans)
        size = self.goal["ticks"] * np.exp(rng.uniform(-4.5, -1.2, (count, 1)))
        first = rng.integers(SEGMENTS, size=(count, 1))
        last = np.where(rng.random((count, 1)) < 0.5, first, SEGMENTS)
        is_moved = (np.arange(SEGMENTS) >= first) & (np.arange(SEGMENTS) <= last)
        plans[..., 0] += size * rng.normal(size=(count, 1)) * is_moved
        plans[..., 0] = np.sort(plans[..., 0], axis=1).clip(0, self.goal["ticks"])
        levels, choice = plans[..., 1:], rng.random((count, SEGMENTS, 1))
        levels += (choice < 0.2) * rng.normal(0, 0.25, levels.shape)
        levels[:] = np.where(choice > 0.92, self.random_plans(count)[..., 1:], levels.clip(-1, 1))
        return plans

    def dials(self, plans: Any, tick: float) -> Any:
        """Dials by plans. They rest once the last segment has ended."""
        segment = (plans[:, :, 0] <= tick).sum(axis=1)
        levels = plans[np.arange(len(plans)), np.minimum(segment, SEGMENTS - 1), 1:]
        return self.wiring.T @ (levels.T * (segment < SEGMENTS)).astype(np.float32)

    def losses(self, plans: Any, states: Any, now: int) -> Any:
        """For each plan and its own state: near 0 well inside the band, and over 1 outside it."""
        simulator, goal, rng = self.simulator, self.goal, self.rng
        weights, end, tail = (
            simulator.draw_weights(len(plans), rng),
            goal["ticks"] + goal["hold"],
            [],
        )
        for tick in range(now, end, STEP):
            if tick == now or tick < goal["ticks"] + STEP:
                dials = self.dials(plans, tick + STEP / 2)
            states = simulator.advance(states, dials, weights, rng)
            if tick + STEP > end - goal["window"]:
                tail += [simulator.read(states, dials, goal["channel"])] * STEP
        readings = np.array(tail[-goal["window"] :])
        readings += simulator.gauge_noise[goal["channel"]] * rng.normal(size=readings.shape)
        low, high = goal["band"]
        miss = np.abs(2 * self._statistic(readings) - low - high) / (high - low + 1e-9)
        return 0.5 + 0.5 * np.tanh(3 * (miss - 0.9)) + 0.1 * np.log1p(miss)

    def _statistic(self, readings: Any) -> Any:
        stat = self.goal["stat"]
        if stat in ("mean", "sd"):
            return readings.mean(axis=0) if stat == "mean" else readings.std(axis=0)
        rises = np.diff(1 * (readings >= self.goal["threshold"]), axis=0) > 0
        first = np.where(rises.any(axis=0), rises.argmax(axis=0) + 1, len(readings))
        return rises.sum(axis=0) if stat == "count" else first


class Controller:
    """`plans` are good ones for various starts. At most `revisions` choices are made among them."""

    def __init__(self, planner: Planner, plans: Any, revisions: int) -> None:
        self.planner, self.plans, self.revisions = planner, np.array(plans), revisions
        self.pause = planner.goal["ticks"] / revisions
        self.ranked, self.revised = self.plans, -np.inf

    def act(self, tick: int, readings: Any) -> Any:
        planner, simulator = self.planner, self.planner.simulator
        if tick == 0:
            self.states = simulator.starts_like(readings, _PARTICLES, planner.rng)
            self.weights = simulator.draw_weights(_PARTICLES, planner.rng)
        elif tick % STEP == 0:
            self._track(np.array(readings))
        if tick % STEP == 0:
            ends, waited = self.ranked[0, :, 0], tick - self.revised
            is_switching = ((ends > tick) & (ends <= tick + 4 * STEP)).any()
            if self.revisions and waited > (0.5 if is_switching else 1.2) * self.pause:
                self._revise(tick)
            self.setting = planner.dials(self.ranked[:1], tick + STEP / 2)[:, 0]
        return self.setting.clip(-1, 1).tolist()

    def _track(self, readings: Any) -> None:
        simulator, rng = self.planner.simulator, self.planner.rng
        states = simulator.advance(self.states, self.setting, self.weights, rng, noise=1.5)
        states += rng.normal(0, 0.002, states.shape)
        sensed, mixing = len(simulator.offsets), simulator.unmixing.T * simulator.gauge_noise
        seen = (readings @ simulator.unmixing + simulator.offsets)[:, None]
        seen = seen + mixing @ rng.normal(size=(len(readings), _PARTICLES))
        spread = np.atleast_2d(np.cov(states))[:, :sensed]
        pull = np.linalg.solve(spread[:sensed] + mixing @ mixing.T, seen - states[:sensed])
        self.states = (states + spread @ pull).T.clip(simulator.low, simulator.high).T.astype("f")

    def _revise(self, tick: int) -> None:
        planner, best = self.planner, self.ranked[:4]
        variants = planner.varied(best[planner.rng.integers(len(best), size=_VARIANTS) // 2])
        plans = np.concatenate([best[:1], best, variants, self.plans])
        states = np.tile(self.states[:, :_TRIALS], len(plans))
        losses = planner.losses(plans.repeat(_TRIALS, axis=0), states, tick)
        losses = losses.reshape(len(plans), _TRIALS).mean(axis=1)
        losses[0] -= 0.02  # A change of plan must be worth more than the luck of a few trials.
        self.ranked, self.revised = plans[np.argsort(losses)], tick
        self.revisions -= 1
