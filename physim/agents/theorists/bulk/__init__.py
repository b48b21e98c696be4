"""The theorist of bulk matter: it unmixes the gauges into regions, and fits a switch to each."""

from typing import Any

import numpy as np

from physim.agents.briefing import Briefing
from physim.agents.survey import Experiment, block_means, dial_effects, record
from physim.agents.theorists.answering import Theory, answer_all, gauge_noise
from physim.agents.theorists.bulk import model
from physim.agents.theorists.bulk.fit import Switch, fit_region, measured_states, start_fatigues
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.contracts import Preparation
from physim.interface.program import hold


def study(lab: Client, briefing: Briefing, rng: np.random.Generator) -> None:
    dials, gauges = _explore(lab, briefing, rng)
    laws = _fit(dials, gauges)
    answer_all(lab, Theory(model, laws), lambda goal: _plans(laws, goal), rng)


def _explore(lab: Client, briefing: Briefing, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Experiments by ticks by dials, and by gauges. Dials mostly move independently."""
    status = lab.status()
    count = max(5, status.budget_left // (max(500, briefing.longest) + status.reset_cost))
    ticks = (status.budget_left + status.reset_cost) // count - status.reset_cost
    dials, gauges = list[Floats](), list[Floats]()
    is_single = False
    for number in range(count):
        if number:
            lab.reset()
        lengths = np.diff(np.unique(np.r_[0, rng.integers(10, ticks, 7), ticks]))
        settings = rng.uniform(-1.3, 1.3, (len(lengths), status.dials))
        settings *= rng.random(settings.shape) < 0.8
        if number == count // 5:
            is_single = len(_unmix(np.array(gauges), status.dials)) == 1
        # Dials that pull apart split a lone region, which one number per region cannot describe.
        if is_single or number % 4 == 3:
            settings = rng.uniform(-0.9, 0.9, (len(lengths), 1)) + 0.25 * settings
        settings *= rng.random((len(lengths), 1)) < 0.75
        settings = np.clip(settings, -1, 1) * (np.arange(len(lengths)) > 0)[:, None]
        gauges.append(record(lab, list(map(hold, lengths, settings))))
        dials.append(settings.repeat(lengths, axis=0))
    return np.array(dials), np.array(gauges)


def _unmix(gauges: Floats, most: int) -> Floats:
    """Regions by experiments by ticks: a denoised gauge from the heart of each, from −1 to 1.

    A gauge on a border blends two regions. So, scaled to one span, the pure ones are the corners of
    the cloud of gauges, which successive projection finds.
    """
    flat = (gauges - gauges.mean(axis=(0, 1))).reshape(-1, gauges.shape[-1]) / gauge_noise(gauges)
    powers, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    powers = powers[::-1][: most + 1]
    count = int(np.argmax((powers[:-1] + 3) / (powers[1:] + 3))) + 1
    axes = axes[:, ::-1][:, :count]
    clean = flat @ axes @ axes.T
    low, high = np.quantile(clean[::4], [0.005, 0.995], axis=0)
    corners = axes * ((high - low > 4) / (high - low))[:, None]
    chosen = []
    for _ in range(count):
        chosen.append(np.linalg.norm(corners, axis=1).argmax())
        corner = corners[chosen[-1]]
        corners = corners - np.outer(corners @ corner, corner) / (corner @ corner)
    signals = (2 * clean - low - high)[:, chosen] / (high - low)[chosen]
    return np.asarray(signals.T.reshape(count, *gauges.shape[:2]))


def _wiring(dials: Floats, signals: Floats) -> Floats:
    """Dials by regions: the sign of each dial on the one region that it moves most."""
    readings = np.moveaxis(signals, 0, -1)
    effects = dial_effects([Experiment(*both) for both in zip(dials, readings, strict=True)])
    return np.asarray(np.sign(effects) * (np.abs(effects) == np.abs(effects).max(1, keepdims=True)))


def _fit(dials: Floats, gauges: Floats) -> dict[str, Any]:
    signals = _unmix(gauges, dials.shape[-1])
    wiring, count = _wiring(dials, signals), len(signals)
    couplings, regions, starts = np.zeros((count, count)), [], []
    for number, signal in enumerate(signals):
        own, others = np.flatnonzero(wiring[:, number]), np.delete(range(count), number)
        inputs = np.concatenate([dials[..., own], np.moveaxis(signals[others], 0, -1)], axis=-1)
        guess = np.r_[0.6 * wiring[own, number] / max(1, len(own)), np.zeros(len(others))]
        region = fit_region(signal, inputs, guess)
        wiring[own, number], couplings[others, number] = np.split(region.weights, [len(own)])
        regions.append(region)
        starts.append(start_fatigues(region, signal, inputs))
    switches = Switch(*np.transpose([region.switch for region in regions]))
    states = np.array([measured_states(r.switch, z) for r, z in zip(regions, signals, strict=True)])
    return {
        # The fits saw the other regions' signals, and the model has their spins.
        "coupling": switches.scale[:, None] * couplings + np.diag(switches.coupling),
        "bias": switches.bias + switches.level @ couplings,
        "speed": switches.speed,
        "fatigue_gain": switches.fatigue_gain,
        "fatigue_rate": switches.fatigue_rate,
        "wiring": wiring,
        "start_spins": states[:, 0, :, :3].mean(axis=-1).T,
        "start_fatigues": np.transpose(starts),
        "noise": gauge_noise(gauges),
        **_readout(np.concatenate(states.swapaxes(0, 1)), dials, gauges),
    }


def _readout(states: Floats, dials: Floats, gauges: Floats) -> dict[str, Floats]:
    """Each gauge as a linear function of states and dials, fitted on means of ten ticks."""
    known = np.concatenate([np.moveaxis(states, 0, -1), dials], axis=-1)
    known, seen = (np.concatenate(block_means(values, 10)) for values in (known, gauges))
    known = np.c_[known, np.ones(len(known))]
    weights = np.linalg.lstsq(known, seen)[0]
    misses = np.abs(seen - known @ weights)
    return {
        "readout": weights[:-1],
        "offset": weights[-1],
        "misfit": 0.5 * np.median(misses, axis=0),
    }


def _plans(laws: dict[str, Any], goal: Preparation) -> Floats:
    """Push the gauge one way, perhaps then the other, and let go at one of several times."""
    sensed = laws["readout"][: len(laws["speed"]), goal.channel]
    way = np.sign(laws["wiring"] @ sensed)
    ticks, times = np.arange(goal.ticks), np.linspace(0, goal.ticks, 21)[1:]
    shapes = [np.where(ticks < time, 1.0, after) for time in times for after in (0, -1)]
    return np.array([sign * shape[:, None] * way for shape in shapes for sign in (1, -1)])
