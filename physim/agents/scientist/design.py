"""Experiments: sweeps and random programs, and then those on which the models disagree most."""

import numpy as np

from physim.agents.scientist.equations import Equations
from physim.agents.scientist.forecasting import simulate
from physim.agents.scientist.simulator import STEP, Simulator
from physim.agents.survey import block_means
from physim.arrays import Floats

_CANDIDATES = 96
_COPIES = 3
_WINDOW = 90
_SWEEP_TICKS = 290
_SCREENING_HOLDS = (15, 60)


def wiring_of(equations: Equations) -> Floats:
    """Inputs by dials: each dial's sign on the input that it moves most, or on one of its own."""
    found = [weights / np.abs(weights).max() for weights in equations.inputs.values()]
    weights = np.array([*found, *(1e-3 * np.eye(equations.dials))])
    wiring = np.sign(weights) * (np.abs(weights).argmax(axis=0) == np.arange(len(weights))[:, None])
    return np.asarray(wiring[wiring.any(axis=1)])


def sweeps(ticks: int, dials: int) -> Floats:
    """Programs that ramp each dial alone through its range, since random settings miss a peak."""
    each = max(ticks // _SWEEP_TICKS, 1)
    rows = np.zeros((-(-dials // each) * each, ticks // each, dials))
    for number, part in enumerate(rows):
        part[:, number % dials] = np.linspace(-1, 1, len(part)) * (-1) ** (number // dials)
    programs = rows.reshape(-1, each * rows.shape[1], dials).round(3)
    return np.pad(programs, ((0, 0), (0, ticks % each), (0, 0)))


def screening_program(ticks: int, dials: int, rng: np.random.Generator) -> Floats:
    """Short, hard pushes on every dial with random signs, to cross a threshold many times."""
    lengths = rng.integers(*_SCREENING_HOLDS, ticks // _SCREENING_HOLDS[0] + 1)
    signs = rng.choice([-1, 1], (len(lengths), dials))
    levels = signs * rng.uniform(0.5, 1.3, (len(lengths), 1)).clip(0, 1).round(3)
    return np.asarray(levels.repeat(lengths, axis=0)[:ticks])


def random_program(ticks: int, wiring: Floats, rng: np.random.Generator) -> Floats:
    """Ticks by dials: holds, rests, trains of pulses and ramps, of widely different lengths."""
    parts, setting = list[Floats](), np.zeros(wiring.shape[1])
    while sum(map(len, parts)) < ticks:
        kind, before, setting = rng.random(), setting, _setting(wiring, rng)
        if rng.random() < 0.2:
            setting = np.where(setting == 0, before, setting)
        shape: Floats = np.ones(int(np.exp(rng.uniform(np.log(20), np.log(400)))))
        if kind < 0.3 and (before.any() or not parts):
            setting = 0 * setting
        elif kind > 0.9:
            first, last = rng.permutation([rng.choice([-1, 0, 0]), 1])
            shape = np.linspace(first, last, 80 + len(shape))
        elif kind > 0.8:
            period = int(np.exp(rng.uniform(np.log(20), np.log(120))))
            width = period * rng.uniform(0.2, 0.6)
            shape = np.where(np.arange(80 + len(shape)) % period < width, 1.0, 0.0)
        parts.append(np.outer(shape, setting))
    return np.concatenate(parts)[:ticks].round(3)


def _setting(wiring: Floats, rng: np.random.Generator) -> Floats:
    """Dials alone, or whole inputs together. Many are at the end of their range."""
    groups = wiring if rng.random() < 0.4 else np.eye(wiring.shape[1])
    # Mostly a few at once, since an effect that rises and falls is hard to trace among many.
    chosen = rng.permutation(len(groups))[: rng.geometric(0.4)]
    levels = rng.choice([-1, 1], len(chosen)) * rng.uniform(0.1, 1.3, len(chosen)).clip(0, 1)
    return np.asarray(levels @ groups[chosen])


def _strong_program(ticks: int, wiring: Floats, rng: np.random.Generator) -> Floats:
    """A few long pushes, on most inputs at once and at full strength."""
    ends = np.sort(rng.integers(ticks, size=3))
    levels = rng.choice([-1, -1, 0, 1, 1], (len(ends) + 1, len(wiring)))
    return np.asarray((levels @ wiring)[np.searchsorted(ends, np.arange(ticks))])


def informative_programs(
    count: int, seen: Floats, wiring: Floats, models: list[Simulator], rng: np.random.Generator
) -> Floats:
    """Of many programs, those on which the models disagree or expect something not yet seen.

    `seen` is the sensed variables so far, as experiments by ticks by variables.
    """
    kinds = [random_program, random_program, _strong_program] * (_CANDIDATES // 3)
    programs = np.array([kind(seen.shape[1], wiring, rng) for kind in kinds])
    starts = rng.integers(len(seen), size=len(kinds)).repeat(_COPIES)
    dials = block_means(programs, STEP).repeat(_COPIES, axis=0)
    runs = [simulate(model, model.starts[starts], dials, rng, noise=0) for model in models]
    paths = np.stack([run[..., : seen.shape[2]] for run in runs], axis=1)
    paths = paths.reshape(len(kinds), -1, *paths.shape[2:])
    # Means and spreads over windows, since a mere drift in phase teaches little.
    means, squares = (block_means(paths**power, _WINDOW // STEP) for power in (1, 2))
    outcomes = np.concatenate([means, np.sqrt((squares - means**2).clip(0))], axis=-1)
    disputes = np.sqrt(outcomes.std(axis=1)).mean(axis=(1, 2))
    merits = disputes / (np.median(disputes) + 1e-9)
    # A variable that has only crept so far may do something new if it is driven further.
    reaches = np.concatenate([means, -means], axis=-1).max(axis=2).min(axis=1)
    record = block_means(np.concatenate([seen, -seen], axis=-1), _WINDOW).max(axis=(0, 1))
    chosen = []
    for _ in range(count):
        chosen.append((merits + 3 * (reaches - record).clip(0, 0.3).sum(axis=1)).argmax())
        merits[chosen[-1]], record = -np.inf, np.maximum(record, reaches[chosen[-1]])
    return programs[chosen]
