"""Collective variables: the few signals that all of the gauges are mixtures of.

Principal components give their number and remove most of the noise. Each variable is then one
gauge, denoised. Those gauges are chosen so that the others are mixtures of as few as possible,
since laws tend to be simplest in such variables.
"""

from dataclasses import dataclass

import numpy as np

from physim.agents.scientist.fitting import Data
from physim.agents.scientist.kernels import BLOCK
from physim.agents.scientist.simulator import STEP
from physim.agents.survey import block_means
from physim.arrays import Floats

_MOST_VARIABLES = 10
# With more components than this no model can be complete, so a quick one of the strongest will do.
_TOO_MANY, _STRONGEST = 12, 4
_LEAST_POWER = 4.0  # In units of the noise.
_LEAST_SHARE = 0.004  # Of the strongest component's power.


@dataclass(frozen=True)
class Variables:
    gauges: list[int]
    origins: Floats
    scales: Floats
    unmixing: Floats
    """Gauges by variables."""
    offsets: Floats
    gauge_noise: Floats

    def of(self, readings: Floats) -> Floats:
        return np.asarray(readings @ self.unmixing + self.offsets)

    def data(self, dials: Floats, readings: Floats) -> Data:
        """From experiments by ticks by dials, and by gauges."""
        seen, noise = self.of(readings), self.unmixing.T * self.gauge_noise**2 @ self.unmixing
        first = seen[:, :STEP].mean(axis=1)
        return Data(block_means(dials, STEP), block_means(seen, BLOCK), first, noise / BLOCK)


def noise_of(series: Floats) -> Floats:
    """The standard deviation of the noise in each column, from experiments by times by columns."""
    # The median of a normal second difference is this many of the noise's standard deviations.
    return np.asarray(np.median(np.abs(np.diff(series, 2, axis=1)), axis=(0, 1)) / 1.652)


def find_variables(
    readings: Floats, earlier: Variables | None = None, most: int | None = None
) -> Variables:
    """Earlier variables keep their meaning, so that equations written in them still hold.

    Without `most`, there are as many as one system of equations can hold.
    """
    noise = np.maximum(noise_of(readings), 0.01 * readings.std(axis=(0, 1)) + 1e-4)
    blocks = np.concatenate(block_means(readings, BLOCK))
    mean = blocks.mean(axis=0)
    whitened = (blocks - mean) / noise * BLOCK**0.5
    powers, axes = np.linalg.eigh(whitened.T @ whitened / len(blocks))
    kept = list(earlier.gauges) if earlier else []
    count = (powers > max(_LEAST_POWER, _LEAST_SHARE * powers[-1])).sum()
    most = most or (_STRONGEST if count > _TOO_MANY else _MOST_VARIABLES)
    axes = axes[:, -max(int(min(count, most)), len(kept), 1) :]
    chosen = _purest_gauges(axes, whitened @ axes, kept)
    unmixing = (axes / noise[:, None]) @ axes[chosen].T * noise[chosen]
    denoised = (blocks - mean) @ unmixing + mean[chosen]
    low, origins, high = np.quantile(denoised, [0.001, 0.5, 0.999], axis=0)
    scales = np.maximum((high - low) / 2, 8 * noise[chosen])
    if earlier:
        origins[: len(kept)] = earlier.origins
        scales[: len(kept)] = np.maximum(earlier.scales, scales[: len(kept)] / 3)
    offsets = (mean[chosen] - mean @ unmixing - origins) / scales
    return Variables(chosen, origins, scales, unmixing / scales, offsets, noise)


def _purest_gauges(axes: Floats, components: Floats, kept: list[int]) -> list[int]:
    """One gauge for each component, by exchanges from a greedy start."""
    spreads = components.std(axis=0) + 1e-9
    loadings = axes * spreads
    changes = np.atleast_2d(np.cov(np.diff(components / spreads, axis=0).T))
    strengths = np.linalg.norm(loadings, axis=1) + 1e-9

    def impurity(chosen: list[int]) -> float:
        basis = loadings[chosen] / strengths[chosen, None]
        if np.linalg.svd(axes[chosen], compute_uv=False)[-1] < 0.02:
            return np.inf
        shares = (loadings @ np.linalg.inv(basis) / (0.04 * strengths[:, None] + 0.3)) ** 2
        # Where two bases are equally sparse, take the one whose variables change independently.
        together = basis @ changes @ basis.T + 1e-12 * np.eye(len(chosen))
        dependence = np.log(together.diagonal()).sum() - np.linalg.slogdet(together)[1]
        return float(
            (shares / (1 + shares)).sum() + dependence - 0.1 * np.log(strengths[chosen]).sum()
        )

    chosen, rest = list(kept), axes
    for number in range(axes.shape[1]):
        if number == len(chosen):
            chosen.append(int(np.linalg.norm(rest, axis=1).argmax()))
        taken = rest[chosen[number]]
        rest = rest - np.outer(rest @ taken, taken) / (taken @ taken + 1e-12)
    for _ in range(3):
        for at in range(len(kept), len(chosen)):
            swaps = ([*chosen[:at], gauge, *chosen[at + 1 :]] for gauge in range(len(axes)))
            chosen = min([chosen, *swaps], key=impurity)
    return chosen
