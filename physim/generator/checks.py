"""What a draw must pass to be played. Each check raises `Rejected`, and says why."""

from dataclasses import replace
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats
from physim.contracts.constants import nudged_world
from physim.contracts.pilot import measured
from physim.engine.ensemble import Ensemble, Starts
from physim.generator.candidates import Candidate
from physim.generator.draw import Draw, Rejected, mutual_excess
from physim.generator.selection import Selection, worth_asking
from physim.interface.contracts import Measure
from physim.scoring import floor

_NUDGED_STARTS, _RECHECK_STARTS = 3, 32
# How far luck may raise a loss on the confirming starts, in units of the spread between them.
_LUCK = 1.5


def confirm(draw: Draw, selection: Selection) -> tuple[list[Measure], dict[Candidate, Floats]]:
    """Tries the chosen programs on new starts, which had no part in choosing them.

    Returns the questions that hold up, and what each testing program loses on them in its control.
    """
    criteria, rng = draw.criteria, draw.world.stream("confirming")
    ensemble = draw.starts("confirm", criteria.confirming_starts)
    pilot = worth_asking(draw.world, selection.measures, draw.tails(ensemble, selection.programs))
    if len(pilot.measures) < criteria.fewest_questions:
        raise Rejected("too few questions depend on the dials")
    measures, values, scale = pilot.measures, pilot.values, pilot.scales
    losses, doubtful = dict[Candidate, Floats](), list[str]()
    for name in draw.preset.mechanisms:
        own = [n for n, each in enumerate(selection.programs) if each.mechanism == name]
        programs = [selection.programs[n] for n in own]
        control = draw.starts("confirm", criteria.confirming_starts, without=name)
        without = measured(draw.tails(control, programs), measures)
        loss = mutual_excess(without, values[own]) / scale
        loss[loss < criteria.least_loss] = 0
        lost = loss[loss > 0]
        if len(lost) < criteria.fewest_own_contracts or lost.mean() < criteria.least_mean_loss:
            raise Rejected(f"too few contracts depend on the {name}")
        losses.update(zip(programs, loss, strict=True))
        spread = (floor(without) + floor(values[own])) / scale
        if (loss - _LUCK * spread)[loss > 0].mean() < criteria.least_loss:
            doubtful.append(name)
    near = Starts(nudged_world(draw.preset, draw.world, rng)).of("confirm", _NUDGED_STARTS)
    # Each start is compared with itself, under the same noise, which bounds the loss from above.
    moved = measured(draw.tails(near, selection.programs), measures) - values[..., :_NUDGED_STARTS]
    if (np.abs(moved) / scale[:, None]).mean() > criteria.most_nudged_loss:
        raise Rejected("the answers are too sensitive to the constants")
    _check_steadiness(ensemble, selection.programs, criteria.visible, rng)
    for name in doubtful:
        masks = {each: loss > 0 for each, loss in losses.items() if each.mechanism == name}
        check_loss_again(draw, name, masks, measures, scale)
    return measures, losses


def check_loss_again(
    draw: Draw,
    mechanism: str,
    masks: dict[Candidate, NDArray[np.bool_]],
    measures: list[Measure],
    scale: Floats,
) -> None:
    """The contracts in `masks`, a mask of measures for each program, hold up on many new starts."""
    programs = [program for program, mask in masks.items() if mask.any()]
    true, without = (
        measured(draw.tails(draw.starts("recheck", _RECHECK_STARTS, off), programs), measures)
        for off in (None, mechanism)
    )
    loss = mutual_excess(without, true) / scale
    if loss[np.array([masks[program] for program in programs])].mean() < draw.criteria.least_loss:
        raise Rejected(f"the loss without the {mechanism} was luck of the starts")


def _check_steadiness(
    ensemble: Ensemble, programs: list[Candidate], visible: float, rng: np.random.Generator
) -> None:
    """No step is too long for its rates, and a slight change to a start stays slight."""
    world, parted = ensemble.world, 0
    squares = (-1.0) ** np.indices((world.side, world.side)).sum(axis=0)
    for program, state in zip(programs, cycle(start.state for start in ensemble.starts)):
        jolt = 1 + 1e-3 * rng.standard_normal(state.fields.shape, np.float32)
        run = world.run(state, program.dials)
        twin = world.run(replace(state, fields=state.fields * jolt), program.dials)
        # An explicit step that is too long turns a field into a chessboard.
        if np.abs((run.state.fields * squares).mean(axis=(1, 2))).max() > 0.02:
            raise Rejected("a step is too long for the rates")
        parted += np.abs(run.gauges[-50:] - twin.gauges[-50:]).max() > visible
    if parted > 1:
        raise Rejected("it is chaotic")
