"""Refuses a step that is too long for a field's diffusion."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from physim.arrays import Floats
from physim.engine.world import World
from physim.equations import advice
from physim.equations.evaluation import WELL_MIXED, Evaluator
from physim.equations.scope import Scope
from physim.equations.stepping import STABLE_DECAY
from physim.equations.system import System
from physim.errors import PhysimError

SPECTRAL_RADIUS = {5: 8.0, 9: 16 / 3}
"""Of each stencil, with dx = 1. Euler's method is stable while dt × D × this is at most 2."""


def check_step(system: System, trial: Callable[[], World]) -> None:
    """The advice allows for the reactions too, as they are in a trial world."""
    stepping, found = system.stepping, []
    if stepping.method == "map":
        return
    for scope in system.scopes:
        for name, field in scope.tables.fields.items():
            diffusion = largest_diffusion(scope, name)
            decay = diffusion * SPECTRAL_RADIUS[stepping.stencil] / stepping.dx**2 / field.substeps
            found.append((stepping.dt * decay, diffusion, f"{scope.prefix}fields.{name}"))
    stiffness, diffusion, key = max(found)
    if stiffness > STABLE_DECAY[stepping.method] * (1 + 1e-9):
        with suppress(PhysimError):  # Another mistake can wait its turn.
            world = trial()
            stiffness = max(stiffness, advice.stiffness(system, world, world.unsettled_start(0)))
        raise PhysimError(
            f"equations.dt: {stepping.dt:g} is unstable for {key}.rate, which diffuses "
            f"at up to {diffusion:.4g}. Set {advice.shorter_steps(system, stiffness)}"
        )


def largest_diffusion(scope: Scope, field: str) -> float:
    """The most by which the field's rate multiplies its own Laplacian. 0 if that is not known."""
    rate, tables = scope.rates[field], scope.tables
    spans = {name: [span] for name, span in tables.parameters.items()} | tables.regions.constants
    if "laplacian" not in scope.functions(rate):
        return 0.0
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
