"""Finds a wave or an oscillation that the steps would amplify, though the equations do not.

Euler's step adds a little to whatever turns. Where the equations damp a ripple well, or make it
grow until it saturates, that is a small error. Where they hardly damp it, the error keeps growing.
"""

import math
from typing import NamedTuple

import numpy as np

from physim.engine.world import World
from physim.equations import advice
from physim.equations.linearising import SLOPES, Cells, sample_cells
from physim.equations.system import System

MOST_GAIN = 0.005
"""In amplitude, which is 1% in energy."""
MOST_DAMPING_UNDONE = 0.5
LEAST_TRUE_GROWTH = 0.05
"""As a share of the steps' own gain."""
# A push must amplify at both of its levels, or the dial merely passes through a Hopf bifurcation.
_LEVELS = 0, -0.8, -1, 0.8, 1


class Gain(NamedTuple):
    ticks: float
    """How long it takes to matter."""
    needs_dials: bool
    message: str


def can_turn(system: System) -> bool:
    """Whether anything can be carried along, or any field acts on another."""
    for scope in system.scopes:
        fields = system.tables.all_fields.keys() | system.named("regional definition")
        for name, rate in scope.rates.items():
            if (scope.reads(rate) - {name}) & fields or scope.functions(rate) & SLOPES:
                return True
    return False


def false_gains(system: System, world: World) -> list[Gain]:
    """The worst at rest, and the worst under the dials, if there are such."""
    if not can_turn(system):
        return []
    start, worst = world.unsettled_start("health"), dict[bool, tuple[float, str]]()
    for cells in sample_cells(system, world, start, advice.pushes(world, _LEVELS)):
        for needs_dials, found in enumerate(_gains(system, cells)):
            worst[bool(needs_dials)] = max(found, worst.get(bool(needs_dials), found))
    tick = system.stepping.dt * system.stepping.substeps
    return [
        Gain(MOST_GAIN / (gain * tick), pushed, _message(system, world, key, gain * tick, pushed))
        for pushed, (gain, key) in worst.items()
        if gain > 0
    ]


def _gains(system: System, cells: Cells) -> list[tuple[float, str]]:
    """At rest and when pushed: the growth that the steps add in unit time, and to which field."""
    functions = set().union(*(scope.functions(*scope.rates.values()) for scope in cells.scopes))
    ripples = [(0.0, 0.0), (math.pi / 2, 0.0), (math.pi, math.pi)]
    if functions & SLOPES:
        directions = (1, 0), (0, 1), (1, 1), (1, -1)
        turns = math.tau / system.side, math.pi / 2
        ripples += [(x * turn, y * turn) for x, y in directions for turn in turns]
    slopes = cells.jacobians(cells.equilibria(), np.array(ripples))
    rates, dt = np.linalg.eigvals(slopes), cells.steps.max()
    order = 4 if system.stepping.method == "rk4" else 1
    factors = sum((dt * rates) ** n / math.factorial(n) for n in range(order + 1))
    gains = np.log(np.maximum(abs(factors), 1e-300)) / dt - rates.real
    is_turning = abs(rates.imag) > np.maximum(abs(rates.real), 1e-6 / dt)
    grows = (is_turning & (rates.real > LEAST_TRUE_GROWTH * abs(gains))).any(axis=(0, 3))
    is_false = is_turning & (gains > MOST_DAMPING_UNDONE * abs(rates.real)) & ~grows[..., None]
    gains = np.where(is_false, gains, 0).max(axis=-1)
    at_rest, pushed = gains[:, :1], np.minimum(gains[:, 1::2], gains[:, 2::2])
    found = []
    for own, matrices in ((at_rest, slopes[:, :1]), (pushed, slopes[:, 2::2])):
        values, vectors = np.linalg.eig(matrices[np.unravel_index(own.argmax(), own.shape)])
        name = list(cells.owners)[abs(vectors[:, abs(values.imag).argmax()]).argmax()]
        found.append((float(own.max()), f"{cells.owners[name].prefix}fields.{name}"))
    return found


def _message(system: System, world: World, key: str, gain: float, needs_dials: bool) -> str:
    stiffness = advice.stiffness(system, world, world.unsettled_start("health"), is_together=True)
    keys = [] if system.stepping.method == "rk4" else ['equations.method = "rk4"']
    if stiffness > 1 or not keys:
        keys.append(advice.shorter_steps(system, stiffness))
    remedy = ", ".join(keys) + ", and remove the fields' own substeps" * (
        system.most_own_substeps > 1
    )
    return (
        f"{key}.rate: {'under the dials, ' * needs_dials}the steps amplify a wave or an "
        f"oscillation by up to {100 * math.expm1(min(gain, 9)):.2g}% in each tick, which the "
        f"equations do not. Set {remedy}. {advice.OR_A_MAP}"
    )
