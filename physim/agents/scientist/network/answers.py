"""From an ensemble of networks to forecasts, policies and a theory."""

import inspect
import json
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from physim.agents.scientist.forecasting import measure_of, padded_programs
from physim.agents.scientist.network import simulator
from physim.agents.scientist.network.simulator import BLOCK
from physim.agents.scientist.network.structure import Model
from physim.arrays import Floats
from physim.interface.contracts import Contract, Measure, Preparation
from physim.interface.lenient import MAX_CODE_CHARACTERS

_LEVELS = (np.arange(50) + 0.5) / 50
_STRIDE, _REPLAYS, _ERRORS_EACH = 18, 12, 8
# The networks were fitted to the experiments, so their errors there are too small.
_OPTIMISM = 1.3
_THEORY_NETWORKS, _LEAST_PROBE = 8, 30

_THEORY = """
import json

NETWORKS, SHARED = json.loads({numbers!r})
rng = np.random.default_rng()

def init(history):
    return Replay(Networks(NETWORKS[rng.integers(len(NETWORKS))] | SHARED), history, rng)

def step(state, dials):
    return state, state.tick(dials)
"""
_POLICY = """\
def policy(t, y, mem):
    mem["level"] = 0.7 * mem.get("level", y[{channel}]) + 0.3 * y[{channel}]
    push = max(-1.0, min(1.0, ({aim} - mem["level"]) / {reach}))
    return [push * sign for sign in {signs}]
"""


class Forecaster:
    """Each network's answer, plus errors that the ensemble made where it answered alike."""

    def __init__(self, model: Model, readings: Floats, rng: np.random.Generator) -> None:
        self.model, self.readings, self.rng = model, readings, rng
        self._checks: dict[Measure, tuple[Floats, Floats]] = {}

    def forecasts(self, contracts: list[Contract]) -> list[Floats]:
        """Equally likely samples for each contract."""
        programs, places = padded_programs(contracts, self.model.dials, BLOCK)
        paths, answers = self.model.play(programs, self.rng), []
        for contract, (at, ticks) in zip(contracts, places, strict=True):
            series = self._series(paths[:, at], contract.channel)[:, :ticks]
            answers.append(self._spread(contract, replace(contract, channel=0).measure(series)))
        return answers

    def _series(self, paths: Floats, gauge: int) -> Floats:
        """The one gauge's readings at every tick, with their noise."""
        series = self.model.readings(paths, gauge).repeat(BLOCK, axis=-1)[..., None]
        noise = self.model.networks.numbers["gauge_noise"][gauge]
        return np.asarray(series + noise * self.rng.standard_normal(series.shape, np.float32))

    def _spread(self, contract: Contract, values: Floats) -> Floats:
        predicted, found = self._check(contract)
        nearest = np.argsort(np.abs(predicted - values[:, None]), axis=1)
        picks = self.rng.integers(-(-len(found) // 5), size=(len(values), _ERRORS_EACH))
        errors = (found - predicted)[np.take_along_axis(nearest, picks, axis=1)]
        return np.quantile(values[:, None] + _OPTIMISM * errors, _LEVELS)

    def _check(self, asked: Measure) -> tuple[Floats, Floats]:
        """What the ensemble gives, and what was found, all along the experiments."""
        measure = measure_of(asked)
        if measure not in self._checks:
            window = min(measure.window, self.readings.shape[1])
            alone = replace(measure, channel=0, window=window)

            def along(series: Floats) -> Floats:
                windows = sliding_window_view(series, window, axis=-1)[..., ::_STRIDE, :]
                return np.asarray(alone.measure(windows[..., None]))

            replayed = along(self._series(self.model.replays[:_REPLAYS], measure.channel)[..., 0])
            found = along(self.readings[..., measure.channel])
            self._checks[measure] = np.median(replayed, axis=0).ravel(), found.ravel()
        return self._checks[measure]


def policy_code(model: Model, goal: Preparation, rng: np.random.Generator) -> str:
    """Proportional control, through the dials whose effect on the goal's gauge lasts best.

    Behind a delay, a gauge goes on moving after a push has ended, so the gain is lower there.
    """
    singly, ticks = np.eye(model.dials), max(_LEAST_PROBE, BLOCK * int(0.3 * goal.ticks / BLOCK))
    pushes = np.r_[singly, -singly][:, None].repeat(ticks, axis=1)
    paths = model.play(np.concatenate([pushes, 0 * pushes], axis=1), rng)
    levels = model.readings(paths, goal.channel)
    up, down = np.split(np.median(levels - levels[..., :1], axis=0), 2)
    released, effects = (up - down)[:, [ticks // BLOCK, -1]].T / 2
    signs = np.sign(effects) * (np.abs(effects) >= np.abs(effects).max() / 2)
    overshoot = signs @ (effects - released)
    reach = max(2 * model.networks.numbers["gauge_noise"][goal.channel], 3 * overshoot)
    aim = np.mean(goal.band)
    return _POLICY.format(channel=goal.channel, aim=aim, reach=reach, signs=signs.tolist())


def theory_code(model: Model) -> str | None:
    """With as many networks as fit. None if one does not."""
    numbers = {name: value.astype(float).round(3) for name, value in model.networks.numbers.items()}
    own = {name: value for name, value in numbers.items() if value.ndim > 2}
    shared = {name: value.tolist() for name, value in numbers.items() if name not in own}
    for count in range(_THEORY_NETWORKS, 0, -1):
        networks = [{name: own[name][[at]].tolist() for name in own} for at in range(count)]
        text = json.dumps([networks, shared], separators=(",", ":"))
        code = inspect.getsource(simulator) + _THEORY.format(numbers=text)
        if len(code) <= MAX_CODE_CHARACTERS:
            return code
    return None
