"""Fits one region's switch to its unmixed signal."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.signal import lfilter

from physim.arrays import Floats

_PIECE = 50  # Ticks simulated from each measured state. Short pieces run side by side.


class Switch(NamedTuple):
    """Each entry is one number, or a column of them to try at once."""

    coupling: Any = 1.3
    speed: Any = 0.3
    bias: Any = 0.0
    fatigue_gain: Any = 0.2
    fatigue_rate: Any = 0.005
    start_fatigue: Any = 0.0
    # The signal is level + scale × spin + leak × fatigue.
    level: Any = 0.0
    scale: Any = 1.0
    leak: Any = 0.0


_LOW = Switch(0.5, 0.01, -1, -0.1, 0.001, -1, -1, 0.3, -0.5)
_HIGH = Switch(3, 1.0, 1, 2, 0.03, 1, 1, 3, 0.5)
_SIZE = len(Switch._fields)


class Region(NamedTuple):
    switch: Switch
    weights: Floats
    """On the inputs: the dials, then the other regions' spins."""


def fit_region(signal: Floats, inputs: Floats, guess: Floats) -> Region:
    """`inputs` is experiments by ticks by inputs. `guess` has a weight for each."""
    count = len(guess)

    def jacobian(numbers: Floats) -> Floats:
        errors = _errors(
            numbers + 1e-6 * np.eye(len(numbers) + 1, len(numbers), -1), signal, inputs
        )
        return np.asarray((errors[1:] - errors[0]).T / 1e-6)

    bounds = np.r_[_LOW, np.full(count, -3)], np.r_[_HIGH, np.full(count, 3)]
    fitted = least_squares(
        lambda numbers: _errors(numbers[None], signal, inputs)[0],
        np.r_[Switch(), guess],
        jacobian,
        bounds,
        x_scale=np.r_[Switch(1, 0.5, 0.3, 1, 0.01, 1, 1, 1, 1), np.full(count, 0.5)],
        loss="soft_l1",
        f_scale=0.1,
        max_nfev=30,
        ftol=2e-4,
    ).x
    return Region(Switch(*fitted[:_SIZE]), fitted[_SIZE:])


def start_fatigues(region: Region, signal: Floats, inputs: Floats) -> Floats:
    """For each experiment, the initial fatigue that best explains when the region flipped."""
    spin, fatigue = measured_states(region.switch, signal)
    tried = region.switch.start_fatigue + np.linspace(-0.08, 0.08, 33)[:, None]
    push = np.moveaxis(inputs @ region.weights, 1, 0)
    free = _follow(region.switch, spin[:, 0] + 0 * tried, tried, push, spin.T, nudge=0.002)
    costs = np.abs(free - spin.T[:, None]).sum(axis=0)
    # Where the start's fatigue never mattered, the cheapest is the usual one.
    costs += 10 * np.abs(tried - fatigue[0, 0])
    return np.asarray(tried[costs.argmin(axis=0), 0])


def measured_states(switch: Switch, signal: Floats) -> tuple[Floats, Floats]:
    """Spin and fatigue, from a signal of experiments by ticks."""
    plain, leak = (signal - switch.level) / switch.scale, switch.leak / switch.scale
    keep = 1 - switch.fatigue_rate * (1 + leak)
    initial = np.full((len(signal), 1), switch.start_fatigue)
    fatigue = lfilter([0, switch.fatigue_rate], [1, -keep], plain, zi=initial)[0]
    return plain - leak * fatigue, fatigue


def _follow(
    switch: Switch, spin: Floats, fatigue: Floats, push: Floats, measured: Floats, nudge: float
) -> Floats:
    """The model's spin at each tick, drawn gently toward the measured one to keep it in step."""
    path = [spin]
    for tick in range(1, len(push)):
        pull = switch.coupling * spin + switch.bias + push[tick] - switch.fatigue_gain * fatigue
        fatigue = fatigue + switch.fatigue_rate * (spin - fatigue)
        path.append(spin + switch.speed * (np.tanh(pull) - spin))
        spin = path[-1] + nudge * (measured[tick] - path[-1])
    return np.array(path)


def _errors(trials: Floats, signal: Floats, inputs: Floats) -> Floats:
    """Trials by errors, in the signal's units."""

    def pieces(values: Any) -> Floats:
        whole = np.asarray(values)[..., : signal.shape[1] // _PIECE * _PIECE]
        return np.moveaxis(whole.reshape(len(trials), -1, _PIECE), -1, 0).copy()

    switches = [Switch(*trial[:_SIZE]) for trial in trials]
    states = {switch: measured_states(switch, signal) for switch in set(switches)}
    spin, fatigue = (pieces([states[switch][part] for switch in switches]) for part in (0, 1))
    push = pieces(np.einsum("pi,eti->pet", trials[:, _SIZE:], inputs, optimize=True))
    together = Switch(*trials[:, :_SIZE].T[..., None])
    path = _follow(together, spin[0], fatigue[0], push, spin, nudge=0.03)
    errors = together.scale * (path - spin)[2::4]
    return np.asarray(np.moveaxis(errors, 0, -1).reshape(len(trials), -1))
