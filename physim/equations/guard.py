"""Stops a run whose steps no longer follow its equations, and says which keys to set."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from physim.arrays import Floats, Singles
from physim.engine.backends.trial import TrialStepper
from physim.engine.guard import LEAST_FLIP
from physim.engine.state import State
from physim.engine.world import World
from physim.equations import advice, rounding, waves
from physim.equations.system import System
from physim.errors import ExplodedError, StepError

TRIAL_STEPS = 32
MOST_STEPS_BETWEEN_AUDITS = 2**17
_LEAST_REVERSAL = 0.3
"""On average. It is less than the kernel asks for, since a step that is far too long is chaotic."""


class StepGuard:
    def __init__(self, system: System, world: World, compensated: Callable[[], World]) -> None:
        self._system, self._world, self._compensated = system, world, compensated

    def next_audit(self, tick: int) -> int:
        """Audits come at doubling ages, so that they cost a long run little."""
        age, substeps = tick + self._world.settle, self._system.stepping.substeps
        first, longest = (-(-n // substeps) for n in (rounding.STEPS, MOST_STEPS_BETWEEN_AUDITS))
        doubled = first << max(age // first, 0).bit_length()
        return min(doubled, (age // longest + 1) * longest) - self._world.settle

    def audit(self, state: State, dials: Singles) -> None:
        try:
            found = rounding.drifting(self._system, self._world, state, dials, self._compensated)
        except ExplodedError:  # The run will meet that itself, if it goes so far.
            return
        if found:
            key = advice.field_key_at(self._system, self._world, *found)
            raise StepError(
                f"{key}.rate: by {advice.when(self._world, state.tick)}, {found[0]} moves so "
                "little in a step that float32 keeps rounding it the same way. "
                f"Set {key}.compensated = true"
            )

    @cached_property
    def admits_until(self) -> float:
        return min((gain.ticks for gain in self._gains), default=math.inf) - self._world.settle

    def admit(self, tick: int, program: Singles) -> None:
        for gain in self._gains:
            late = program[max(0, int(min(gain.ticks, 2**62)) - self._world.settle - tick) :]
            if late.any() if gain.needs_dials else len(late):
                raise StepError(gain.message)

    def examine_flip(self, state: State, dials: Singles) -> None:
        """It must go on in float64, with thresholds held still, and not die away."""
        system, world = self._system, self._world
        with np.errstate(all="ignore"):
            sizes = _lasting_flips(TrialStepper(world, state, dials), state)
        if not sizes.any():
            return
        field, row, column = map(int, np.unravel_index(sizes.argmax(), sizes.shape))
        name = world.field_names[field]
        remedy = advice.shorter_steps(system, advice.stiffness(system, world, state))
        raise StepError(
            f"{advice.field_key_at(system, world, name, row, column)}.rate: at "
            f"{advice.when(world, state.tick)}, in row {row} and column {column}, the step is too "
            f"long to be stable, so {name} overshoots again and again. Set {remedy}. "
            f"{advice.OR_A_MAP}"
        )

    @cached_property
    def _gains(self) -> list[waves.Gain]:
        return waves.false_gains(self._system, self._world)


def _lasting_flips(trial: TrialStepper, state: State) -> Floats:
    """The size of the first step in each cell, for the fields that keep flipping. Else 0."""
    first, last = trial.change(), trial.change()
    early, level = _dot(first, first), state.fields.astype(float)
    onward, total, late = _dot(first, last), np.sqrt(early * _dot(last, last)), 0 * early
    is_flipping = (onward < -_LEAST_REVERSAL * early) & (early > LEAST_FLIP**2 * _dot(level, level))
    for step in range(TRIAL_STEPS if is_flipping.any() else 0):
        change = trial.change()
        if not (size := _dot(change, change)).max() < 1e60:
            late = early
            break
        onward, total = onward + _dot(change, last), total + np.sqrt(size * _dot(last, last))
        late, last = np.maximum(late, size * (step >= TRIAL_STEPS - 8)), change
    is_flipping &= (late > early / 4) & (onward < -_LEAST_REVERSAL * total)
    return np.where(is_flipping[:, None, None], abs(first), 0)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("frc,frc->f", a, b))
