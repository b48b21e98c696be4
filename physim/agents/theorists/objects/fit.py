"""Finding objects among the gauges, and the dose of each dial that kills them."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.signal import lfilter
from scipy.special import expit

from physim.agents.theorists.objects.model import FADING, STRIDE
from physim.arrays import Floats

_MOST_OBJECTS = 10
_STEPS = 12
_SPEED = 0.03
_ESCAPE = 1e-3


@dataclass(frozen=True)
class ObjectModel:
    weights: Floats
    """The strain that each dial brings in the end. A strain of 1 kills."""
    speed: float = _SPEED
    escape: float = 0.0
    """One over the ticks in which it drifts out from under its dials."""

    def history(self, dials: Floats, blur: float = 0.03) -> tuple[Floats, Floats]:
        """Its strain and its mass, each as experiments by strides."""
        ticks = STRIDE * (np.arange(dials.shape[1]) + 0.5)
        famine = dials @ self.weights * np.exp(-((self.escape * ticks) ** 2))
        strain = _following(famine, self.speed)
        dead = expit((np.maximum.accumulate(strain, axis=1) - 1) / blur)
        # A death comes, on average, halfway through a stride.
        gone = _following(dead, FADING)
        return strain, 1 - (gone + np.pad(gone[:, :-1], ((0, 0), (1, 0)))) / 2


@dataclass(frozen=True)
class Cluster:
    """Gauges that see one host and its tenant. A tenant that no dial reaches is just the host."""

    gauges: list[int]
    host: ObjectModel
    tenant: ObjectModel


def _following(target: Floats, speed: float) -> Floats:
    kept = (1 - speed) ** STRIDE
    return np.asarray(lfilter([1 - kept], [1, -kept], target, axis=1))


def find_objects(dials: Floats, changes: Floats, courses: Floats, noise: Floats) -> list[Cluster]:
    """`changes` are readings less their resting `courses`: experiments by strides by gauges."""
    flat = changes.reshape(-1, len(noise))
    clarity = np.quantile(np.abs(flat), 0.98, axis=0) / noise
    alike = np.abs(np.corrcoef(flat.T + 1e-9 * np.arange(len(flat))))
    leads: list[int] = []
    for gauge in np.argsort(-clarity):
        if not leads or (clarity[gauge] > 4 and alike[gauge, leads].max() < 0.85):
            leads.append(gauge)
    leads = leads[:_MOST_OBJECTS]
    owners = alike[:, leads].argmax(axis=1)
    return [
        Cluster(
            np.flatnonzero(owners == number).tolist(),
            *_fit_pair(dials, changes[..., lead], courses[..., lead]),
        )
        for number, lead in enumerate(leads)
    ]


def _fit_pair(dials: Floats, change: Floats, course: Floats) -> tuple[ObjectModel, ObjectModel]:
    """A lone object, unless a tenant explains the gauge much better."""
    change = change / np.quantile(np.abs(change), 0.98)
    count, drifts = dials.shape[-1], bool(np.ptp(course) > 0)
    start = _first_guess(dials, change)

    def objects(numbers: Floats) -> list[ObjectModel]:
        speed = _SPEED * np.exp(np.clip(numbers[0], -2, 2))
        escape = drifts * _ESCAPE * np.exp(np.clip(numbers[1], -3, 3))
        return [ObjectModel(weights, speed, escape) for weights in numbers[2:].reshape(-1, count)]

    def errors(numbers: Floats, blur: float) -> Floats:
        left, columns = np.ones_like(change), []
        for body in objects(numbers):
            strain, mass = body.history(dials, blur)
            left = left * mass
            columns += [1 - left, strain * left, *([(1 - left) * course] if drifts else [])]
        known = np.reshape(columns, (len(columns), -1))
        fitted = np.linalg.solve(
            known @ known.T + 1e-3 * np.eye(len(known)), known @ change.ravel()
        )
        return np.concatenate([change.ravel() - fitted @ known, 0.15 * numbers])

    def fit(numbers: Floats) -> tuple[float, Floats]:
        for blur in (0.15, 0.04):
            found = least_squares(errors, numbers, args=(blur,), ftol=1e-2, max_nfev=_STEPS)
            numbers = found.x
        return found.cost, numbers

    cost, numbers = fit(np.r_[0, 0, start])
    strongest = np.argsort(-np.abs(numbers[2:]))[:2]
    if len(strongest) == 2 and np.abs(numbers[2:][strongest]).min() > 0.6:
        halves = np.eye(count)[strongest] * np.sign(numbers[2:]) * 2
        pairs = [fit(np.r_[numbers[:2], order.ravel()]) for order in (halves, halves[::-1])]
        paired_cost, paired = min(pairs, key=lambda entry: entry[0])
        if paired_cost < 0.6 * cost:
            host, tenant = objects(paired)
            return host, tenant
    return objects(numbers)[0], ObjectModel(np.zeros(count))


def _first_guess(dials: Floats, change: Floats) -> Floats:
    """Weights from a straight fit of the loss to the dials."""
    loss = np.abs(change).mean(axis=1)
    known = np.c_[dials.mean(axis=1), np.ones(len(loss))]
    weights = np.linalg.lstsq(known, loss)[0][:-1]
    return np.asarray(1.6 * weights / (np.abs(weights).max() + 1e-9))
