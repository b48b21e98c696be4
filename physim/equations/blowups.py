"""Finds the field and the cell in which a run first stopped being finite."""

import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physim.engine.state import State
from physim.engine.world import World

HUGE = 1e6
"""A field that passes this on its way to infinity grew there, and did not jump."""


class _Failure(NamedTuple):
    before: State
    """The last state that was finite."""
    dials: NDArray[np.float32]
    fields: NDArray[np.float32]
    """One tick later."""


def explain(world: World, state: State, dials: NDArray[np.float32]) -> str | None:
    """One line on a run that blew up. It repeats the run, and then its last tick step by step."""
    if (failure := _first_failure(world, state, dials)) is None:
        return None
    tick = failure.before.tick + 1
    steps = np.tile(failure.dials, (2 * world.family.substeps, 1))
    failure = _first_failure(_in_single_steps(world), failure.before, steps) or failure
    sizes = np.where(np.isfinite(failure.fields), -1, abs(failure.before.fields))
    field, row, column = np.unravel_index(sizes.argmax(), sizes.shape)
    name, when = world.field_names[field], f"tick {tick}"
    if tick <= 0:
        when = f"tick {tick + world.settle} of settling"
    if abs(failure.before.fields[:, row, column]).max() > HUGE:
        cause = f"blew up. Check its signs, lower equations.dt, or give fields.{name}.limits"
    else:
        cause = (
            "stopped being a number. Look for a division by 0, an overflow, or a root, power or "
            "logarithm of a negative number"
        )
    return f"fields.{name}.rate: at {when}, in row {row} and column {column}, {name} {cause}"


def _first_failure(world: World, state: State, dials: NDArray[np.float32]) -> _Failure | None:
    for stride in (64, 1):
        stepper = world.stepper(state)
        for first in range(0, len(dials), stride):
            rows = dials[first : first + stride]
            gauges = np.empty((len(rows), world.gauges), np.float32)
            apparatus = np.empty((len(rows), len(state.apparatus)), np.float32)
            [fields] = stepper.film(rows, gauges, apparatus, len(rows))
            if not np.isfinite(fields).all():
                dials = rows
                break
            state = stepper.state()
        else:
            return None
    return _Failure(state, dials[0], fields)


def _in_single_steps(world: World) -> World:
    family = copy.copy(world.family)
    family.substeps = 1
    vars(family).pop("plan", None)
    return replace(world, family=family)
