"""The levels that come with physim: G1 to G5, and the mosaics.

G1 to G5 have the same ports and budgets, so that those do not tell which level a world comes from.
"""

from dataclasses import replace

from physim.generator.composed import ComposedLevel
from physim.generator.composition import Mechanism
from physim.generator.kinds import named
from physim.generator.level import Level
from physim.generator.mosaic.level import SIZES, mosaic_level
from physim.generator.roles.carrier import Carrier
from physim.generator.roles.dormant import Dormant
from physim.generator.roles.population import Population, Trait

# A draw picks kinds by their place, so these lists never change. A new level has lists of its own.
_LOCAL = named(
    "switch integrator washboard creep learning competition fuse clock ring predation resonance "
    "adaptation fatigue pulse resource coincidence sequence window"
)
_DORMANT = named("switch fuse clock fatigue pulse resource")

_LEVELS = (
    ComposedLevel(
        "G1",
        "One or two mechanisms",
        "One or two mechanisms in two or three fields, all of which some gauge senses.",
        roles=((Mechanism,),) + 8 * ((Mechanism, Mechanism),),
        kinds={Mechanism: _LOCAL},
        fields=(2, 3),
        side=12,
        diffusion=0.12,
        dial_radius=(13, 18),
        hidden=0,
    ),
    ComposedLevel(
        "G2",
        "Coupled mechanisms",
        "Three mechanisms that drive, gate or pace each other, with a field that no gauge senses.",
        roles=((Mechanism,) * 3,),
        kinds={Mechanism: _LOCAL},
        fields=(4, 7),
        side=12,
        diffusion=0.12,
        dial_radius=(13, 18),
    ),
    ComposedLevel(
        "G3",
        "Regions and a dormant mechanism",
        "Regions with laws of their own signal to each other, on time scales at least 50-fold "
        "apart. One dial alters a gauge and not the world, and one mechanism sleeps until it is "
        "woken on purpose.",
        roles=((Mechanism, Mechanism, Mechanism, Dormant),),
        kinds={Mechanism: _LOCAL, Dormant: _DORMANT},
        fields=(6, 10),
        side=16,
        diffusion=0.09,
        dial_radius=(17, 24),
        regions=(2, 3),
        devices=1,
        time_ratio=50,
        haste=0.5,
    ),
    ComposedLevel(
        "G4",
        "Space",
        "Each dial reaches one patch. Fronts, pulses, spots or a current carry the signal from "
        "there to two further mechanisms, so delays, blocks and collisions matter.",
        roles=((Carrier, Mechanism, Mechanism),),
        kinds={Carrier: named("front wave pattern plume"), Mechanism: _LOCAL},
        fields=(4, 7),
        side=32,
        diffusion=0.012,
        dial_radius=(6, 8),
    ),
    ComposedLevel(
        "G5",
        "Life",
        "A population lives on a resource, hands on a trait, and can die out for good. Two "
        "dormant mechanisms act on it once they are woken.",
        roles=((Population, Trait, Dormant, Dormant),),
        kinds={
            Population: named("overgrazing allee engineering"),
            Trait: named("resistance cheating tracking greed"),
            Dormant: _DORMANT,
        },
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
MOSAICS = {
    level.id: level
    for level in (mosaic_level(size, is_twin) for size in SIZES for is_twin in (False, True))
}
ALL_LEVELS: dict[str, Level] = {**LEVELS, **MOSAICS}
TRACKS = {level.track for level in ALL_LEVELS.values()}


def mosaic_ids() -> list[str]:
    """The usual sizes. Any from M4 to M64 works, and each has a twin for training."""
    return ["M4", "M8", "M16", "M32"]


def level_ids() -> list[str]:
    """G1 to G5. Each has a twin for training, such as G1-train."""
    return [level.id for level in _LEVELS]
