"""A player that tries flips on copies of the pattern, and makes those with the best outcome."""

import numpy as np
from numpy.typing import NDArray

from physim.host.compiling import kernel
from physim.life import plane
from physim.life.direct import step, toggle
from physim.life.game import CAGas
from physim.life.plane import BOTTOM, LEFT, RIGHT, TOP, Integers

HORIZON = 4  # Generations that each trial runs.
DISCOUNT = 0.6  # Later trouble matters less, since later flips can still mend it.
AREA_CHARGE = 0.5  # The share of the episode's length for which new area is charged.
BEAM = 3  # How many of the best plans are extended by another flip.
MOST_CANDIDATES = 400
MOST_FLIPS = 8

Cell = tuple[int, int]
Scores = NDArray[np.float64]
Buffers = tuple[Integers, Integers, Integers]


@kernel
def _run_trials(
    words: Integers, bounds: Integers, plans: Integers, buffers: Buffers, outcomes: Scores
) -> None:
    """Fill `outcomes[plan, generation]` with the changes and the area."""
    trial, spare, box = buffers
    for plan in range(len(plans)):
        count = len(words)
        for index in range(count):
            for field in range(3):
                trial[index, field] = words[index, field]
        for edge in range(4):
            box[edge] = bounds[edge]
        for flip in range(plans.shape[1]):
            x, y = plans[plan, flip, 0], plans[plan, flip, 1]
            count, _ = toggle(trial, count, x, y)
            box[LEFT], box[RIGHT] = min(box[LEFT], x), max(box[RIGHT], x)
            box[TOP], box[BOTTOM] = min(box[TOP], y), max(box[BOTTOM], y)
        for ahead in range(outcomes.shape[1]):
            count, _, changes = step(trial, count, spare, box)
            width, height = box[RIGHT] - box[LEFT] + 1.0, box[BOTTOM] - box[TOP] + 1.0
            outcomes[plan, ahead, 0], outcomes[plan, ahead, 1] = changes, width * height


def plan(game: CAGas) -> list[Cell]:
    """The flips for this generation, by a beam search for changes without new area."""
    candidates = _candidates(game)
    if not len(candidates):
        return []
    words = plane.pack(game.universe.cells())
    beam = np.empty((1, 0, 2), dtype=np.int64)
    best, best_score = beam[0], _scores(game, words, beam)[0]
    for _ in range(min(game.flips_left, MOST_FLIPS)):
        prefixes = np.repeat(beam, len(candidates), axis=0)
        plans = np.concatenate((prefixes, np.tile(candidates, (len(beam), 1))[:, None]), axis=1)
        scores = _scores(game, words, plans)
        ranking = np.argsort(-scores, kind="stable")[:BEAM]
        beam = plans[ranking]
        if scores[ranking[0]] > best_score:
            best, best_score = beam[0], scores[ranking[0]]
    return [(x, y) for x, y in best.tolist()]


def _candidates(game: CAGas) -> Integers:
    """The cells of the viewport that live or touch a live cell."""
    alive = np.pad(game.viewport(), 1)
    near = alive[:-2] | alive[1:-1] | alive[2:]
    cells = np.argwhere(near[:, :-2] | near[:, 1:-1] | near[:, 2:])[:, ::-1]
    stride = 1 + len(cells) // MOST_CANDIDATES
    return cells[game.universe.generation % stride :: stride]


def _scores(game: CAGas, words: Integers, plans: Integers) -> Scores:
    """Each plan's coming changes, less the changes that its new area would cancel."""
    universe, length = game.universe, game.settings.num_generations
    horizon = min(HORIZON, length - universe.generation)
    outcomes = np.empty((len(plans), horizon, 2))
    # Within the horizon, life spreads from a word to at most three columns of nearby rows.
    trial = np.empty((3 * (2 * HORIZON + 1) * (len(words) + MOST_FLIPS), 3), dtype=np.int64)
    bounds = np.array(universe.bounds)
    _run_trials(words, bounds, plans, (trial, np.empty_like(trial), bounds.copy()), outcomes)
    changes, area = outcomes.transpose(2, 0, 1)
    changes[:, 0] += plans.shape[1]
    usual_changes = max(universe.changes / (universe.generation + 1), universe.population)
    growth = (area - universe.area) / universe.area
    gains = changes - AREA_CHARGE * length * usual_changes * growth
    weights = np.cumprod([1.0] + [DISCOUNT] * (horizon - 1))
    # Rounded, so that ties fall the same way on every processor.
    return np.asarray((gains * weights).sum(axis=1).round(6))
