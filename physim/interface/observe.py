"""Which readings an experiment sends back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.interface import lenient
from physim.interface.lenient import Refusal

DEFAULT_WINDOW = 20
DECIMALS = 4
_MAX_CHANNELS = 10_000


@dataclass(frozen=True)
class Observe:
    channels: list[int]
    window: int
    series: bool
    stride: int

    def report(self, readings: NDArray[np.float32]) -> dict[str, Any]:
        """The part of a reply that holds readings, from all of them (ticks x gauges)."""
        if not len(readings):
            return {"tail_mean": {}, "tail_sd": {}}
        tail = readings[-min(self.window, len(readings)) :, self.channels].astype(np.float64)
        report: dict[str, Any] = {
            "tail_mean": self._by_gauge(tail.mean(axis=0)),
            "tail_sd": self._by_gauge(tail.std(axis=0)),
        }
        if self.series:
            stride = min(self.stride, len(readings))
            report["stride"] = stride
            report["series"] = self._by_gauge(readings[::stride, self.channels].T)
        return report

    def _by_gauge(self, values: NDArray[Any]) -> dict[str, Any]:
        rounded = values.astype(np.float64).round(DECIMALS).tolist()
        return dict(zip(map(str, self.channels), rounded, strict=True))


def parse_observe(data: Any, gauges: int) -> Observe:
    keys = ("channels", "window", "series", "stride")
    entries = {} if data is None else lenient.record(data, "observe", keys)
    return Observe(
        _channels(entries.get("channels", "all"), gauges),
        lenient.integer(entries.get("window", DEFAULT_WINDOW), "observe.window", least=1),
        lenient.boolean(entries.get("series", False), "observe.series"),
        lenient.integer(entries.get("stride", 1), "observe.stride", least=1),
    )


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
