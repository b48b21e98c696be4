"""What the player has done and seen. It holds only what came through the ports."""

from dataclasses import dataclass, field

import numpy as np

from physim.arrays import Floats
from physim.cli.terminal.notation import count
from physim.errors import PhysimError
from physim.interface.contracts import Measure
from physim.interface.observe import noise_of

_NOISES_IN_SMALLEST_SCALE = 12
_POOLED_SAMPLES = 200


@dataclass(frozen=True)
class LoggedExperiment:
    number: int
    """From 1, where the tools count from 0."""
    description: str
    dials: Floats | None
    """None for a policy, whose dials do not come back."""
    readings: Floats
    start: int
    """How many resets came before it."""


@dataclass
class Notebook:
    experiments: list[LoggedExperiment] = field(default_factory=list)
    resets: int = 0

    def add(self, description: str, dials: Floats | None, readings: Floats) -> None:
        number = len(self.experiments) + 1
        self.experiments.append(LoggedExperiment(number, description, dials, readings, self.resets))

    def find(self, word: str) -> LoggedExperiment:
        """The experiment of that number, or the latest if `word` is empty."""
        last = len(self._all())
        return self.experiments[count(word or str(last), "an experiment", 1, last) - 1]

    def readings(self) -> Floats:
        return np.concatenate([experiment.readings for experiment in self._all()])

    def scales(self) -> tuple[Floats, Floats]:
        """Each gauge's range so far, but never so narrow that noise would look like a signal."""
        readings = self.readings()
        low, high = readings.min(axis=0), readings.max(axis=0)
        padding = np.maximum(0, _NOISES_IN_SMALLEST_SCALE * self.noise() - (high - low)) / 2
        return low - padding, high + padding

    def noise(self) -> Floats:
        return noise_of(self.readings())

    def outcome(self, measure: Measure, experiment: LoggedExperiment) -> float:
        """The statistic as it stood when the experiment ended."""
        earlier = self.experiments[: experiment.number]
        unbroken = [other.readings for other in earlier if other.start == experiment.start]
        return float(measure.measure(np.concatenate(unbroken)))

    def pooled(self, measure: Measure) -> list[float]:
        """The statistic at moments spread evenly over all experiments."""
        readings = self.readings()
        ends = np.linspace(min(measure.window, len(readings)), len(readings), _POOLED_SAMPLES)
        return [float(measure.measure(readings[:end])) for end in ends.astype(int)]

    def _all(self) -> list[LoggedExperiment]:
        if not self.experiments:
            raise PhysimError("You have run no experiment.")
        return self.experiments
