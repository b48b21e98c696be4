"""An observer of a mosaic who is told its form and layout, and estimates every number in it.

It has one budget of experiments. Its model runs from starts and noise of its own, and sees the
true world only through the gauges. Each constant is held as its place in its public range, from 0
to 1.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import lsq_linear

from physim.arrays import Floats, Singles
from physim.contracts.constants import constant_at, place_of
from physim.engine.ports import Gauge
from physim.engine.run import record_tail
from physim.engine.state import State
from physim.engine.world import World
from physim.host.processors import in_threads
from physim.interface.tools import RESET_COST
from physim.presets import Preset

BLOCK = 10
"""Readings are compared as means of so many ticks."""
_TICKS, _REST, _WAKING = 600, 20, 300
_STARTS, _MATCHINGS = 48, 4
_STEP = 0.03
# A uniform prior, taken as the normal one of the same variance.
_PRIOR_PRECISION = 12


@dataclass(frozen=True)
class Trial:
    """The model under some constants. Arrays are experiments by blocks by gauges."""

    places: Floats
    starts: list[State]
    """Before they settle."""
    signals: Singles
    gains: Floats
    offsets: Floats
    residuals: Floats
    variances: Floats
    """Of the residuals. An experiment that is replayed badly has a larger one, and counts less."""

    @property
    def misfit(self) -> float:
        return float(np.log(self.variances).mean())


@dataclass(frozen=True)
class Posterior:
    """Laplace's approximation, about one trial."""

    about: Trial
    precision: Floats
    pull: Floats

    def centre(self, damping: float = 0) -> Floats:
        """One step of Gauss and Newton, which `damping` shortens. It stays within the ranges."""
        root = np.linalg.cholesky(self.precision + damping * np.eye(len(self.pull)))
        places = self.about.places
        step = lsq_linear(root.T, np.linalg.solve(root, self.pull), (-places, 1 - places), "bvls")
        return np.asarray((places + step.x).clip(0, 1))


