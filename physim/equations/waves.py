"""Finds a wave or an oscillation that the steps would amplify or damp, though the equations do not.

Euler's step adds a little to whatever turns. Where the equations damp a ripple well, or make it
grow until it saturates, that is a small error. Where they hardly damp it, the error keeps growing.
A Runge–Kutta step takes away far less, which matters only in the longest waves.
"""

import math
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from physim.arrays import Floats
from physim.engine.state import State
from physim.engine.world import World
from physim.equations import advice
from physim.equations.linearising import SLOPES, Cells, sample_cells
from physim.equations.system import System

MOST_GAIN = 0.005
"""In amplitude, which is 1% in energy."""
MOST_DAMPING_UNDONE = 0.5
LEAST_TRUE_GROWTH = 0.05
"""As a share of the steps' own gain."""
HORIZON = 100_000
"""The ticks for which an advised step keeps the longest waves within MOST_GAIN."""
# A push must amplify at both of its levels, or the dial merely passes through a Hopf bifurcation.
_LEVELS = 0, -0.8, -1, 0.8, 1


class Gain(NamedTuple):
    ticks: float
    """How long it takes to matter."""
    needs_dials: bool
    message: str


def can_turn(system: System) -> bool:
    """Whether anything can be carried along, or any fields act on each other in a loop."""
    reads: dict[str, set[str]] = {}
    for scope in system.scopes:
        if scope.functions(*system.motions(scope)) & SLOPES:
            return True
        for name, expression in (scope.own_definitions | scope.rates).items():
            reads.setdefault(name, set()).update(scope.reads(expression) - {name})
    try:
        TopologicalSorter(reads).prepare()
    except CycleError:
        return True
    return False


def false_gains(system: System, world: World) -> list[Gain]:
    """The worst at rest, and the worst under the dials, if there are such."""
    if not can_turn(system):
        return []
    start = world.unsettled_start("health")
    samples = sample_cells(system, world, start, advice.pushes(world, _LEVELS))
    found = [_worst_ripples(system, cells) for cells in samples]
    frequency = max(ripple.frequency for pair in found for ripple in pair)
    worst = (max(ripples, key=lambda each: abs(each.gain)) for ripples in zip(*found, strict=True))
    return [
        Gain(
            MOST_GAIN / abs(ripple.gain),
            needs_dials,
            f"{ripple.key}.rate: {'under the dials, ' * needs_dials}{_effect(ripple.gain)}. "
            f"Set {_remedy(system, world, start, frequency)}. {advice.OR_A_MAP}",
        )
        for needs_dials, ripple in zip((False, True), worst, strict=True)
        if ripple.gain
    ]


class _Ripple(NamedTuple):
    gain: float
    """What the steps add to the logarithm of its amplitude in a tick, or 0 if that is harmless."""
    key: str
    """The field that it moves most."""
    frequency: float
    """The highest among the long waves that are hardly damped."""


def _worst_ripples(system: System, cells: Cells) -> list[_Ripple]:
    """At rest, and when pushed."""
    functions = set().union(*(scope.functions(*scope.rates.values()) for scope in cells.scopes))
    directions = [(1, 0), (0, 1), (1, 1), (1, -1)] if functions & SLOPES else [(1, 0)]
    long = np.array([(0, 0), *directions]) * math.tau / system.side
    ripples = np.concatenate([long, np.array([*directions, (2, 2)]) * math.pi / 2])
    slopes = cells.jacobians(_centres(cells), ripples)
    rates, dt = np.linalg.eigvals(slopes), cells.steps.max()
    order = 4 if system.stepping.method == "rk4" else 1
    factors = sum((dt * rates) ** n / math.factorial(n) for n in range(order + 1))
    gains = np.log(np.maximum(abs(factors), 1e-300)) / dt - rates.real
    gains[len(long) :] = np.maximum(gains[len(long) :], 0)
    is_turning = abs(rates.imag) > np.maximum(abs(rates.real), 1e-6 / dt)
    grows = (is_turning & (rates.real > LEAST_TRUE_GROWTH * abs(gains) + 1e-7)).any(axis=(0, 3))
    # An orbit that truly grows about one equilibrium does not come to rest at a saddle beside it.
    is_saddle = rates[0].real.max(axis=-1) > LEAST_TRUE_GROWTH * abs(gains[0]).max(axis=-1) + 1e-7
    grows |= is_saddle & grows.any(axis=-1, keepdims=True)
    is_false = is_turning & (abs(gains) > MOST_DAMPING_UNDONE * abs(rates.real)) & ~grows[..., None]
    gains = np.where(is_false, gains, 0) * system.stepping.dt * system.stepping.substeps
    frequency = (abs(rates.imag) * (abs(rates.real) < 0.01 * abs(rates.imag)))[: len(long)].max()
    pushed = gains[:, 2::2] * gains[:, 1::2].any(axis=-1, keepdims=True)
    found = []
    for own, matrices in ((gains[:, :1], slopes[:, :1]), (pushed, slopes[:, 2::2])):
        place = np.unravel_index(abs(own).argmax(), own.shape)
        values, vectors = np.linalg.eig(matrices[place[:-1]])
        name = list(cells.owners)[abs(vectors[:, abs(values.imag).argmax()]).argmax()]
        key = f"{cells.owners[name].prefix}fields.{name}"
        found.append(_Ripple(float(own[place]), key, float(frequency)))
    return found


def _centres(cells: Cells) -> Floats:
    """The equilibria. Where none is near, as for a planet in orbit, the state itself as well."""
    found, count = cells.equilibria(), cells.state.shape[-1]
    sizes = abs(found).max(axis=0).reshape(found.shape[1], -1, count)
    # Newton's method also comes to a halt far away, where a force has faded.
    is_near = (sizes < 10 * (1 + abs(cells.state).max(axis=0))[:, None]).any(axis=1)
    return np.concatenate([found, np.where(is_near, np.nan, cells.state)], axis=-1)


def _effect(gain: float) -> str:
    share = (
        f"by up to {abs(math.expm1(gain)):.2%} in each tick" if 1e-4 < abs(gain) < 1 else "steadily"
    )
    verb = "amplify" if gain > 0 else "damp"
    return f"the steps {verb} a wave or an oscillation {share}, which the equations do not"


def _remedy(system: System, world: World, start: State, frequency: float) -> str:
    stepping = system.stepping
    # A Runge–Kutta step takes (frequency × dt)⁶ / 144 off an amplitude.
    loss = (frequency * stepping.dt) ** 6 / 144 * stepping.substeps * HORIZON
    stiffness = advice.stiffness(system, world, start, is_together=True)
    split = max(stiffness, (loss / MOST_GAIN) ** (1 / 5))
    keys = [] if stepping.method == "rk4" else ['equations.method = "rk4"']
    if split > 1 or not keys:
        keys.append(advice.shorter_steps(system, split))
    return ", ".join(keys) + ", and remove the fields' own substeps" * (
        system.most_own_substeps > 1
    )
