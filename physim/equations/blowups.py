"""Finds the field and the cell in which a run first stopped being finite."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physim.engine.run import run_unread
from physim.engine.state import State
from physim.engine.world import World
from physim.equations import advice
from physim.equations.system import System
from physim.errors import ExplodedError

HUGE = 1e6
"""A field that passes this on its way to infinity grew there, and did not jump."""
SPLITS = 4, 20, 100, 1000
MOST_WORK = 2e9
"""In cells times steps, for one run with shorter steps."""


class _Failure(NamedTuple):
    before: State
    """The last state that was finite."""
    dials: NDArray[np.float32]
    fields: NDArray[np.float32]
    """One tick later."""


def explain(
    system: System,
    world: World,
    state: State,
    dials: NDArray[np.float32],
    finer: Callable[[int], World],
) -> str | None:
    """One line on a run that blew up. It repeats the run, and then its last tick step by step."""
    is_guarded, world = bool(world.guard), world.unguarded()
    if (failure := _first_failure(world, state, dials)) is None:
        return None
    tick = failure.before.tick + 1
    steps = np.tile(failure.dials, (2 * world.family.substeps, 1))
    failure = _first_failure(_in_single_steps(world), failure.before, steps) or failure
    sizes = np.where(np.isfinite(failure.fields), -1, abs(failure.before.fields))
    field, row, column = np.unravel_index(sizes.argmax(), sizes.shape)
    name = world.field_names[field]
    # A run that blows up by itself does so at much the same time with any step.
    longer = np.concatenate([dials, np.tile(dials[-1], (8, 1))])[: 2 * (tick - state.tick) + 8]
    if split := is_guarded and _split_that_holds(world, state, longer, finer):
        least = max(split, advice.stiffness(system, world, state))
        cause = f"blew up, since the step is too long. Set {advice.shorter_steps(system, least)}"
    elif abs(failure.before.fields[:, row, column]).max() > HUGE:
        cause = "blew up. Check its signs, and that some term holds it back"
    else:
        cause = (
            "stopped being a number. Look for a division by 0, an overflow, or a root, power or "
            "logarithm of a negative number"
        )
    key = advice.field_key_at(system, world, name, int(row), int(column))
    place = f"{advice.when(world, tick)}, in row {row} and column {column}"
    return f"{key}.rate: at {place}, {name} {cause}"


def _split_that_holds(
    world: World, state: State, dials: NDArray[np.float32], finer: Callable[[int], World]
) -> int | None:
    """The least with which the run stays finite, and passes the guard."""
    for split in SPLITS:
        sweeps = split * len(world.plan.sweeps)
        if sweeps > 32_000 or sweeps * len(dials) * world.side**2 > MOST_WORK:
            break
        with suppress(ExplodedError):
            run_unread(stepper := finer(split).stepper(state), dials)
            stepper.check_finite()
            return split
    return None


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
