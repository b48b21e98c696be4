"""What every level says: its name, and the ranges of its ports and its budget."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from physim.engine.world import stream
from physim.errors import PhysimError
from physim.generator.recipes import GRAMMAR
from physim.interface.grammar import Grammar


class Ports(NamedTuple):
    """What `status` shows. It is drawn once, so that no rejection can tilt it."""

    dials: int
    gauges: int
    budget: int


@dataclass(frozen=True)
class Level:
    """With a seed and a salt, it gives an equation preset. A pair is the least and the most.

    The defaults are those of G1 to G5, so they never change.
    """

    id: str
    title: str
    summary: str
    _: KW_ONLY
    side: int
    dials: tuple[int, int] = (4, 8)
    gauges: tuple[int, int] = (12, 24)
    most_dead_gauges: int = 3
    budget: tuple[int, int] = (20_000, 30_000)
    """It is drawn in thousands."""
    settle: int = 250
    dial_strength: tuple[float, float] = (0.8, 1.3)
    gauge_radius: tuple[float, float] = (1.5, 2.4)
    gauge_gain: tuple[float, float] = (0.8, 1.8)
    gauge_noise: tuple[float, float] = (0.03, 0.06)
    inverted: float = 0.5
    """The share of ports that are wired backward."""
    contracts: Grammar = GRAMMAR
    for_training: bool = False
    version: int = 1
    track: str = "generated"

    def __post_init__(self) -> None:
        if fault := next(self._faults(), None):
            raise PhysimError(f"{self.id}: cannot be drawn: {fault}")

    def draw_ports(self, secret: bytes) -> Ports:
        rng, (least, most) = stream(secret, "ports"), self.budget
        ranges = self.dials, self.gauges, (least // 1000, most // 1000)
        dials, gauges, thousands = (int(rng.integers(low, high + 1)) for low, high in ranges)
        return Ports(dials, gauges, 1000 * thousands)

    def _faults(self) -> Iterator[str]:
        for name, value in vars(self).items():
            is_pair = isinstance(value, tuple) and value and isinstance(value[0], int | float)
            if is_pair and not 0 < value[0] <= value[1]:
                yield f"{name} must be a least and a most, both over 0"
        if self.budget[0] < 1000:
            yield "it needs a budget of 1,000 or more"
