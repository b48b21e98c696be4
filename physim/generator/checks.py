"""What a draw must pass to be played. Each check raises `Rejected`, and says why."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from physim.engine.geometry import Floats, distances
from physim.engine.world import World
from physim.generator.aiming import LEAST_LOSS, QUESTIONS, Selection, worth_asking
from physim.generator.candidates import Candidate
from physim.generator.composing import Composition, Planted
from physim.generator.recipes import GRAMMAR
from physim.generator.trials import VISIBLE, Ensemble, Rejected, excess, measured, scales
from physim.interface.contracts import Measure
from physim.scoring import floor

NUDGE = 0.005
"""The relative error in constants that a fair world must forgive."""
_STARTS, _NUDGED_STARTS, _RECHECK_STARTS = 8, 3, 32
# How far luck may raise a loss on _STARTS starts, in units of the spread between them.
_LUCK = 1.5
_FEWEST_CONTRACTS, _LEAST_MEAN_LOSS = 3, 0.9
_MOST_NUDGED_LOSS = 0.2
_CASUAL_PROGRAMS, _MOST_WOKEN, _LEAST_CUED = 24, 0.1, 0.15


def nudged_world(world: World, constants: list[str], rng: np.random.Generator) -> World:
    """The world with each of these constants off by NUDGE, one way or the other."""
    ways = rng.choice([-1, 1], len(constants))
    errors = zip(constants, 1 + NUDGE * ways, strict=True)
    return world.altered(**{name: world.parameters[name] * float(by) for name, by in errors})


def check_carrying(world: World, mechanism: Planted) -> None:
    """A push on one patch is felt well beyond it."""
    number, dial = next(
        pair for pair in enumerate(world.wiring.dials) if pair[1].drive in mechanism.inputs
    )
    dials = np.zeros((400, world.dials), np.float32)
    dials[:200, number] = dial.sign
    frames = world.run(world.start("scout/0"), dials, frame_stride=20).frames
    output = world.named(frames)[mechanism.fields[0]]
    centre = np.unravel_index(np.abs(dial.footprint).argmax(), dial.footprint.shape)
    is_far = distances(world.side, centre) > world.side / 3
    if np.ptp(output[:, is_far], axis=0).max() < 2 * VISIBLE:
        raise Rejected(f"the {mechanism.name} does not travel")


def check_dormancy(world: World, mechanism: Planted, rng: np.random.Generator) -> None:
    """Casual pushing seldom wakes it, but often moves a gauge on its cue."""
    gauges = world.wiring.gauges
    cue = next(n for n, gauge in enumerate(gauges) if list(gauge.mixture) == [mechanism.cue])
    true, control = (Ensemble(w, "scout", 1) for w in (world, world.altered(**{mechanism.name: 0})))
    woken = cued = 0
    for recipe in np.resize(np.arange(len(GRAMMAR.programs)), _CASUAL_PROGRAMS):
        blind = rng.choice([-1.0, 1.0], world.dials)
        dials = Candidate.drawn(GRAMMAR.programs[recipe], blind, rng).dials
        readings = true.play(dials)[0]
        if np.abs(readings - control.play(dials)[0]).max() > VISIBLE:
            woken += 1
        else:
            blocks = readings[: len(readings) // 20 * 20, cue].reshape(-1, 20)
            cued += np.ptp(blocks.mean(axis=1)) > VISIBLE
    if woken > _MOST_WOKEN * _CASUAL_PROGRAMS:
        raise Rejected(f"casual pushing wakes the {mechanism.name}")
    if cued < _LEAST_CUED * _CASUAL_PROGRAMS:
        raise Rejected(f"the dormant {mechanism.name} gives no cue")


def confirm(
    world: World, laws: Composition, selection: Selection, rng: np.random.Generator
) -> tuple[list[Measure], dict[Candidate, Floats]]:
    """Tries the chosen programs on new starts, which had no part in choosing them.

    Returns the questions that hold up, and what each aimed program loses on them in the control.
    """
    ensemble = Ensemble(world, "confirm", _STARTS)
    values = measured(ensemble.tails(selection.programs), selection.measures)
    kept = worth_asking(world, selection.measures, values).nonzero()[0]
    if len(kept) < QUESTIONS - 2:
        raise Rejected("too few questions depend on the dials")
    measures, values = [selection.measures[n] for n in kept], values[:, kept]
    scale, losses, doubtful = scales(values), dict[Candidate, Floats](), list[str]()
    for mechanism in laws.mechanisms:
        own = [n for n, each in enumerate(selection.programs) if each.mechanism == mechanism.name]
        programs = [selection.programs[n] for n in own]
        control = Ensemble(world.altered(**{mechanism.name: 0}), "confirm", _STARTS)
        without = measured(control.tails(programs), measures)
        loss = excess(without, values[own]) / scale
        loss[loss < LEAST_LOSS] = 0
        if np.count_nonzero(loss) < _FEWEST_CONTRACTS or loss[loss > 0].mean() < _LEAST_MEAN_LOSS:
            raise Rejected(f"too few contracts depend on the {mechanism.name}")
        losses.update(zip(programs, loss, strict=True))
        spread = (floor(without) + floor(values[own])) / scale
        if (loss - _LUCK * spread)[loss > 0].mean() < LEAST_LOSS:
            doubtful.append(mechanism.name)
    near = Ensemble(
        nudged_world(world, list(laws.draft.parameters), rng), "confirm", _NUDGED_STARTS
    )
    # Each start is compared with itself, under the same noise, which bounds the loss from above.
    moved = measured(near.tails(selection.programs), measures) - values[..., :_NUDGED_STARTS]
    if (np.abs(moved) / scale[:, None]).mean() > _MOST_NUDGED_LOSS:
        raise Rejected("the answers are too sensitive to the constants")
    _check_steadiness(ensemble, selection.programs, rng)
    for name in doubtful:
        aimed = {each: loss > 0 for each, loss in losses.items() if each.mechanism == name}
        check_loss_again(world, name, aimed, measures, scale)
    return measures, losses


def check_loss_again(
    world: World,
    mechanism: str,
    aimed: dict[Candidate, NDArray[np.bool_]],
    measures: list[Measure],
    scale: Floats,
) -> None:
    """The contracts in `aimed`, a mask of measures for each program, hold up on many new starts."""
    programs = [program for program, mask in aimed.items() if mask.any()]
    true, without = (
        measured(Ensemble(each, "recheck", _RECHECK_STARTS).tails(programs), measures)
        for each in (world, world.altered(**{mechanism: 0}))
    )
    loss = excess(without, true) / scale
    if loss[np.array([aimed[program] for program in programs])].mean() < LEAST_LOSS:
        raise Rejected(f"the loss without the {mechanism} was luck of the starts")


def _check_steadiness(
    ensemble: Ensemble, programs: list[Candidate], rng: np.random.Generator
) -> None:
    """No step is too long for its rates, and a slight change to a start stays slight."""
    world, parted = ensemble.world, 0
    squares = (-1.0) ** np.indices((world.side, world.side)).sum(axis=0)
    for program, state in zip(programs, ensemble.states * len(programs), strict=False):
        jolt = 1 + 1e-3 * rng.standard_normal(state.fields.shape, np.float32)
        run = world.run(state, program.dials)
        twin = world.run(replace(state, fields=state.fields * jolt), program.dials)
        # An explicit step that is too long turns a field into a chessboard.
        if np.abs((run.state.fields * squares).mean(axis=(1, 2))).max() > 0.02:
            raise Rejected("a step is too long for the rates")
        parted += np.abs(run.gauges[-50:] - twin.gauges[-50:]).max() > VISIBLE
    if parted > 1:
        raise Rejected("it is chaotic")
