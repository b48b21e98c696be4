"""Finds a field whose steps are so small that float32 keeps rounding them the same way."""

from collections.abc import Callable

import numpy as np

from physim.arrays import Singles
from physim.engine.backends.trial import TrialStepper
from physim.engine.state import State
from physim.engine.world import World
from physim.equations.linearising import UNIFORM, sample_cells
from physim.equations.system import System

STEPS = 4096
"""Over so many steps, the error must grow in proportion. Chance, chaos and decay do not."""
LEAST_BIAS = 0.02
"""For each step, in units of the field's last place."""
MOST_ERROR = 1e-4
MOST_OF_SPREAD = 0.01
"""The bias, over the whole run so far, must pass these shares of the field and of its spread."""
_SMALL_STEP = 256
_SMALLEST = 1e-30


def drifting(
    system: System, world: World, state: State, dials: Singles, compensated: Callable[[], World]
) -> tuple[str, int, int] | None:
    """The field, row and column. The cheap tests come first, and most states fail them."""
    substeps = system.stepping.substeps
    lasting = max((state.tick + world.settle) * substeps, STEPS)
    ends = [_ends(system, *each) for each in zip(world.field_names, state.fields, strict=True)]
    biases = [MOST_OF_SPREAD * (high - low) / lasting for low, high in ends]
    # A step's rounding error is at most this share of the field.
    if not any(
        bias < 2**-24 * max(high, -low) for bias, (low, high) in zip(biases, ends, strict=True)
    ):
        return None
    if not np.isfinite(state.fields).all():
        return None
    least = np.array(biases)[:, None, None]
    sizes, places = abs(state.fields), np.spacing(abs(state.fields))
    least = np.maximum(least, np.maximum(LEAST_BIAS * places, MOST_ERROR * sizes / lasting))
    is_drifting = (least < places / 2) & (sizes > _SMALLEST)
    if not is_drifting.any() or not _has_slow_field(system, world, state):
        return None
    change = abs(TrialStepper(world, state, dials).change())
    is_drifting &= (change > least) & (change < _SMALL_STEP * places)
    if not is_drifting.any():
        return None
    steppers = [each.stepper(state) for each in (world.unguarded(), compensated())]
    before, done, rounds = None, 0, 0
    while is_drifting.any():
        if done * substeps >= STEPS and rounds > 2:
            field, row, column = np.argwhere(is_drifting)[0].tolist()
            return world.field_names[field], row, column
        ticks = done or -(-64 // substeps)
        for stepper in steppers:
            stepper.fill(np.tile(dials, (ticks, 1)))
        plain, exact = (stepper.state().fields.astype(float) for stepper in steppers)
        done, rounds = done + ticks, rounds + 1
        bias = (plain - exact) / (done * substeps)
        is_drifting &= (abs(bias) > least) & (abs(bias) < places)
        if before is not None:
            is_drifting &= abs(bias - before) < 0.2 * abs(before) + 2 * places / (done * substeps)
        before = bias
    return None


def _ends(system: System, name: str, plane: Singles) -> tuple[float, float]:
    """Its least and greatest value. A regional field is 0 where it does not live."""
    cells = plane if name in system.rates or not plane.any() else plane[plane != 0]
    return float(cells.min()), float(cells.max())


def _has_slow_field(system: System, world: World, state: State) -> bool:
    """One that relaxes faster forgets a rounding error before many have added up."""
    for cells in sample_cells(system, world, state, [{}]):
        slopes = abs(cells.jacobians(cells.state, UNIFORM))
        # A field relaxes by itself, or through one that it acts on.
        speeds = np.sqrt((slopes * slopes.swapaxes(-1, -2)).sum(axis=-1))
        is_plain = [not s.tables.fields[n].compensated for n, s in cells.owners.items()]
        if ((speeds * cells.steps < 1 / STEPS) & is_plain).any():
            return True
    return False
