"""Refuses a step that is too long for a field's diffusion."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

from physim.equations.evaluation import WELL_MIXED, Evaluator
from physim.equations.system import System
from physim.errors import PhysimError

SPECTRAL_RADIUS = {5: 8.0, 9: 16 / 3}
"""Of each stencil, with dx = 1. Euler's method is stable while dt × D × this is at most 2."""
MAX_CORNERS = 256


def check_step(system: System) -> None:
    stepping = system.stepping
    for name, field in system.tables.fields.items():
        diffusion = largest_diffusion(system, name)
        stiffness = diffusion * SPECTRAL_RADIUS[stepping.stencil] / stepping.dx**2 / field.substeps
        if stepping.dt * stiffness > 2 * (1 + 1e-9):
            largest = _round_down(2 / stiffness)
            raise PhysimError(
                f"equations.dt: {stepping.dt:g} is unstable for fields.{name}.rate, which diffuses "
                f"at up to {diffusion:.4g}. The largest stable dt is {largest:g}. "
                f"Lower dt, or raise fields.{name}.substeps"
            )


def largest_diffusion(system: System, field: str) -> float:
    """The most by which the field's rate multiplies its own Laplacian. 0 if that is not known."""
    rate = system.rates[field]
    corners = _corners(system, system.reads(rate))

    def slope(fields: float) -> np.ndarray:
        """With all else that varies from cell to cell at this level."""
        values = dict.fromkeys(system.roles.keys() - system.definitions.keys(), fields)
        values |= {**system.numbers, **corners, field: (own := np.array([fields]))}
        flat = Evaluator(system, values)(rate)
        curved = {**WELL_MIXED, "laplacian": lambda value: float(value is own)}
        return np.asarray(Evaluator(system, values, curved)(rate) - flat)

    with np.errstate(all="ignore"):
        first, second = slope(0.37), slope(0.61)
        # A coefficient that depends on a field or a map has no bound that we can know.
        return float(first.max()) if np.allclose(first, second, atol=1e-12, rtol=1e-6) else 0.0


def _corners(system: System, names: set[str]) -> Mapping[str, np.ndarray | float]:
    """The ends of the parameters' ranges, in every combination or else in many."""
    tables = system.tables
    ends = {name: tuple(span) for name, span in tables.parameters.items() if name in names}
    for name, spans in tables.regions.constants.items():
        ends[name] = min(spans).low, max(span.high for span in spans)
    free = [name for name in ends if name in names and ends[name][0] != ends[name][1]]
    if 2 ** len(free) <= MAX_CORNERS:
        sides = np.array(list(itertools.product((0, 1), repeat=len(free)))).T
    else:
        sides = np.random.default_rng(0).integers(0, 2, (len(free), MAX_CORNERS))
    fixed = dict.fromkeys(tables.mechanisms, 1.0) | {name: ends[name][0] for name in ends}
    return fixed | {name: np.take(ends[name], side) for name, side in zip(free, sides, strict=True)}


def _round_down(number: float) -> float:
    unit = 10.0 ** (math.floor(math.log10(number)) - 2)
    return math.floor(number / unit + 1e-7) * unit
