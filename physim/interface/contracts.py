"""Contracts as the agent sees them, and the statistics that they ask about.

The sandbox runs this file's text for `analyse`, so it imports nothing of physim.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

READING_LIMIT = 5.0
HISTORY_TICKS = 200


class Statistic(NamedTuple):
    words: str
    compute: Callable[[Any], Any]
    """Along the last axis: of the readings, or with a threshold of whether each tick is a rise."""
    range: Callable[[int], tuple[float, float]]
    """For a window, the range to which it and every forecast of it are clamped."""
    guess: Callable[[Any, Any, int], Any]
    """A wide forecast's quantiles, from their levels, a unit normal's, and the window."""
    resolution: Callable[[int], float] | None = None
    """For a window, a difference too slight to ask about. With none, that is the gauge's noise."""
    has_threshold: bool = False


STATISTICS = {
    "mean": Statistic(
        "mean",
        lambda tail: tail.mean(axis=-1),
        lambda window: (-READING_LIMIT, READING_LIMIT),
        lambda levels, bell, window: 0.6 * bell,
    ),
    "sd": Statistic(
        "standard deviation",
        lambda tail: tail.std(axis=-1),
        lambda window: (0.0, READING_LIMIT),
        lambda levels, bell, window: 0.3 * abs(bell),
    ),
    "count": Statistic(
        "rises",
        lambda rises: rises.sum(axis=-1),
        lambda window: (0.0, float(window // 2)),
        lambda levels, bell, window: -np.log(levels) * window / 100,
        lambda window: 0.2,
        has_threshold=True,
    ),
    "first_crossing": Statistic(
        "first rise",
        lambda rises: np.where(rises.any(axis=-1), rises.argmax(axis=-1) + 1, np.inf),
        lambda window: (0.0, float(window)),  # With no rise, it is clamped to the window.
        lambda levels, bell, window: np.minimum(1.5 * levels, 1) * window,
        lambda window: window / 50,
        has_threshold=True,
    ),
}
if TYPE_CHECKING:
    Stat = str
else:
    Stat = Literal[tuple(STATISTICS)]


@dataclass(frozen=True, kw_only=True)
class Measure:
    """A statistic of one gauge over the last `window` ticks."""

    channel: int
    stat: Stat
    window: int
    threshold: float | None = None

    @property
    def statistic(self) -> Statistic:
        return STATISTICS[self.stat]

    @property
    def range(self) -> tuple[float, float]:
        return self.statistic.range(self.window)

    def measure(self, readings: ArrayLike) -> NDArray[np.float64]:
        """The statistic, from readings of all gauges shaped (..., ticks, gauges)."""
        tail: Any = np.asarray(readings)[..., -self.window :, self.channel].astype(np.float64)
        if self.statistic.has_threshold:
            above = tail >= self.threshold
            tail = above[..., 1:] & ~above[..., :-1]
        return np.asarray(np.clip(self.statistic.compute(tail), *self.range), np.float64)

    def to_json(self) -> dict[str, Any]:
        entries = {key: value for key, value in asdict(self).items() if value is not None}
        return {"id": entries.pop("id"), **entries} if "id" in entries else entries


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
            [Contract(**entries) for entries in reply["contracts"]],
            [Preparation(**entries) for entries in reply["preparation_contracts"]],
        )
