"""The theorist of living worlds: grazers on a resource, with a trait that selection moves.

It takes every dial for food. Where dials pace waves instead, it misses the law.
"""

from typing import Any

import numpy as np
from scipy.optimize import least_squares

from physim.agents.briefing import Briefing
from physim.agents.survey import Experiment, block_means, dial_effects, expanded, record
from physim.agents.theorists.answering import Theory, answer_all, gauge_noise
from physim.agents.theorists.ecology import model
from physim.agents.theorists.ecology.model import BLOCK, grow
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.contracts import Preparation
from physim.interface.program import Segment, hold
from physim.interface.recipes import Dials, draw_program

_WIRING_SHARE = 0.3
_SEASONS = 6
# The first guess, lowest and highest value of each rate in `grow`, and then of each mode's start.
_RANGES = np.array(
    [
        (0.10, 0.005, 2),
        (0.80, 0.05, 3),
        (0.05, 0.001, 2),
        (1.00, -0.9, 10),
        (0.40, 0.01, 3),
        (0.45, 0.0, 1),
        (0.05, 0.0, 1),
        (0.30, -3, 3),
        (0.55, 0.0, 1),
        (0.60, 0.05, 1),
        (1.00, 0.05, 3),
        (0.50, 0.02, 0.98),
        *[(0.0, -1.5, 1.5)] * _SEASONS,
    ]
)


def study(lab: Client, briefing: Briefing, rng: np.random.Generator) -> None:
    status = lab.status()
    ticks = BLOCK * -(-briefing.longest // BLOCK)
    count = (status.budget_left + status.reset_cost) // (ticks + status.reset_cost)
    experiments: list[Experiment] = []

    def run(program: list[Segment]) -> Floats:
        """From a fresh start. A short program's last setting is held to the common length."""
        if experiments:
            lab.reset()
        dials = expanded(program, status.dials)
        if spare := ticks - len(dials):
            program = [*program, hold(spare, dials[-1])]
        gauges = record(lab, program)
        experiments.append(Experiment(expanded(program, status.dials), gauges))
        return np.asarray(gauges[ticks // 2 :].mean(axis=0))

    for _ in range(max(2, round(_WIRING_SHARE * count))):
        patterns = rng.choice([-1, 1], (2, status.dials))
        run([hold(ticks // 4, way * pattern) for pattern in patterns for way in (1, -1)])
    wiring = _wiring(experiments)
    signs = np.sign(wiring.sum(axis=1))
    # Famine changes more than plenty does, which tells which way is up.
    low, middle, high = (run([hold(ticks, level * signs)]) for level in (-1, 0, 1))
    if np.median(np.abs(high - middle)) > np.median(np.abs(low - middle)):
        wiring, signs = -wiring, -signs
    known = Dials(status.dials, signs=signs.tolist())
    recipes = [recipe for recipe in briefing.programs for _ in range(recipe.copies)]
    for number in range(count - len(experiments)):
        run(draw_program(recipes[-1 - number % len(recipes)], known, rng))
    theory = Theory(model, _fit(experiments, wiring))
    answer_all(lab, theory, lambda goal: _plans(signs, goal), rng)


def _wiring(experiments: list[Experiment]) -> Floats:
    """Dials by gauges: each dial's share of the food near each gauge, but for one common sign."""
    effects = dial_effects(experiments, 100)
    effects /= np.concatenate([each.gauges for each in experiments]).std(axis=0)
    # Neighbouring dials overlap, and move the gauges that they share the same way.
    overlaps = effects @ effects.T
    np.fill_diagonal(overlaps, 0)
    signs = np.sign(np.linalg.eigh(overlaps)[1][:, -1:])
    aligned = signs * effects
    shares = np.maximum(aligned * np.sign(aligned.sum(axis=0)), 0) + 1e-9
    return np.asarray(signs * shares / shares.sum(axis=0))


def _fit(experiments: list[Experiment], wiring: Floats) -> dict[str, Any]:
    """Searches the shared rates. For any rates, each gauge's readout is a linear fit."""
    series = np.array([each.gauges for each in experiments])
    dials = np.array([each.dials for each in experiments])
    food = block_means(dials, BLOCK).swapaxes(0, 1) @ wiring
    readings = block_means(series, BLOCK).swapaxes(0, 1)[1::2].reshape(-1, wiring.shape[1]).T
    spread = readings.std(axis=1, keepdims=True)
    seasons = np.linspace(0, series.shape[1], _SEASONS)

    def explain(numbers: Floats) -> tuple[Floats, Floats]:
        rates, start, climate = np.split(numbers, [9, 12])
        weather = np.interp(BLOCK * (1 + np.arange(len(food))), seasons, climate)
        path = [[np.full(food.shape[1:], level) for level in start]]
        for block in food[:-1] + weather[:-1, None, None]:
            path.append(grow(rates, path[-1], block))
        modes = np.array(path[1::2]).transpose(3, 1, 0, 2).reshape(len(readings), 3, -1)
        modes = np.concatenate([modes, np.ones_like(modes[:, :1])], axis=1)
        gram = modes @ modes.swapaxes(1, 2) + np.diag([0.1, 0.1, 0.1, 1e-9])
        readout = np.linalg.solve(gram, modes @ readings[..., None])
        return readout[..., 0].T, readings - (readout * modes).sum(axis=1)

    def errors(numbers: Floats) -> Floats:
        # A mild pull toward a steady climate, which most worlds have.
        misfit = (explain(numbers)[1] / spread)[:, ::3].ravel()
        return np.concatenate([misfit, 3 * numbers[-_SEASONS:]])

    guess, low, high = _RANGES.T
    scale = np.maximum(guess, 0.05) + (guess == 0)
    best = least_squares(errors, guess, bounds=(low, high), x_scale=scale, max_nfev=20, ftol=1e-3).x
    readout, misses = explain(best)
    return {
        **dict(zip(("rates", "start", "climate"), np.split(best, [9, 12]), strict=True)),
        "seasons": seasons,
        "wiring": wiring,
        "readout": readout,
        "scatter": np.median(np.abs(misses), axis=1) / 0.6745,
        "noise": gauge_noise(series),
    }


def _plans(signs: Floats, goal: Preparation) -> Floats:
    """One level of food for the whole time, or for its second half."""
    ticks, levels = np.arange(goal.ticks)[:, None], np.linspace(-1, 1, 11)
    return np.array([u * signs * (ticks >= wait) for u in levels for wait in (0, goal.ticks // 2)])
