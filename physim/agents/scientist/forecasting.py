"""Forecasts as mixtures, weighed by how well each part would have forecast the experiments."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from physim.agents.scientist.simulator import STEP, Simulator
from physim.agents.survey import block_means, expanded
from physim.arrays import Floats
from physim.interface.contracts import Contract, Measure

_LEVELS = (np.arange(100) + 0.5) / 100
_CHECK_COPIES = 6
_FORECAST_COPIES = 48
_CHECK_EVERY = 100
NOISES = (0.4, 1.1, 3.0)
"""Each model is tried with these multiples of its process noise."""


def simulate(
    model: Simulator, starts: Floats, dials: Floats, rng: np.random.Generator, noise: float = 1
) -> Floats:
    """From copies by variables, and copies by steps by dials, to copies by steps by variables."""
    states, weights = starts.T.astype(np.float32, "C"), model.draw_weights(len(starts), rng)
    path = []
    for setting in dials.transpose(1, 2, 0).astype(np.float32, "C"):
        states = model.advance(states, setting, weights, rng, noise)
        path.append(states)
    return np.array(path).transpose(2, 0, 1)


class _Runs:
    """Simulated runs of some programs. `starts` is programs by copies by variables."""

    def __init__(
        self,
        model: Simulator,
        noise: float,
        programs: Floats,
        starts: Floats,
        rng: np.random.Generator,
    ) -> None:
        self.model, self.rng, self.dials = model, rng, block_means(programs, STEP)
        dials = self.dials.repeat(starts.shape[1], axis=0)
        states = simulate(model, np.concatenate(starts), dials, rng, noise)
        self.states = states[..., : len(model.offsets)].reshape(
            *starts.shape[:2], dials.shape[1], -1
        )

    def readings(self, gauge: int, programs: slice = slice(None)) -> Floats:
        """Programs by copies by ticks."""
        model, rng = self.model, self.rng
        level, slopes, direct = np.split(model.readout[:, gauge], [1, 1 + len(model.offsets)])
        clean = level + self.states[programs] @ slopes + (self.dials[programs] @ direct)[:, None]
        readings = clean.repeat(STEP, axis=-1)
        readings += model.gauge_noise[gauge] * rng.standard_normal(readings.shape, np.float32)
        return np.asarray(readings + model.misfit[gauge] * rng.normal(size=(*clean.shape[:2], 1)))


def measure_of(asked: Measure) -> Measure:
    return Measure(
        channel=asked.channel, stat=asked.stat, window=asked.window, threshold=asked.threshold
    )


def _outcomes(measure: Measure, readings: Floats) -> Floats:
    """One gauge's statistic, as if the runs had stopped at each of several ticks in turn."""
    ticks = readings.shape[-1]
    ends = range(ticks, min(max(measure.window, _CHECK_EVERY), ticks) - 1, -_CHECK_EVERY)
    alone = replace(measure, channel=0)
    return np.array([alone.measure(readings[..., :end, None]) for end in ends])


class Validation:
    """How to mix each model at each noise with, as the last part, the pool of all outcomes.

    The models replay each experiment from its own start. The last `held_back` experiments, to which
    they were not fitted, count for as much as all the others.
    """

    def __init__(
        self,
        models: list[Simulator],
        dials: Floats,
        readings: Floats,
        held_back: int,
        asked: list[Measure],
        rng: np.random.Generator,
    ) -> None:
        self.readings, seen = readings, len(dials) - held_back
        importance = np.r_[np.full(seen, 1 / seen), np.full(held_back, 1 / max(held_back, 1))]
        self.importance = importance / importance.sum()
        runs = [
            _Runs(model, noise, dials, model.starts[:, None].repeat(_CHECK_COPIES, axis=1), rng)
            for model in models
            for noise in NOISES
        ]
        measures = dict.fromkeys(map(measure_of, asked))
        self.tables = {measure: self._score_table(measure, runs, rng) for measure in measures}
        self.mean_table = np.mean(list(self.tables.values()), axis=0)

    def pool(self, measure: Measure) -> Floats:
        return _outcomes(measure, self.readings[..., measure.channel])

    def _score_table(self, measure: Measure, runs: list[_Runs], rng: np.random.Generator) -> Floats:
        """A mixture with shares w has the CRPS w·table·w, where that of the pool is 1."""
        truth = self.pool(measure)
        parts = [_outcomes(measure, each.readings(measure.channel)) for each in runs]
        samples = np.array([*parts, rng.choice(truth.ravel(), parts[0].shape)])
        misses = np.abs(samples - truth[..., None]).mean(axis=(1, 3)) @ self.importance
        # Rolling pairs each sample with another, so that none is compared with itself.
        others = [np.roll(samples, shift, axis=-1) for shift in (1, 2, 3)]
        gaps = np.mean([np.abs(samples[:, None] - each) for each in others], axis=(0, 3, 5))
        gaps = gaps @ self.importance
        table = (misses[:, None] + misses - (gaps + gaps.T) / 2) / 2
        # A statistic that never varied in the experiments must not outweigh the others.
        return np.asarray(table / (max(table[-1, -1], table.max() / 4) + 1e-9))

    def shares(self, measure: Measure | None = None) -> Floats:
        """The best mixture for one measure, drawn toward the best for all of them."""
        own = self.tables[measure_of(measure)] if measure else self.mean_table
        table, merits = (own + self.mean_table) / 2, np.zeros(len(own))
        # Stopping early keeps parts that did about equally well in the mixture.
        for _ in range(40):
            slopes = table @ softmax(merits)
            merits -= 2 * slopes / max(slopes.min(), 0.3)
        return np.asarray(softmax(merits))

    def skill(self, measure: Measure | None = None) -> float:
        """1 if the mixture made no error, and 0 if it did no better than the pool."""
        table = self.tables[measure_of(measure)] if measure else self.mean_table
        shares = self.shares(measure)
        return float(1 - shares @ table @ shares)


def padded_programs(
    contracts: list[Contract], dials: int, spare: int
) -> tuple[Floats, list[tuple[int, int]]]:
    """Each distinct program, padded with rest to one length, and each contract's row and ticks."""
    distinct = list({repr(each.program): each.program for each in contracts}.values())
    rows = [expanded(program, dials) for program in distinct]
    longest = max(map(len, rows)) + spare
    programs = np.array([np.pad(each, ((0, longest - len(each)), (0, 0))) for each in rows])
    numbers = (distinct.index(each.program) for each in contracts)
    return programs, [(at, len(rows[at])) for at in numbers]


def forecasts(
    models: list[Simulator],
    validation: Validation,
    contracts: list[Contract],
    dials: int,
    rng: np.random.Generator,
) -> list[Floats]:
    """Equally likely samples for each contract."""
    programs, places = padded_programs(contracts, dials, STEP)
    count = len(models[0].starts)
    starts = np.tile(np.arange(count), (len(programs), -(-_FORECAST_COPIES // count)))
    runs = [_Runs(m, noise, programs, m.starts[starts], rng) for m in models for noise in NOISES]
    answers = []
    for contract, (at, ticks) in zip(contracts, places, strict=True):
        alone = replace(contract, channel=0)
        readings = (each.readings(contract.channel, slice(at, at + 1))[0] for each in runs)
        parts = [alone.measure(each[:, :ticks, None]) for each in readings]
        parts.append(validation.pool(contract).ravel())
        sizes = np.array([len(part) for part in parts])
        weights = (validation.shares(contract) / sizes).repeat(sizes)
        answers.append(
            np.quantile(np.concatenate(parts), _LEVELS, weights=weights, method="inverted_cdf")
        )
    return answers
