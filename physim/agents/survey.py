"""Spending a budget on programs like those of the contracts."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
from scipy.signal import lfilter

from physim.agents.briefing import Briefing
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.program import Segment, change_ticks, hold, parse_program
from physim.interface.recipes import Dials, Steps, draw_program

# The share of the budget in which backward dials are told from the others.
_BLIND_SHARE = 0.3


@dataclass(frozen=True)
class Experiment:
    """Every tick since a fresh start."""

    dials: Floats
    gauges: Floats


def expanded(program: list[Segment], dials: int) -> Floats:
    return parse_program(program, dials, 10**8).expand().astype(np.float64)


def record(lab: Client, program: list[Segment] | Segment) -> Floats:
    """Play a program, and return its readings as ticks by gauges."""
    return np.asarray(lab.run(program, series=True).series)


def record_rows(lab: Client, rows: Floats) -> Floats:
    """The same, for the dials' settings at every tick."""
    changes = change_ticks(rows)
    return record(lab, list(map(hold, np.diff(np.r_[changes, len(rows)]), rows[changes])))


def block_means(values: Floats, ticks: int) -> Floats:
    """Means over whole blocks of ticks, which run down the last axis but one."""
    *lead, length, columns = values.shape
    whole = values[..., : length // ticks * ticks, :]
    return np.asarray(whole.reshape(*lead, -1, ticks, columns).mean(axis=-2))


def smoothed(values: Floats, ticks: float) -> Floats:
    """A running mean down the first axis, which forgets over `ticks`."""
    return np.asarray(lfilter([1 / ticks], [1, 1 / ticks - 1], values, axis=0))


def survey(lab: Client, briefing: Briefing, rng: np.random.Generator) -> list[Experiment]:
    """Programs from the public grammar, each from a fresh start, until no tick is left."""
    status = lab.status()
    left, experiments = status.budget_left, list[Experiment]()
    kinds = cycle(_round(briefing, rng))
    while left:
        is_blind = left > (1 - _BLIND_SHARE) * status.budget_left
        signs = _signs(status.dials, briefing, [] if is_blind else experiments, rng)
        steps, rest = next(kinds)
        program = draw_program(steps, Dials(status.dials, signs=list(signs)), rng)
        spare = left - len(expanded(program, status.dials)) - rest
        is_last = spare < status.reset_cost + briefing.longest
        if ending := rest + (max(spare, 0) if is_last else 0):
            program.append(hold(ending, np.zeros(status.dials)))
        if spare < 0:
            program = [hold(left, np.zeros(status.dials))]
        experiments.append(Experiment(expanded(program, status.dials), record(lab, program)))
        left = 0 if is_last else lab.reset()
    return experiments


def _round(briefing: Briefing, rng: np.random.Generator) -> list[tuple[Steps, int]]:
    """Each recipe as often as the contracts use it, with the ticks of rest that follow it."""
    kinds: list[tuple[Steps, int]] = [(goal.witness, goal.hold) for goal in briefing.goals]
    kinds += [(recipe, 0) for recipe in briefing.programs for _ in range(recipe.copies)]
    return [kinds[index] for index in rng.permutation(len(kinds))]


def _signs(
    count: int, briefing: Briefing, experiments: list[Experiment], rng: np.random.Generator
) -> Floats:
    """A guess at which dials are backward: two that move the same gauges apart differ in sign."""
    if not experiments or not briefing.backward_share:
        return np.where(rng.random(count) < briefing.backward_share, -1.0, 1.0)
    effects = dial_effects(experiments)
    effects /= np.linalg.norm(effects, axis=1, keepdims=True) + 1e-9
    signs = np.where(np.linalg.eigh(effects @ effects.T)[1][:, -1] < 0, -1.0, 1.0)
    # That leaves the sign of the whole open, so both are tried, the likelier more often.
    share = briefing.backward_share
    odds = [np.where(way * signs < 0, share, 1 - share).prod() for way in (1, -1)]
    return signs if rng.random() * sum(odds) <= odds[0] else -signs


def dial_effects(experiments: list[Experiment], ticks: float = 20) -> Floats:
    """The linear effect of each dial on each gauge, shaped (dials, gauges)."""
    drive = np.concatenate([smoothed(each.dials, ticks)[::5] for each in experiments])
    gauges = np.concatenate([each.gauges[::5] for each in experiments])
    drive -= drive.mean(axis=0)
    gram = drive.T @ drive
    ridge = (0.05 * np.trace(gram) / len(gram) + 1e-9) * np.eye(len(gram))
    return np.asarray(np.linalg.solve(gram + ridge, drive.T @ gauges), np.float64)