class Observer:
    def __init__(self, preset: Preset, world: World, threads: int | None = 1) -> None:
        assert preset.instance
        self.ranges, self._world, self._threads = preset.instance.ranges, world, threads
        self._rng = world.stream("informed")
        count = (preset.budget + RESET_COST) // (_TICKS + RESET_COST)
        self._programs = [self._program(is_waking=not number % 3) for number in range(count)]
        starts = [world.unsettled_start(f"informed/{number}") for number in range(count)]
        self._readings = _block_means(world, starts, self._programs)
        self._floors = np.array([gauge.noise**2 / BLOCK for gauge in world.wiring.gauges])
        self._regions = world.partition("region")
        patches = [gauge.patch(world.side) * (not gauge.dead) for gauge in world.wiring.gauges]
        shares = np.array([np.bincount(self._regions.ravel(), each.ravel()) for each in patches])
        self.relevance = shares**4 / (shares**4).sum(axis=0)
        """For each gauge, its weight in judging each region. Those that straddle count little."""

    def true_places(self) -> Floats:
        return np.array([place_of(self._world.parameters[n], *r) for n, r in self.ranges.items()])

    def trial(self, places: Floats, starts: list[State] | None = None) -> Trial:
        """Without `starts`, it finds some that begin as the experiments do."""
        if starts is None:
            return self.rematched(self.trial(places, self._starts(places, len(self._programs))))
        signals = self._signals(places, starts)
        levels, means = signals.mean(axis=(0, 1)), self._readings.mean(axis=(0, 1))
        gains = _slopes(self._readings - means, signals - levels)
        residuals = self._readings - means - gains * (signals - levels)
        variances = (residuals**2).mean(axis=1, keepdims=True) + self._floors
        return Trial(places, starts, signals, gains, means - gains * levels, residuals, variances)

    def rematched(self, trial: Trial) -> Trial:
        """Each region of each experiment takes its cells from the start that rests most alike."""
        offered = self._starts(trial.places, _STARTS)
        resting = [self._programs[0][:_REST]] * _STARTS
        signals = self._signals(trial.places, offered, resting).mean(axis=1)
        seen = self._readings[:, : _REST // BLOCK].mean(axis=1)
        fields = np.array([start.fields for start in offered])
        # Better starts give better gains, which give better starts.
        for _ in range(_MATCHINGS):
            gaps = (seen[:, None] - trial.gains * signals - trial.offsets) ** 2 / self._floors
            nearest = (gaps @ self.relevance).argmin(axis=1)[:, None, self._regions]
            pieced = np.take_along_axis(fields, nearest, axis=0)
            starts = [replace(s, fields=own) for s, own in zip(trial.starts, pieced, strict=True)]
            trial = self.trial(trial.places, starts)
        return trial

    def posterior(self, trial: Trial) -> Posterior:
        """Finite differences under shared noise. What a gain or offset could do is left out."""
        residuals, centred = trial.residuals, trial.signals - trial.signals.mean(axis=(0, 1))
        # Errors last for many blocks, so the blocks are not worth as many independent readings.
        lasting = _slopes(residuals[:, 1:], residuals[:, :-1]).clip(0, 0.95)
        weights = np.sqrt((1 - lasting) / (1 + lasting) / trial.variances)

        def sensitivity(nudge: Floats) -> Singles:
            change = self._signals(trial.places + nudge, trial.starts) - trial.signals
            change -= change.mean(axis=(0, 1))
            change -= _slopes(change, centred) * centred
            return np.ravel(change * trial.gains * weights / nudge.sum()).astype(np.float32)

        nudges = np.diag(np.where(trial.places < 0.5, _STEP, -_STEP))
        rows = np.array(in_threads(sensitivity, nudges, self._threads), float)
        return Posterior(
            trial,
            rows @ rows.T + _PRIOR_PRECISION * np.eye(len(rows)),
            rows @ (residuals * weights).ravel() + _PRIOR_PRECISION * (0.5 - trial.places),
        )

    def worlds(self, posterior: Posterior, centre: Floats, count: int) -> list[World]:
        """Drawn around the centre, each with the gains and offsets that suit its constants."""
        spread = np.linalg.cholesky(np.linalg.inv(posterior.precision))
        drawn = (centre + self._rng.normal(size=(count, len(centre))) @ spread.T).clip(0, 1)
        trials = in_threads(lambda p: self.trial(p, posterior.about.starts), drawn, self._threads)
        return [self._calibrated(trial) for trial in trials]

    def _program(self, is_waking: bool) -> Singles:
        """Random holds on some of the dials. Pushing all at once wakes any dormant region."""
        rng, signs = self._rng, np.array([dial.sign for dial in self._world.wiring.dials])
        lengths = rng.integers(60, 300, _TICKS // 60)
        shape = len(lengths), len(signs)
        levels = rng.uniform(0.2, 1, shape) * (rng.random(shape) < 0.4)
        levels *= np.where(rng.random((len(lengths), 1)) < 0.25, -1, 1)
        if is_waking:
            levels[0], lengths[0] = 1, _WAKING
        rows = np.pad((levels * signs).repeat(lengths, axis=0), ((_REST, 0), (0, 0)))
        return rows[:_TICKS].astype(np.float32)

    def _starts(self, places: Floats, count: int) -> list[State]:
        model = self._model(places, [*self._world.wiring.gauges])
        return [model.unsettled_start(f"informed model/{number}") for number in range(count)]

    def _signals(
        self, places: Floats, starts: list[State], programs: list[Singles] | None = None
    ) -> Singles:
        bare = [replace(gauge, gain=1, offset=0, noise=0) for gauge in self._world.wiring.gauges]
        return _block_means(self._model(places, bare), starts, programs or self._programs)

    def _calibrated(self, trial: Trial) -> World:
        found = zip(self._world.wiring.gauges, trial.gains, trial.offsets, strict=True)
        gauges = [replace(gauge, gain=gain, offset=offset) for gauge, gain, offset in found]
        return self._model(trial.places, gauges)

    def _model(self, places: Floats, gauges: list[Gauge]) -> World:
        spans = zip(self.ranges.items(), places.tolist(), strict=True)
        world = self._world.altered(**{name: constant_at(at, *span) for (name, span), at in spans})
        return replace(world, wiring=replace(world.wiring, gauges=tuple(gauges)))


def _block_means(world: World, starts: list[State], programs: list[Singles]) -> Singles:
    settling = (world.settle, 0), (0, 0)
    runs = zip(starts, programs, strict=True)
    readings = np.array([record_tail(world, s, np.pad(u, settling), len(u))[0] for s, u in runs])
    return np.asarray(readings.reshape(len(starts), -1, BLOCK, world.gauges).mean(axis=2))


def _slopes(values: Floats | Singles, on: Floats | Singles) -> Floats:
    """For each gauge, by least squares through the origin."""
    return np.asarray((values * on).sum(axis=(0, 1)) / ((on**2).sum(axis=(0, 1)) + 1e-9))
