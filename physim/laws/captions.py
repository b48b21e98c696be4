"""Holds the captions of a film to its run, and finds the ticks at which events happen in it."""

from collections.abc import Sequence

import numpy as np

from physim.arrays import Floats
from physim.engine.run import Run
from physim.engine.world import World
from physim.errors import PhysimError, quoted, suggestion
from physim.interface.program import Segment
from physim.laws.law import Phase
from physim.laws.tools import mode

SAMPLES_PER_PHASE = 40
EVENT_STRIDE = 25


def check_captions(world: World, story: Sequence[Phase]) -> None:
    """Runs the story from start 0, as its film does, and raises on the first false claim."""
    if not any(phase.claims for phase in story):
        return
    state = world.start(0)
    for number, phase in enumerate(story, 1):
        ticks = len(world.expand(phase.program))
        run = world.run(state, phase.program, mode_stride=max(1, ticks // SAMPLES_PER_PHASE))
        state, quantities = run.state, _quantities(world, run)
        for claim in phase.claims:
            for name in _members(claim.quantity, quantities):
                if not claim.test(values := quantities[name]):
                    raise PhysimError(
                        f"the caption of phase {number}, {quoted(phase.caption)}, is false on "
                        f"seed {world.seed}: {name} should {claim.words}, but goes from "
                        f"{values[0]:.3g} to {values[-1]:.3g}, with a mean of {values.mean():.3g}. "
                        "Change the caption, or the preset's showcase_seed."
                    )


def preview(
    world: World, before: list[Segment], program: list[Segment], name: str
) -> tuple[list[int], Floats]:
    """Ticks into `program`, and a mode at each, when it follows `before` from the film's start."""
    run = world.run(world.run(world.start(0), before).state, program, mode_stride=EVENT_STRIDE)
    # Without its first and last samples, a cut leaves some ticks on each side.
    return run.mode_ticks[1:-1].tolist(), mode(run, name)[1:-1].astype(float)


def _quantities(world: World, run: Run) -> dict[str, Floats]:
    modes = np.concatenate([run.modes, world.modes(run.state.fields[None])])
    return {
        **dict(zip(world.mode_names, modes.T, strict=True)),
        **{f"gauge {number}": values for number, values in enumerate(run.gauges.T)},
        **{f"device {number}": values for number, values in enumerate(run.apparatus.T)},
    }


def _members(quantity: str, known: dict[str, Floats]) -> list[str]:
    if members := [name for name in known if quantity in (name, name.partition(": ")[0])]:
        return members
    raise PhysimError(
        f"a caption speaks of no mode {quoted(quantity)}.{suggestion(quantity, known)}"
    )
