"""The five levels of the generated track, as data."""

from dataclasses import dataclass, replace
from typing import Literal

from physim.generator.recipes import GRAMMAR
from physim.interface.grammar import Grammar

TRACK = "generated"
# The same at every level, so that they do not tell which level a world comes from.
DIALS = (4, 8)
GAUGES = (12, 24)
BUDGETS = (20_000, 30_000)
BACKWARD_SHARE = 0.5
SETTLE = 250

Slot = Literal["local", "dormant", "carrier", "population", "trait"]


@dataclass(frozen=True)
class Level:
    """A way of drawing laws. With a seed and a salt, it gives an equation preset."""

    id: str
    title: str
    summary: str
    slots: tuple[tuple[Slot, ...], ...]
    """The sorts of mechanism that a draw holds, in order. One of these lists is drawn."""
    fields: tuple[int, int]
    side: int
    diffusion: float
    dial_radius: tuple[float, float]
    hidden: int = 1
    """Fields that no gauge senses."""
    regions: tuple[int, int] = (1, 1)
    devices: int = 0
    time_ratio: float = 1
    """The least ratio of the slowest time constant to the fastest."""
    for_training: bool = False
    version: int = 1
    track: str = TRACK

    @property
    def contracts(self) -> Grammar:
        return GRAMMAR


_LEVELS = (
    Level(
        "G1",
        "One or two mechanisms",
        "One or two mechanisms in two or three fields, all of which some gauge senses.",
        slots=(("local",),) + 8 * (("local", "local"),),
        fields=(2, 3),
        side=12,
        diffusion=0.12,
        dial_radius=(13, 18),
        hidden=0,
    ),
    Level(
        "G2",
        "Coupled mechanisms",
        "Three mechanisms that drive, gate or pace each other, with a field that no gauge senses.",
        slots=(("local",) * 3,),
        fields=(4, 7),
        side=12,
        diffusion=0.12,
        dial_radius=(13, 18),
    ),
    Level(
        "G3",
        "Regions and a dormant mechanism",
        "Regions with laws of their own signal to each other, on time scales at least 50-fold "
        "apart. One dial alters a gauge and not the world, and one mechanism sleeps until it is "
        "woken on purpose.",
        slots=(("local", "local", "local", "dormant"),),
        fields=(6, 10),
        side=16,
        diffusion=0.09,
        dial_radius=(17, 24),
        regions=(2, 3),
        devices=1,
        time_ratio=50,
    ),
    Level(
        "G4",
        "Space",
        "Each dial reaches one patch. Fronts, pulses, spots or a current carry the signal from "
        "there to two further mechanisms, so delays, blocks and collisions matter.",
        slots=(("carrier", "local", "local"),),
        fields=(4, 7),
        side=32,
        diffusion=0.012,
        dial_radius=(6, 8),
    ),
    Level(
        "G5",
        "Life",
        "A population lives on a resource, hands on a trait, and can die out for good. Two "
        "dormant mechanisms act on it once they are woken.",
        slots=(("population", "trait", "dormant", "dormant"),),
        fields=(7, 9),
        side=16,
        diffusion=0.05,
        dial_radius=(9, 15),
    ),
)
LEVELS = {
    twin.id: twin
    for level in _LEVELS
    for twin in (level, replace(level, id=f"{level.id}-train", for_training=True))
}


def level_ids() -> list[str]:
    """G1 to G5. Each has a twin for training, such as G1-train."""
    return [level.id for level in _LEVELS]
