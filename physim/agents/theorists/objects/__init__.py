"""The study of lasting objects: which gauges see each one, and how hard a famine it can bear."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from physim.agents.briefing import Briefing
from physim.agents.survey import block_means, record
from physim.agents.theorists.answering import Theory, answer_all
from physim.agents.theorists.objects import model
from physim.agents.theorists.objects.fit import Cluster, ObjectModel, find_objects
from physim.agents.theorists.objects.model import STRIDE
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.contracts import Preparation
from physim.interface.program import hold

_PUSH_TICKS = 220
_AFTER_TICKS = 60
_ROUNDS = 3


@dataclass
class Pushes:
    """Experiments of one length, each a push from a fresh start, as means over strides."""

    lab: Client
    ticks: int
    dials: list[Floats]
    gauges: list[Floats]

    def push(self, setting: Floats) -> None:
        self.lab.reset()
        program = [hold(_PUSH_TICKS, setting), hold(self.ticks - _PUSH_TICKS, 0 * setting)]
        self.gauges.append(block_means(record(self.lab, program), STRIDE))
        self.dials.append(np.outer(np.arange(0, self.ticks, STRIDE) < _PUSH_TICKS, setting))

    @property
    def room(self) -> int:
        status = self.lab.status()
        return status.budget_left // (self.ticks + status.reset_cost)


def study(lab: Client, briefing: Briefing, rest: Floats, rng: np.random.Generator) -> None:
    count = lab.status().dials
    noise = np.diff(rest, axis=0).std(axis=0) / np.sqrt(2) + 1e-6
    drifts = bool((np.ptp(gaussian_filter1d(rest, 20, axis=0), axis=0) > 8 * noise).sum() > 2)
    ticks = max(_PUSH_TICKS + _AFTER_TICKS, drifts * briefing.longest // STRIDE * STRIDE)
    pushes = Pushes(lab, ticks, [], [])
    for setting in np.r_[np.eye(count), -np.eye(count)]:
        pushes.push(setting)
    course = _course(np.array(pushes.gauges), drifts)
    stages = _stages(np.array(pushes.gauges) - course, noise)

    def find() -> list[Cluster]:
        changes = np.array(pushes.gauges) - course
        changes[..., list(stages)] = 0
        return find_objects(np.array(pushes.dials), changes, np.r_[[course]], noise)

    for rounds in range(1 if drifts else _ROUNDS, 0, -1):
        for setting in _next_settings(find(), pushes.room // rounds, rng):
            pushes.push(setting)
    laws = _laws(pushes, find(), course, stages) | {"noise": noise}
    answer_all(lab, Theory(model, laws), lambda goal: _plans(laws, goal), rng)


def _course(probes: Floats, drifts: bool) -> Floats:
    """Strides by gauges, at rest. Most dials leave a given gauge alone, so it is the median."""
    if drifts:
        return np.asarray(gaussian_filter1d(np.median(probes, axis=0), 1, axis=0))
    return np.tile(probes[:, 0].mean(axis=0), (probes.shape[1], 1))


def _stages(changes: Floats, noise: Floats) -> dict[int, int]:
    """The dial that works each gauge's apparatus: it moves that gauge and no other."""
    moved = np.abs(changes - changes[:, :1]).max(axis=1) / noise
    moved = (moved - np.median(moved, axis=0)).reshape(2, -1, len(noise)).max(axis=0)
    second, first = np.sort(moved, axis=1)[:, -2:].T
    lone = np.flatnonzero((first > 5) & (first > 3 * second))
    return {int(moved[dial].argmax()): int(dial) for dial in lone}


def _objects(clusters: list[Cluster]) -> list[ObjectModel]:
    return [body for cluster in clusters for body in (cluster.host, cluster.tenant)]


def _next_settings(clusters: list[Cluster], count: int, rng: np.random.Generator) -> Floats:
    """Famines that should bring many objects near to their limits."""
    weights = np.array([body.weights for body in _objects(clusters)]).T
    strongest = weights[np.arange(len(weights)), np.abs(weights).argmax(axis=1)]
    shape = count, 12, len(weights)
    is_unsure = rng.random(shape) < 0.5 * np.exp(-np.abs(strongest) / 0.2)
    ways = np.where(is_unsure, -1, 1) * np.sign(strongest)
    settings = ways * rng.uniform(0.2, 1, shape) * (rng.random(shape) < 0.65)
    nearness = np.exp(-(((settings @ weights - 1.05) / 0.25) ** 2)).sum(axis=-1)
    return np.asarray(settings[np.arange(count), nearness.argmax(axis=1)].round(2))


