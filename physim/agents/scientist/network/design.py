"""Experiments for a lean budget: every dial at once, and then what the networks need to know."""

import numpy as np

from physim.agents.scientist.network.structure import Model
from physim.agents.survey import block_means
from physim.arrays import Floats

_CANDIDATES = 96
_SCREENING_HOLDS, _HOLDS = (30, 130), (70, 450)
_STEPS_COMPARED = 8
_LEVELS = np.array([-0.75, -0.25, 0.25, 0.75])


def screening_program(ticks: int, dials: int, rng: np.random.Generator) -> Floats:
    """Each dial jumps between its ends and rest at times of its own, which tells them apart."""
    holds = rng.integers(*_SCREENING_HOLDS, (dials, ticks // _SCREENING_HOLDS[0] + 1))
    columns = [rng.choice([-1.0, 0, 1], len(own)).repeat(own)[:ticks] for own in holds]
    return np.array(columns).T


def informative_programs(count: int, ticks: int, model: Model, rng: np.random.Generator) -> Floats:
    """Those on which the networks disagree, or which take variables where they have seldom been."""
    weights = model.networks.numbers["from_dials"].astype(float)
    inputs = np.concatenate(weights.swapaxes(1, 2))
    programs = np.array([_program(ticks, inputs, rng) for _ in range(_CANDIDATES)])
    paths = block_means(model.play(programs, rng), _STEPS_COMPARED)
    disputes = _standardised(np.sqrt(paths.std(axis=0)).mean(axis=(1, 2)))
    seen = 1 + _visits(block_means(model.seen, _STEPS_COMPARED)).sum(axis=0)
    visits, chosen = _visits(paths.mean(axis=0)), []
    for _ in range(count):
        chosen.append((disputes + _standardised(np.sqrt(seen + visits).sum(axis=(1, 2)))).argmax())
        disputes[chosen[-1]], seen = -np.inf, seen + visits[chosen[-1]]
    return programs[chosen]


def _visits(paths: Floats) -> Floats:
    """How often each run has each variable in each part of its range."""
    parts = np.searchsorted(_LEVELS, paths)[..., None] == np.arange(len(_LEVELS) + 1)
    return np.asarray(parts.sum(axis=1))


def _standardised(merits: Floats) -> Floats:
    return np.asarray((merits - merits.mean()) / (merits.std() + 1e-9))


def _program(ticks: int, inputs: Floats, rng: np.random.Generator) -> Floats:
    parts, setting = list[Floats](), np.zeros(inputs.shape[1])
    while sum(map(len, parts)) < ticks:
        rests = setting.any() and rng.random() < 0.3
        setting = 0 * setting if rests else _setting(inputs, rng)
        length = np.exp(rng.uniform(*np.log(_HOLDS))) * (2 / 3 if rests else 1)
        parts.append(np.tile(setting, (int(length), 1)))
    return np.concatenate(parts)[:ticks].round(2)


def _setting(inputs: Floats, rng: np.random.Generator) -> Floats:
    """Mostly some of the dials of one or two fitted inputs, all turned so that they add up."""
    dials, sizes = inputs.shape[1], (inputs**2).sum(axis=1) + 1e-12
    aim = rng.normal(size=dials)
    if rng.random() < 0.85:
        picked = rng.choice(len(inputs), rng.integers(1, 3), p=sizes / sizes.sum())
        aim = rng.choice([-1, 1], len(picked)) @ inputs[picked]
    ranks = np.argsort(np.argsort(-np.abs(aim) * rng.exponential(size=dials)))
    is_turned = ranks < rng.choice([1, 2, 3, 3, 4, 5, 6, 8])
    return np.asarray(np.sign(aim) * is_turned * min(1, rng.uniform(0.3, 1.5)))
