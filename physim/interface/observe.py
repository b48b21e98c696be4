"""Which readings an experiment sends back."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.interface import lenient
from physim.interface.arguments import BOOLEAN, COUNT, INDEX, Argument, Record, ValueType, list_of
from physim.interface.lenient import Refusal

DEFAULT_WINDOW = 20
DECIMALS = 4
_MAX_CHANNELS = 10_000

_GAUGES = ValueType(list_of(INDEX), takes_zero=True)
OBSERVE = Record(
    channels=Argument(_GAUGES, "The gauges to report, by number from 0. By default, all."),
    window=Argument(COUNT, f"Ticks that tail_mean and tail_sd cover. Default {DEFAULT_WINDOW}."),
    series=Argument(BOOLEAN, "Also return the readings over time. Default false."),
    stride=Argument(COUNT, "The series holds ticks 0, stride, 2*stride... Default 1."),
)


@dataclass(frozen=True)
class Observe:
    channels: list[int]
    window: int = DEFAULT_WINDOW
    series: bool = False
    stride: int = 1

    def report(self, readings: NDArray[np.float32]) -> dict[str, Any]:
        """The part of a reply that holds readings, from all of them (ticks x gauges)."""
        if not len(readings):
            return {"tail_mean": {}, "tail_sd": {}}
        tail = readings[-min(self.window, len(readings)) :, self.channels].astype(np.float64)
        report: dict[str, Any] = {
            "tail_mean": by_gauge(self.channels, tail.mean(axis=0)),
            "tail_sd": by_gauge(self.channels, tail.std(axis=0)),
        }
        if self.series:
            stride = min(self.stride, len(readings))
            report["stride"] = stride
            report["series"] = by_gauge(self.channels, readings[::stride, self.channels].T)
        return report


def by_gauge(gauges: Iterable[int], values: NDArray[Any]) -> dict[str, Any]:
    rounded = values.astype(np.float64).round(DECIMALS).tolist()
    return dict(zip(map(str, gauges), rounded, strict=True))


def noise_of(readings: NDArray[Any]) -> NDArray[Any]:
    """Each gauge's noise, as a standard deviation, from readings shaped (ticks, gauges)."""
    if len(readings) < 2:
        return np.ones(readings.shape[1])
    # For Gaussian noise, the median jump between ticks is 0.954 standard deviations.
    return np.asarray(
        np.maximum(np.median(np.abs(np.diff(readings, axis=0)), axis=0) / 0.954, 1e-4)
    )


def parse_observe(data: Any, gauges: int) -> Observe:
    given = OBSERVE.parse(data or {}, "observe")
    return Observe(_channels(given.pop("channels", "all"), gauges), **given)


def _channels(data: Any, gauges: int) -> list[int]:
    place = "observe.channels"
    data = lenient.decoded(data, place)
    if isinstance(data, str) and data.strip().lower() == "all":
        return list(range(gauges))
    channels = []
    for index, item in enumerate(lenient.one_or_more(data, place, _MAX_CHANNELS)):
        channel = lenient.number(item, f"{place}[{index}]")
        if not (channel.is_integer() and 0 <= channel < gauges):
            raise Refusal(
                f"{place}[{index}]: there is no gauge {lenient.described(item)}. "
                f'Use numbers from 0 to {gauges - 1}, or "all".'
            )
        channels.append(int(channel))
    return list(dict.fromkeys(channels))
