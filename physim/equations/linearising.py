"""How fast small ripples grow and turn, by von Neumann's analysis in a few telling cells.

Each cell is taken to lie in a lattice of cells like itself. The cells are those in which some
field, map or input is least or greatest.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats
from physim.engine.state import State
from physim.engine.world import World
from physim.equations.evaluation import WELL_MIXED, Evaluator, Functions
from physim.equations.functions import MEANS
from physim.equations.scope import Scope
from physim.equations.stepping import RULE_MAP, seen_by
from physim.equations.syntax import COMPARISONS
from physim.equations.system import System

NUDGE = 1e-7
NEWTON_STEPS = 16
SLOPES = {"d_dx", "d_dy", "grad", "div"}
UNIFORM = np.zeros((1, 2))
"""Ripples are given as rows of radians per cell, along x and y."""


class Cells:
    """Sample cells of one rule, under several pushes. Arrays end in axes of pushes and cells."""

    def __init__(
        self,
        system: System,
        key: str,
        values: Mapping[str, Any],
        fields: Mapping[str, Floats],
    ) -> None:
        self._system, self._key, self._values = system, key, values
        self.scopes: list[Scope] = [system.rules[key], system] if key else [system]
        self.owners = {name: scope for scope in self.scopes for name in scope.rates}
        self.state = np.array([fields[name] for name in self.owners])
        """By field, push and cell."""
        self._limits = np.array(
            [s.tables.fields[n].limits or (-np.inf, np.inf) for n, s in self.owners.items()]
        ).T[..., None, None]

    @property
    def steps(self) -> Floats:
        """The length of each field's own."""
        substeps = [scope.tables.fields[name].substeps for name, scope in self.owners.items()]
        return np.array([self._system.stepping.dt / count for count in substeps])

    def jacobians(self, state: Floats, ripples: Floats, is_staggered: bool = False) -> NDArray[Any]:
        """By ripple, push, cell, rate and field."""
        return self._linearised(state, ripples, is_staggered)[1]

    def equilibria(self) -> Floats:
        """By Newton's method, from the state, from well beyond it and from well short of it.

        NaN where it finds none. If any level is at rest, as in a fluid, then in the first push,
        which is none, a guess that was right at once counts only if it is the state itself.
        """
        guesses = np.concatenate([self.state, 3 * abs(self.state) + 1, self.state / 3], -1)
        state = guesses = np.clip(guesses, *self._limits)
        for _ in range(NEWTON_STEPS):
            rates, [slopes] = self._linearised(state, UNIFORM, False)
            inverse = np.linalg.pinv(slopes.real, 1e-6)
            move = np.einsum("pcfr,rpc->fpc", inverse, np.nan_to_num(rates, posinf=0, neginf=0))
            is_still = (abs(move) < 1e-4 * (1e-3 + abs(state))).all(axis=0)
            state, before = np.clip(state - move, *self._limits), state
            if np.allclose(state, before, 1e-4, 1e-7):
                break
        others = np.s_[..., 0, self.state.shape[-1] :]
        is_still[others] &= ~np.isclose(state[others], guesses[others], 1e-4, 1e-7).all(axis=0)
        return np.where(is_still & np.isfinite(rates).all(axis=0), state, np.nan)

    def _linearised(
        self, state: Floats, ripples: Floats, is_staggered: bool
    ) -> tuple[Floats, NDArray[Any]]:
        """A value's first three axes are its version, the field that is nudged, and the ripple.

        The versions are: plain; nudged by a cosine, and by a sine; a little along x, and along y.
        """
        system, count = self._system, len(state)
        nudges = NUDGE * (1 + abs(np.nan_to_num(state)))
        nudged = np.zeros((count, 5, count, 1, *state.shape[1:])) + state[:, None, None, None]
        nudged[range(count), 1, range(count), 0] += nudges
        values = {
            name: np.tile(value, state.shape[-1] // value.shape[-1]) if np.ndim(value) else value
            for name, value in self._values.items()
        } | dict(zip(self.owners, nudged, strict=True))
        for name in [name for name in values if f"{name} along x" in values]:
            moved = (values[name] + NUDGE * values[f"{name} along {axis}"] for axis in "xy")
            values[name] = np.array([*[values[name]] * 3, *moved])[:, None, None]
        functions, rates = _of_ripples(system, ripples, is_staggered), []
        offered = dict.fromkeys(system.named("regional definition"), 0.0)
        for scope in self.scopes:
            own = offered | values if scope is system else seen_by(self._key, system.tables, values)
            evaluate = Evaluator(
                scope, own, functions, lambda _, node: 0.5 * (node.name != "normal")
            )
            rates += [evaluate(rate) for rate in scope.rates.values()]
            if scope is not system:
                read = (e for e in system.motions(scope)[2 * len(scope.rates) :])
                offered |= {each.key.rpartition(".")[2]: evaluate(each) for each in read}
        shape = 5, count, len(ripples), *state.shape[1:]
        plain, cosine, sine, *_ = np.stack([np.broadcast_to(rate, shape) for rate in rates], axis=1)
        with np.errstate(all="ignore"):
            slopes = (cosine - plain + 1j * (sine - plain)) / nudges[:, None]
        slopes = np.where(np.isfinite(slopes), slopes, 0)
        return plain[:, 0, 0], slopes.transpose(2, 3, 4, 0, 1)


def sample_cells(
    system: System, world: World, state: State, pushes: Sequence[Mapping[str, Any]]
) -> Iterator[Cells]:
    """Those of each rule, and those that obey none. A push gives a plane for each input."""
    shape, maps, fields = (world.side, world.side), world.layout.maps, world.named(state.fields)
    planes = {name: maps[name][None] for name in world.plan.maps}
    if any(scope.functions(*scope.rates.values()) & SLOPES for scope in system.scopes):
        # A velocity is often the slope of a map.
        for name, (axis, letter) in itertools.product(world.plan.maps, enumerate("yx")):
            rise = np.roll(maps[name], -1, axis) - np.roll(maps[name], 1, axis)
            planes[f"{name} along {letter}"] = rise[None] / (2 * system.stepping.dx)
    planes |= {name: plane[None] for name, plane in fields.items()}
    for name in system.stepping.inputs:
        planes[name] = np.array([np.broadcast_to(push.get(name, 0.0), shape) for push in pushes])
    time = (state.tick + world.settle) * system.stepping.substeps * system.stepping.dt
    numbers = {**world.parameters, **dict.fromkeys(system.tables.clocks, 0.0)}
    numbers |= dict.fromkeys(system.named("time"), time)
    for at, key in enumerate(["", *system.rules], -1):
        cells = np.flatnonzero(maps[RULE_MAP] == at) if system.rules else slice(None)
        if not np.size(np.asarray(cells)) or not (
            system.rates or (key and system.rules[key].rates)
        ):
            continue
        own = {name: plane.reshape(len(plane), -1)[:, cells] for name, plane in planes.items()}
        picks = sorted({int(at) for x in own.values() for at in (x[-1].argmin(), x[-1].argmax())})
        values = {n: x[:, picks] + np.zeros((len(pushes), 1)) for n, x in own.items()}
        yield Cells(system, key, numbers | values, values)


def _of_ripples(system: System, ripples: Floats, is_staggered: bool) -> Functions:
    """A derivative multiplies a ripple by a number. A staggered slope is one taken at a face."""
    along, down = ripples.T[..., None, None]
    across, vertical, dx = 2 * np.cos(along) - 2, 2 * np.cos(down) - 2, system.stepping.dx
    corners = across * vertical / 6 * (system.stepping.stencil == 9)
    factors = {"laplacian": (across + vertical + corners) / dx**2}
    for axis, turn in (("x", along), ("y", down)):
        slope = 1j * (2 * np.sin(turn / 2) if is_staggered else np.sin(turn)) / dx
        factors |= {f"d_d{axis}": slope, f"outflow {axis}": slope}
    factors |= dict.fromkeys(MEANS, 1.0 * ((along == 0) & (down == 0)))

    def scaled(name: str, value: Any) -> Any:
        level = plain(value) if name in MEANS else 0.0
        if np.ndim(value) < 5 or len(value) == 1:
            return level
        ripple = (value[1] - value[0] + 1j * (value[2] - value[0])) * factors[name]
        if name in ("d_dx", "d_dy"):
            level = (value[3 if name == "d_dx" else 4] - value[0]) / NUDGE
        still = np.zeros(ripple.shape)
        return level + np.array([still, ripple.real, ripple.imag, still, still])

    def plain(value: Any) -> Any:
        return value[:1] if np.ndim(value) == 5 else value

    # A nudge across a threshold would look like a huge slope.
    return {
        **WELL_MIXED,
        **{n: lambda *a, n=n: WELL_MIXED[n](*map(plain, a)) for n in (*COMPARISONS, "floor")},
        **{name: lambda value, name=name: scaled(name, value) for name in factors},
    }
