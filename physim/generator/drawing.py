"""From a level and a secret to the first draw that passes every check."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from physim.engine.world import World, derive, stream
from physim.equations.family import EquationFamily
from physim.equations.schema import EquationTables
from physim.equations.system import System
from physim.errors import ExplodedError, PhysimError
from physim.generator import checks, levels, wiring
from physim.generator.aiming import aim
from physim.generator.candidates import Candidate
from physim.generator.composing import Composition, Pools, draw_kinds, draw_pools
from physim.generator.feedback import find_preparations
from physim.generator.instance import FixedContracts, FixedProgram, FixedQuestion, Instance
from physim.generator.levels import Level
from physim.generator.structure import is_for_training, structure_of
from physim.generator.trials import Rejected

# Kinds are kept through several rejections, so that the easy ones do not crowd out the rest.
_TRIES_WITH_THE_SAME_KINDS = 3
# A few pairs of population and trait hardly ever pass, and must not use up a seed's draws.
_CASTS_WITH_THE_SAME_POOLS = 21
MAX_DRAWS = 1000


@dataclass(frozen=True)
class Ports:
    """What `status` shows. It is drawn once, so that no rejection can tilt it."""

    dials: int
    gauges: int
    budget: int

    @classmethod
    def drawn(cls, secret: bytes) -> "Ports":
        rng, (least, most) = stream(secret, "ports"), levels.BUDGETS
        ranges = levels.DIALS, levels.GAUGES, (least // 1000, most // 1000)
        dials, gauges, thousands = (int(rng.integers(low, high + 1)) for low, high in ranges)
        return cls(dials, gauges, 1000 * thousands)


def draw_tables(
    level: Level, secret: bytes, rejected: Callable[[str], None] = lambda _: None
) -> dict[str, Any]:
    """The tables of a preset. `rejected` is told why each draw before it failed."""
    ports = Ports.drawn(secret)
    for redraws, (laws, family) in zip(
        range(MAX_DRAWS), screened(level, ports, secret), strict=False
    ):
        own = derive(secret, "draw", redraws)
        dials, gauges = wiring.draw_ports(laws, ports.dials, ports.gauges, stream(own, "wiring"))
        instance = Instance(
            secret=own.hex(),
            redraws=redraws,
            dials=dials,
            gauges=gauges,
            couplings=laws.couplings,
            ranges=laws.draft.ranges,
        )
        parameters = laws.draft.parameters | {m.name: 1.0 for m in laws.mechanisms}
        wired = instance.wiring(level.side)
        world = World(
            level.id, level.version, 0, level.side, family, parameters, wired, levels.SETTLE, own
        )
        try:
            contracts, showings = _certified(world, laws)
        except (Rejected, ExplodedError) as reason:
            rejected(str(reason))
            continue
        return _tables(laws, ports, instance.model_copy(update={"contracts": contracts}), showings)
    raise PhysimError(f"{level.id}: none of {MAX_DRAWS} draws was fit to play")


def screened(
    level: Level, ports: Ports, secret: bytes
) -> Iterator[tuple[Composition, EquationFamily]]:
    """Endless draws that pass the checks for which nothing need be compiled."""
    for number, pools in enumerate(_pools_for_each_cast(level, secret)):
        rng = stream(secret, "laws", number)
        cast, tries = draw_kinds(level, pools, rng), 0
        # Some kinds have no form on this side of the split, or no times far enough apart.
        for _ in range(60 * _TRIES_WITH_THE_SAME_KINDS):
            laws = Composition(level, cast, ports.dials, rng)
            if max(laws.draft.times) < level.time_ratio * min(laws.draft.times):
                continue
            system = System(EquationTables(**laws.tables()), level.side)
            family = EquationFamily(system, level.id, levels.SETTLE, wiring.STRENGTH[1])
            if is_for_training(structure_of(family.plan)) == level.for_training:
                yield laws, family
                if (tries := tries + 1) == _TRIES_WITH_THE_SAME_KINDS:
                    break


def _pools_for_each_cast(level: Level, secret: bytes) -> Iterator[Pools]:
    rng = stream(secret, "pools")
    while True:
        yield from repeat(draw_pools(level, rng), _CASTS_WITH_THE_SAME_POOLS)


def _certified(world: World, laws: Composition) -> tuple[FixedContracts, dict[str, Candidate]]:
    """Its contracts, and the program that best shows each mechanism. Cheap checks come first."""
    for mechanism in laws.mechanisms:
        if mechanism.slot == "carrier":
            checks.check_carrying(world, mechanism)
        if mechanism.cue:
            checks.check_dormancy(world, mechanism, world.stream("casual", mechanism.name))
    preparations = find_preparations(world, world.stream("preparations"))
    selection = aim(world, laws, world.stream("aiming"))
    measures, losses = checks.confirm(world, laws, selection, world.stream("confirming"))

    def fixed(program: Candidate) -> FixedProgram:
        questions = np.flatnonzero(losses.get(program, ())).tolist()
        return FixedProgram(
            stratum=program.stratum,
            mechanism=program.mechanism if questions else None,
            questions=questions,
            segments=program.segments,
        )

    contracts = FixedContracts(
        questions=[FixedQuestion(**vars(measure)) for measure in measures],
        programs=list(map(fixed, selection.programs)),
        held_out=list(map(fixed, selection.held_out)),
        preparations=preparations,
    )
    best_last = sorted(losses, key=lambda program: losses[program].clip(0, 2).sum())
    return contracts, {str(program.mechanism): program for program in best_last}


def _tables(
    laws: Composition, ports: Ports, instance: Instance, showings: dict[str, Candidate]
) -> dict[str, Any]:
    level, tables = laws.level, laws.tables()
    for name, mechanism in tables["mechanisms"].items():
        mechanism["program"] = showings[name].segments
    senses = [gauge.senses for gauge in instance.gauges if len(gauge.senses) == 1]
    return {
        "format": 1,
        "id": level.id,
        "version": level.version,
        "track": level.track,
        "title": ", ".join(mechanism.kind.title for mechanism in laws.mechanisms).capitalize(),
        "summary": " ".join(mechanism.description for mechanism in laws.mechanisms),
        "side": level.side,
        "budget": ports.budget,
        "settle": levels.SETTLE,
        **tables,
        "dials": {
            "count": ports.dials,
            "radius": list(level.dial_radius),
            "strength": list(wiring.STRENGTH),
            "inverted": levels.BACKWARD_SHARE,
        },
        "gauges": {
            "count": ports.gauges,
            "senses": [{name: 1.0} for name in laws.draft.fields if {name: 1.0} in senses],
        },
        "contracts": level.contracts.model_dump(mode="json", exclude_unset=True),
        "instance": instance.model_dump(mode="json", exclude_defaults=True),
    }
