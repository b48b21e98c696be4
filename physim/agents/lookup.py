"""The agent without a theory: it answers from the experiments most like the one asked about.

It knows the public grammar, and spends its whole budget on programs drawn from it. Every moment
of an experiment counts as an example, since it is the end of a shorter program.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from physim.agents.baselines import pushing_policy
from physim.agents.briefing import Briefing
from physim.agents.forest import Indices, features, neighbour_weights
from physim.agents.survey import Experiment, dial_effects, expanded, survey
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.contracts import Contract, Measure, Preparation
from physim.interface.grouping import group_by
from physim.interface.program import change_ticks, policy_playing

_MOMENTS = 5_000
_LEVELS = (np.arange(50) + 0.5) / 50


def lookup(lab: Client, briefing: Briefing) -> None:
    rng = np.random.default_rng(0)
    experiments = survey(lab, briefing, rng)
    contracts = lab.ready(confirm=True)
    by_measure = group_by(contracts.predictions, lambda c: (c.channel, c.stat, c.window))
    for group in by_measure.values():
        answers = zip(group, forecasts(experiments, group, rng), strict=True)
        lab.answer([{"id": c.id, "samples": samples.tolist()} for c, samples in answers])
    for goal in contracts.preparations:
        lab.answer_prep(goal.id, policy_for(experiments, goal))
    lab.finish()


def forecasts(
    experiments: list[Experiment], contracts: list[Contract], rng: np.random.Generator
) -> list[Floats]:
    """Samples for each of several contracts that ask for the same statistic of one gauge."""
    measure, dials = contracts[0], experiments[0].dials.shape[1]
    usable = [each for each in experiments if len(each.dials) >= measure.window]
    if not usable:
        return [np.array([measure.measure(each.gauges) for each in experiments])] * len(contracts)
    blends = _blends(usable, measure.channel)
    stride = 1 + sum(len(each.dials) - measure.window for each in usable) // _MOMENTS
    moments = [(e, np.arange(len(e.dials) - 1, measure.window - 2, -stride)) for e in usable]
    known = np.concatenate([features(e.dials, blends, measure.window, at) for e, at in moments])
    outcomes = np.concatenate([_outcomes(each, measure, ends) for each, ends in moments])
    groups = np.repeat(np.arange(len(usable)), [len(ends) for _, ends in moments])
    programs = [expanded(contract.program, dials) for contract in contracts]
    asked = [features(rows, blends, measure.window, np.array([len(rows) - 1])) for rows in programs]
    weights = neighbour_weights(known, outcomes, groups, np.concatenate(asked), rng)
    return [np.quantile(outcomes, _LEVELS, weights=row, method="inverted_cdf") for row in weights]


def _blends(experiments: list[Experiment], channel: int) -> Floats:
    """The dials, weighed by their effect on this gauge, and on all gauges together."""
    effects = dial_effects(experiments)
    own, shared = effects[:, channel], np.linalg.svd(effects)[0][:, 0]
    blends = np.stack([own, own**3, shared], axis=1)
    return np.asarray(blends / (np.abs(blends).sum(axis=0) + 1e-12))


def _outcomes(experiment: Experiment, measure: Measure, ends: Indices) -> Floats:
    """The statistic, as if the experiment had stopped at each of these ticks."""
    windows = sliding_window_view(experiment.gauges[:, measure.channel], measure.window)
    return replace(measure, channel=0).measure(windows[ends - measure.window + 1, :, None])


def policy_for(experiments: list[Experiment], goal: Preparation) -> str:
    """Play again the stretch of an experiment that most safely led into the band."""
    found = [(*_safest_release(each, goal), each.dials) for each in experiments]
    safety, release, dials = max(found, key=lambda entry: entry[0])
    if not safety:
        return pushing_policy(goal, dials.shape[1])
    padded = np.r_[np.zeros((goal.ticks, dials.shape[1])), dials[:release]]
    return playback_policy(padded[-goal.ticks :])


def playback_policy(rows: Floats) -> str:
    """Code that sets the dials to each row in turn."""
    changes = change_ticks(rows)
    changes = changes[:: 1 + rows[changes].size // 8_000]  # Long ramps would outgrow the code limit
    return policy_playing(rows[changes].round(3).repeat(np.diff(changes, append=len(rows)), axis=0))


def _safest_release(experiment: Experiment, goal: Preparation) -> tuple[float, int]:
    """A tick after which the dials rested and the goal was met, and how far that can be trusted."""
    pushed = np.r_[0, np.cumsum(np.abs(experiment.dials).sum(axis=1))]
    releases = np.arange(1, len(experiment.dials) - goal.hold + 1)
    releases = releases[pushed[releases + goal.hold] == pushed[releases]]
    if not len(releases):
        return 0.0, 0
    values = _outcomes(experiment, goal, releases + goal.hold - 1)
    low, high = goal.band
    depth = np.maximum(np.minimum(values - low, high - values) / (high - low), 0)
    # A push that came before the policy's first tick cannot be played again.
    effort = pushed[releases] - pushed[np.maximum(releases - goal.ticks, 0)]
    safety = np.sqrt(depth * effort) * (effort / np.maximum(pushed[releases], 1e-9)) ** 2
    return float(safety.max()), int(releases[safety.argmax()])
