"""Contracts as the agent sees them, and the statistics that they ask about.

The sandbox runs this file's text for `analyse`, so it imports nothing of physim.
"""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Stat = Literal["mean", "sd", "count", "first_crossing"]
CROSSING_STATS = ("count", "first_crossing")
READING_LIMIT = 5.0
HISTORY_TICKS = 200


def public_range(stat: Stat, window: int) -> tuple[float, float]:
    """The range to which a statistic and every forecast of it are clamped."""
    return {
        "mean": (-READING_LIMIT, READING_LIMIT),
        "sd": (0.0, READING_LIMIT),
        "count": (0.0, float(window // 2)),
        "first_crossing": (0.0, float(window)),
    }[stat]


@dataclass(frozen=True, kw_only=True)
class Measure:
    """A statistic of one gauge over the last `window` ticks."""

    channel: int
    stat: Stat
    window: int
    threshold: float | None = None

    @property
    def range(self) -> tuple[float, float]:
        return public_range(self.stat, self.window)

    def measure(self, readings: ArrayLike) -> NDArray[np.float64]:
        """The statistic, from readings of all gauges shaped (..., ticks, gauges)."""
        tail = np.asarray(readings)[..., -self.window :, self.channel].astype(np.float64)
        return np.asarray(np.clip(self._statistic(tail), *self.range), np.float64)

    def _statistic(self, tail: NDArray[np.float64]) -> Any:
        if self.stat == "mean":
            return tail.mean(axis=-1)
        if self.stat == "sd":
            return tail.std(axis=-1)
        assert self.threshold is not None
        above = tail >= self.threshold
        rises = above[..., 1:] & ~above[..., :-1]
        if self.stat == "count":
            return rises.sum(axis=-1)
        return np.where(rises.any(axis=-1), rises.argmax(axis=-1) + 1, self.window)

    def to_json(self) -> dict[str, Any]:
        entries = {key: value for key, value in asdict(self).items() if value is not None}
        return {"id": entries.pop("id"), **entries} if "id" in entries else entries

    @classmethod
    def from_json(cls, entries: dict[str, Any]) -> Self:
        return cls(**entries)


@dataclass(frozen=True, kw_only=True)
class Contract(Measure):
    """Predict the statistic at the end of `program`, played from a fresh start."""

    id: int
    program: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Preparation(Measure):
    """Steer for `ticks`, so that after `hold` more at rest the statistic is inside `band`."""

    id: int
    band: list[float]
    ticks: int
    hold: int

    def passes(self, readings: ArrayLike) -> NDArray[np.bool_]:
        value = self.measure(readings)
        return (self.band[0] <= value) & (value <= self.band[1])


@dataclass(frozen=True)
class Contracts:
    predictions: list[Contract]
    preparations: list[Preparation]

    def to_json(self) -> dict[str, Any]:
        return {
            "contracts": [contract.to_json() for contract in self.predictions],
            "preparation_contracts": [contract.to_json() for contract in self.preparations],
        }

    @classmethod
    def from_json(cls, reply: dict[str, Any]) -> Self:
        return cls(
            [Contract.from_json(entries) for entries in reply["contracts"]],
            [Preparation.from_json(entries) for entries in reply["preparation_contracts"]],
        )
