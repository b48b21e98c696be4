"""The levels of the mosaic track. One recipe gives them all, from the number of regions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from physim.generator.kinds import Kind, named
from physim.generator.level import Level
from physim.interface.grammar import Grammar

TRACK = "mosaic"
SIZES = range(4, 65)
_CELLS = 136

_WEAK = {"level": [0.2, 0.5], "count": [1, 3], "flip": 0.25}
_PUSH = {"level": [0.3, 1], "count": [1, 3], "flip": 0.25}
_HARD = {"level": [0.7, 1], "count": [2, 4], "flip": 0.2}
_MANY = {"level": [0.8, 1], "count": [3, 6], "flip": 0.15}
_RECIPES = [
    ("sustained", [{"ticks": [350, 700], **_WEAK}]),
    ("sustained", [{"ticks": [300, 700], **_PUSH}]),
    ("sustained", [{"ticks": [400, 700], **_HARD, "level": [-1, -0.2], "to": [0.3, 1]}]),
    ("pulse", [{"ticks": [60, 200], **_HARD}, {"ticks": [140, 300]}]),
    ("pulse", [{"ticks": [250, 450], **_PUSH}, {"ticks": [60, 300]}]),
    ("pulse", [{"ticks": [400, 700], **_HARD, "period": [110, 260], "width": [40, 100]}]),
    ("history", [{"ticks": [200, 400], **_HARD}, {"ticks": [80, 300], **_PUSH, "dials": "others"}]),
    (
        "history",
        [
            {"ticks": [200, 350], **_HARD},
            {"ticks": [50, 200]},
            {"ticks": [60, 200], "level": [0.2, 1], "dials": "same", "flip": 0.4},
        ],
    ),
    ("law", [{"ticks": [300, 500], **_MANY}, {"ticks": [30, 250]}]),
    ("law", [{"ticks": [300, 700], **_MANY}]),
]
GRAMMAR = Grammar.model_validate(
    {
        "programs": [{"stratum": stratum, "steps": steps} for stratum, steps in _RECIPES],
        "questions": [
            {"stat": "mean", "window": 20},
            {"stat": "mean", "window": 100},
            {"stat": "sd", "window": 200},
        ],
        # The shape of a preparation, for agents that rehearse. Real ones are met by feedback.
        "preparations": [{"steps": [{"ticks": [40, 640], **_PUSH}], "hold": 32, "window": 16}],
    }
)
# A draw picks kinds by their place, so a released version's lists never change.
_KINDS = named(
    "switch integrator washboard creep learning competition fuse clock ring predation resonance "
    "adaptation fatigue pulse resource coincidence sequence window"
)
_MEMORIES = named("integrator washboard")
_MESSENGERS = named("hormone wave wave plume front")
_RELAYS = named("hormone plume")


@dataclass(frozen=True, kw_only=True)
class MosaicLevel(Level):
    regions: int
    pushed: int
    """The regions that lie under a dial."""
    has_overlapping_dials: bool
    """Separate dials split a world into parts that can be studied side by side, which is easier."""
    dormant: int
    messengers: int
    candidates: int
    """Programs that are tried."""
    programs: int
    """Those of them that contracts may use."""
    held_out_programs: int = 10
    questions: int
    """For each region."""
    programs_per_question: int
    kinds: tuple[Kind, ...] = _KINDS
    memory_kinds: tuple[Kind, ...] = _MEMORIES
    """For the one region whose starts differ. Their output shows where a start stands."""
    has_remote_memory: bool
    """Whether a second such region lies one messenger from the dials."""
    remote_memory_kinds: tuple[Kind, ...] = named("reservoir")
    messenger_kinds: tuple[Kind, ...] = _MESSENGERS
    """The first reaches everywhere, and stands in where another fails."""
    relay_kinds: tuple[Kind, ...] = _RELAYS
    """Those that may come before another. A wave or a front is all or nothing, so it would make
    every later layer do one of two things."""
    mixing_chance: float = 0.8
    """That a region which two messengers reach responds to both, alike or in opposite ways."""
    diffusion: float = 0.02
    disorder: tuple[float, float] = (0.35, 0.45)
    """The standard deviation of what is added to the signal of each cell."""
    device_chance: float = 0.3
    loop_chance: float = 0.25
    least_response: float = 0.15
    """By which programs must move a region's mean output, whose whole range is about 1."""
    least_effect: float = 0.1
    """By which its control must change that, in `fewest_effects` programs."""
    fewest_effects: int = 4
    least_loss: float = 0.5
    """The skill that a control, or a world of identical cells, must lose on a region."""
    least_emergent: float = 0.25
    """The share of regions on which a world of identical cells must lose that."""
    most_nudged_loss: float = 0.15
    most_reshuffled_loss: float = 0.24
    """What the world may lose with the differences between its cells drawn afresh once. A forecast
    that pools several such draws loses a little over half as much."""

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if not 2 + self.dormant <= self.pushed <= self.regions - self.messengers:
            yield "it needs 2 waking regions under its dials, and one more for each messenger"
        if (
            not self.programs_per_question
            <= self.programs
            <= self.candidates - self.held_out_programs
        ):
            yield "it needs more programs, or more candidates"
        pools = self.memory_kinds, self.remote_memory_kinds
        if not all(kinds and all(kind.remembers for kind in kinds) for kinds in pools):
            yield "its memory_kinds must remember their starts, as a preparation needs"


def mosaic_level(regions: int, for_training: bool = False) -> MosaicLevel:
    questions = 2 if regions <= 20 else 1
    return MosaicLevel(
        f"M{regions}" + "-train" * for_training,
        f"A mosaic of {regions} regions",
        f"Each of {regions} regions has a law of its own, which emerges from cells that differ. "
        "Dials push a few regions, and messengers carry their signals to the rest.",
        side=8 * round(math.sqrt(_CELLS * regions) / 8),
        regions=regions,
        pushed=max(2, round(0.36 * regions) + (regions >= 8)),
        has_overlapping_dials=regions >= 8,
        dormant=regions // 8,
        messengers=1 + (regions >= 8) + (regions >= 16),
        # A lone wave or front would leave half of the world with only two things to do.
        messenger_kinds=_MESSENGERS if regions >= 8 else _RELAYS,
        has_remote_memory=regions >= 8,
        candidates=48 if regions <= 8 else 72,
        programs=min(32, 14 + regions),
        questions=questions,
        programs_per_question=min(7, 200 // (questions * regions)),
        dials=(6, 10),
        gauges=(min(max(24, regions + 8), 56), 60),
        gauge_radius=(2.5, 3.6),
        budget=(8000, 8000),
        # A score is a mean over all regions, so a larger mosaic needs fewer starts to steady it.
        contracts=GRAMMAR.model_copy(update={"truth_starts": 32 if regions <= 8 else 16}),
        for_training=for_training,
        track=TRACK,
    )