def _laws(
    pushes: Pushes, clusters: list[Cluster], course: Floats, stages: dict[int, int]
) -> dict[str, Any]:
    dials, gauges, objects = np.array(pushes.dials), np.array(pushes.gauges), _objects(clusters)
    strain, left = np.array([body.history(dials) for body in objects]).swapaxes(0, 1)
    left[1::2] *= left[::2]
    shares, response = np.zeros((2, len(objects), gauges.shape[-1]))
    floor, scatter = np.zeros((2, gauges.shape[-1]))
    for number, cluster in enumerate(clusters):
        own = slice(2 * number, 2 * number + 2)
        for gauge in set(cluster.gauges) - set(stages):
            floor[gauge], shares[own, gauge], response[own, gauge], scatter[gauge] = _readout(
                gauges[..., gauge], course[:, gauge], strain[own], left[own]
            )
    return {
        "wiring": np.transpose([body.weights for body in objects]),
        "speed": np.array([body.speed for body in objects]),
        "escape": np.array([body.escape for body in objects]),
        "limit_sd": 0.05,
        "floor": floor,
        "shares": shares,
        "response": response,
        "scatter": scatter,
        **_courses(gauges, course, stages, dials.shape[-1]),
    }


def _readout(
    seen: Floats, course: Floats, strain: Floats, left: Floats
) -> tuple[float, Floats, Floats, float]:
    """A gauge's empty reading, the shares of host and tenant, its response to strain, its scatter.

    The empty reading enters as a product, so it is found first, where the host is surely gone.
    """
    is_gone = left[0] < 0.05
    floor = float(np.median(seen[is_gone] if is_gone.any() else seen))
    known = np.r_[(1 - left) * (floor - course), strain * left].reshape(4, -1)
    change = (seen - course).ravel()
    weights = np.linalg.solve(known @ known.T + 0.01 * np.eye(4), known @ change)
    errors = (change - weights @ known).reshape(seen.shape)
    errors = gaussian_filter1d(errors, 2, axis=1)[left[1] >= np.median(left[1])]
    shares = weights[:2] + (is_gone.any() and 1 - weights[:2].sum()) * np.array([1, 0])
    return floor, shares, weights[2:], 1.4 * float(np.median(np.abs(errors)))


def _courses(gauges: Floats, course: Floats, stages: dict[int, int], dials: int) -> dict[str, Any]:
    """What each gauge reads along its way: through time, or else along its stage."""
    reach = _PUSH_TICKS // STRIDE
    courses = np.pad(course.T, ((0, 0), (0, max(0, 2 * reach - len(course)))), "edge")
    moves, origin = np.zeros((dials, len(courses))), np.zeros(len(courses))
    for gauge, dial in stages.items():
        track = np.r_[gauges[dials + dial, :reach, gauge][::-1], gauges[dial, :reach, gauge]]
        courses[gauge] = np.pad(track, (0, courses.shape[1] - len(track)), "edge")
        moves[dial, gauge], origin[gauge] = 1 / STRIDE, reach
    return {
        "courses": courses,
        "stages": moves,
        "clocks": (origin == 0) / STRIDE,
        "origin": origin,
        "jitter": np.where(origin == 0, 1.2, 0.5),
    }


def _plans(laws: dict[str, Any], goal: Preparation) -> Floats:
    """Slide the gauge's stage for one of many times, or else starve what it sees."""
    ticks, stage = np.arange(goal.ticks)[:, None], np.sign(laws["stages"][:, goal.channel])
    if stage.any():
        times = np.linspace(1, goal.ticks, 30)
        return np.array([way * stage * (ticks < time) for time in times for way in (1, -1)])
    seen = laws["wiring"][:, np.abs(laws["shares"][:, goal.channel]) > 0].T
    starving = [np.sign(weights) * (np.abs(weights) > 0.1) for weights in (*seen, seen.sum(axis=0))]
    everything = np.sign(laws["wiring"].sum(axis=1))
    return np.array([np.tile(setting, (goal.ticks, 1)) for setting in (*starving, everything)])
