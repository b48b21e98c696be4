"""From a mosaic level and a secret to a preset that passes every check."""

from collections.abc import Callable

import numpy as np

from physim.engine.rules.structure import is_for_training, structure_of
from physim.engine.world import World, derive, stream
from physim.errors import ExplodedError, PhysimError
from physim.generator.candidates import Candidate
from physim.generator.draft import Draft
from physim.generator.draw import Rejected
from physim.generator.level import Ports
from physim.generator.mosaic.building import Builder
from physim.generator.mosaic.checks import Checker
from physim.generator.mosaic.level import MosaicLevel
from physim.generator.mosaic.mosaic import Mosaic
from physim.generator.mosaic.probing import play, probed
from physim.generator.mosaic.selection import Selector
from physim.generator.mosaic.tiling import MosaicPorts, Tiling
from physim.generator.writing import preset_text
from physim.schema.instance import Coupling, FixedContracts
from physim.schema.preset import Preset
from physim.schema.worlds import instance_world

MAX_DRAWS, _MOST_REPAIRS, _MOST_MEMORIES = 50, 16, 12
# A region signals to another if its silence moves the messenger there by this share of its reach.
_LEAST_SIGNAL = 0.15
_SIGNALLING_PROGRAMS = 16


def draw_mosaic(
    level: MosaicLevel,
    secret: bytes,
    progress: Callable[[str], None] = lambda _: None,
    rejected: Callable[[str], None] = lambda _: None,
) -> Preset:
    """`progress` is told each step, which gives no law away. `rejected` is told of each failure."""
    ports = level.draw_ports(secret)
    for redraws in range(MAX_DRAWS):
        try:
            builder = Builder(
                laid_out(level, ports, derive(secret, "draw", redraws), redraws), progress, rejected
            )
            builder.build()
            return _finished(builder, *_repaired(builder))
        except (Rejected, ExplodedError) as reason:
            rejected(f"the whole: {reason}")
    raise PhysimError(f"{level.id}: none of {MAX_DRAWS} draws was fit to play")


def laid_out(level: MosaicLevel, ports: Ports, secret: bytes, redraws: int) -> Mosaic:
    """Its regions and ports are in place, and it has no equations yet."""
    tiling = Tiling.drawn(level, stream(secret, "tiling"))
    wiring = MosaicPorts(level, stream(secret, "wiring"), tiling)
    gauges = wiring.gauges(ports.gauges)
    dials, draft = wiring.dials(ports.dials, gauges), Draft(stream(secret, "equations"), 0, 1)
    return Mosaic(level, ports, secret, redraws, tiling, dials, gauges, draft)


def _repaired(builder: Builder) -> tuple[World, FixedContracts]:
    """Draws regions again until the whole has a preparation, and contracts that hold up."""
    mosaic = builder.mosaic
    selector, checker = Selector(mosaic, builder.programs), Checker(mosaic)

    def is_on_its_side() -> bool:
        plan = mosaic.preset().physics.plan
        return is_for_training(structure_of(plan)) == mosaic.level.for_training

    def forget(number: int) -> None:
        selector.forget(number)
        checker.forget()

    # Drawing one of these again changes the structure, and disturbs no other region.
    leaves = [
        n
        for n, region in mosaic.regions.items()
        if region.depth and not region.is_memory and n not in mosaic.emitters
    ]

    failing: list[int] = []
    for _ in range(_MOST_REPAIRS):
        if failing:
            builder.fill(failing)
        if not is_on_its_side():
            failing += [[*leaves, *(n for n in failing if n in leaves)][-1]]
            builder.fill(failing[-1:], is_on_its_side)
        for number in failing:
            forget(number)
        builder.progress("contracts")
        world = instance_world(preset := mosaic.preset())
        contracts = selector.contracts(world)
        faults, plain = checker.faults(preset, world, contracts)
        if plain and not selector.seek_emergence(plain):
            faults |= dict.fromkeys(checker.replaceable(plain), "is the same with identical cells")
        for number, fault in faults.items():
            builder.rejected(f"{mosaic.regions[number]} {fault}")
        if builder.remote_memory in faults:  # Its messenger is to blame, so another would fail too.
            builder.remote_memory = None
        # Others are fitted to a region that signals, so it first gets other questions.
        failing = [
            number
            for number in faults
            if not (number in mosaic.emitters and selector.try_other_questions(number, contracts))
        ]
        if not (faults or plain):
            memory = mosaic.regions[builder.memory]
            goals = builder.remote_preparations(world) or builder.preparations(
                _MOST_MEMORIES, is_on_its_side
            )
            if mosaic.regions[builder.memory] is memory:
                return world, contracts.model_copy(update={"preparations": goals})
            forget(builder.memory)
    raise Rejected("its regions could not all be made to pass")


def _finished(builder: Builder, world: World, contracts: FixedContracts) -> Preset:
    mosaic = builder.mosaic
    mosaic.couplings = _couplings(mosaic, world, builder.programs[-_SIGNALLING_PROGRAMS:])
    tables = mosaic.tables(mosaic.regions)
    tables["instance"]["contracts"] = contracts.model_dump(mode="json", exclude_defaults=True)
    for number, region in mosaic.regions.items():
        tables["mechanisms"][region.name]["program"] = builder.examples[number].segments
    return Preset.model_validate(tables | {"source": preset_text(tables)})


def _couplings(mosaic: Mosaic, world: World, programs: list[Candidate]) -> list[Coupling]:
    """Who signals to whom, found by silencing one region at a time."""
    couplings = []
    for messenger in mosaic.messengers:
        targets = [
            region for _, region in sorted(mosaic.regions.items()) if region.hears(messenger.sensed)
        ]
        whole = probed(mosaic, world, messenger.sensed, [target.number for target in targets])
        sources = [mosaic.regions[number].name for number in messenger.emitters]
        heard = play(whole, programs, 1)
        silenced = [play(whole.altered(**{f"{name}.emission": 0}), programs, 1) for name in sources]
        changes = np.abs(np.array(silenced) - heard).mean(axis=(2, 3)).max(axis=1)
        for target, own in zip(targets, changes.T, strict=True):
            least = min(_LEAST_SIGNAL * abs(messenger.receptors[target.number].reach), own.max())
            couplings += [
                Coupling(source=name, target=target.name, kind="drives", messenger=messenger.sensed)
                for name, change in zip(sources, own, strict=True)
                if change >= least
            ]
    return couplings
