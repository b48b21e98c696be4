"""Refuses a step that is too long for a field's diffusion."""

import math

import numpy as np

from physim.arrays import Floats
from physim.equations.evaluation import WELL_MIXED, Evaluator
from physim.equations.scope import Scope
from physim.errors import PhysimError

SPECTRAL_RADIUS = {5: 8.0, 9: 16 / 3}
"""Of each stencil, with dx = 1. Euler's method is stable while dt × D × this is at most 2."""


def check_step(scope: Scope) -> None:
    stepping = scope.stepping
    for name, field in scope.tables.fields.items():
        diffusion = largest_diffusion(scope, name)
        stiffness = diffusion * SPECTRAL_RADIUS[stepping.stencil] / stepping.dx**2 / field.substeps
        if stepping.dt * stiffness > 2 * (1 + 1e-9):
            key = f"{scope.prefix}fields.{name}"
            largest = _round_down(2 / stiffness)
            raise PhysimError(
                f"equations.dt: {stepping.dt:g} is unstable for {key}.rate, which diffuses "
                f"at up to {diffusion:.4g}. The largest stable dt is {largest:g}. "
                f"Lower dt, or raise {key}.substeps"
            )


def largest_diffusion(scope: Scope, field: str) -> float:
    """The most by which the field's rate multiplies its own Laplacian. 0 if that is not known."""
    rate, tables = scope.rates[field], scope.tables
    spans = {name: [span] for name, span in tables.parameters.items()} | tables.regions.constants
    read = scope.reads(rate)
    names = [name for name in spans if name in read]
    lows = np.array([min(span.low for span in spans[name]) for name in names])
    highs = np.array([max(span.high for span in spans[name]) for name in names])

    def slopes(level: float, settings: Floats) -> Floats:
        """For each column of settings, with all that varies from cell to cell at this level."""
        values = dict.fromkeys(scope.roles.keys() - scope.definitions.keys(), level)
        values |= scope.numbers | dict.fromkeys(tables.mechanisms, 1.0)
        # The second row raises the field by 1, and a Laplacian is the change that this makes.
        rows = np.zeros((2, settings.shape[1]))
        raised = np.array([[level], [level + 1]])
        given = {**values, **dict(zip(names, settings, strict=True)), field: raised}
        curved = {**WELL_MIXED, "laplacian": lambda value: np.diff(rows + value, axis=0)}
        first, second = (Evaluator(scope, given, each)(rate) for each in (curved, WELL_MIXED))
        return np.asarray((rows + first - second)[0])

    with np.errstate(all="ignore"):
        each_raised = np.where(np.eye(len(names), len(names) + 1), highs[:, None], lows[:, None])
        trials = slopes(0.37, each_raised)
        worst = np.where(trials[:-1] > trials[-1], highs, lows)[:, None]
        [first], [second] = slopes(0.37, worst), slopes(0.61, worst)
        # A coefficient that depends on a field or a map has no bound that we can know.
        return float(first) if abs(first - second) < 1e-6 * first else 0.0


def _round_down(number: float) -> float:
    unit = 10.0 ** (math.floor(math.log10(number)) - 2)
    return math.floor(number / unit + 1e-7) * unit
