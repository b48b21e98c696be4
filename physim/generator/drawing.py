"""From a level and a secret to the first draw that passes every check."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np

from physim.engine.rules.structure import is_for_training, structure_of
from physim.engine.world import derive, stream
from physim.equations.family import EquationFamily
from physim.equations.schema import EquationTables
from physim.equations.system import System
from physim.errors import ExplodedError, PhysimError
from physim.generator.candidates import Candidate
from physim.generator.checks import confirm
from physim.generator.composed import ComposedLevel
from physim.generator.composition import Composition
from physim.generator.draw import Draw, Rejected
from physim.generator.level import Ports
from physim.generator.preparations import find_preparations
from physim.generator.selection import select
from physim.generator.wiring import ComposedPorts
from physim.generator.writing import preset_tables, preset_text
from physim.schema.instance import FixedContracts, FixedProgram, FixedQuestion, Instance
from physim.schema.preset import Preset

# Kinds are kept through several rejections, so that the easy ones do not crowd out the rest.
_TRIES_WITH_THE_SAME_KINDS = 3
# Some kinds have no form on this side of the split, or no times far enough apart.
_FORMS_FOR_EACH_TRY = 60
# A few pairs of population and trait hardly ever pass, and must not use up a seed's draws.
_KINDS_FROM_THE_SAME_POOLS = 21
_MOST_KINDS_IN_VAIN = 3 * _KINDS_FROM_THE_SAME_POOLS
MAX_DRAWS = 1000


def draw_level(
    level: ComposedLevel, secret: bytes, rejected: Callable[[str], None] = lambda _: None
) -> Preset:
    """`rejected` is told why each draw before this one failed."""
    ports = level.draw_ports(secret)
    for redraws, composition in enumerate(islice(screened(level, ports, secret), MAX_DRAWS)):
        tables = _tables(level, ports, composition, derive(secret, "draw", redraws), redraws)
        try:
            _add_contracts(tables, Draw(Preset.model_validate(tables), level.criteria), composition)
        except (Rejected, ExplodedError) as reason:
            rejected(str(reason))
            continue
        return Preset.model_validate(tables | {"source": preset_text(tables)})
    raise PhysimError(f"{level.id}: none of {MAX_DRAWS} draws was fit to play")


def screened(level: ComposedLevel, ports: Ports, secret: bytes) -> Iterator[Composition]:
    """Endless draws that pass the checks for which nothing need be compiled."""
    pools_rng, last_useful = stream(secret, "pools"), 0
    for number in count():
        if number % _KINDS_FROM_THE_SAME_POOLS == 0:
            pools = level.draw_pools(pools_rng)
        rng = stream(secret, "laws", number)
        kinds, forms = (
            level.draw_kinds(pools, rng),
            _FORMS_FOR_EACH_TRY * _TRIES_WITH_THE_SAME_KINDS,
        )
        drawn = (level.compose(kinds, ports.dials, rng) for _ in range(forms))
        for composition in islice(
            (c for c in drawn if _suits(level, c)), _TRIES_WITH_THE_SAME_KINDS
        ):
            last_useful = number
            yield composition
        if number - last_useful > _MOST_KINDS_IN_VAIN:
            raise PhysimError(
                f"{level.id}: cannot be drawn: its kinds have no form with times "
                f"{level.time_ratio:g}-fold apart, on its side of the split for training"
            )


def structure_of_composition(composition: Composition, side: int) -> str:
    system = System(EquationTables(**composition.tables()), side)
    return structure_of(EquationFamily(system, "", 0, 1).plan)


def _suits(level: ComposedLevel, composition: Composition) -> bool:
    times = composition.draft.times
    if max(times) < level.time_ratio * min(times):
        return False
    return is_for_training(structure_of_composition(composition, level.side)) == level.for_training


def _tables(
    level: ComposedLevel, ports: Ports, composition: Composition, secret: bytes, redraws: int
) -> dict[str, Any]:
    """The whole preset, but for its contracts."""
    mechanisms, wiring = (
        composition.mechanisms,
        ComposedPorts(level, stream(secret, "wiring"), composition),
    )
    dials, gauges = wiring.ports(ports.dials, ports.gauges)
    instance = Instance(
        secret=secret.hex(),
        redraws=redraws,
        dials=dials,
        gauges=gauges,
        couplings=composition.couplings,
        ranges=composition.draft.ranges,
    )
    alone, mixtures = ({name: 1.0} for name in composition.draft.fields), [g.senses for g in gauges]
    title = ", ".join(mechanism.kind.title for mechanism in mechanisms).capitalize()
    summary = " ".join(mechanism.description for mechanism in mechanisms)
    physics = {"title": title, "summary": summary, **composition.tables()}
    senses = [each for each in alone if each in mixtures]
    return preset_tables(level, ports, physics, instance, level.dial_radius, senses)


def _add_contracts(tables: dict[str, Any], draw: Draw, composition: Composition) -> None:
    """Also gives each mechanism the program that best shows it. Cheap checks come first."""
    for mechanism in composition.mechanisms:
        mechanism.check(draw)
    preparations = find_preparations(
        draw.world, lambda gauge: next(iter(draw.world.wiring.gauges[gauge].mixture))
    )
    selection = select(draw, composition.mechanisms)
    measures, losses = confirm(draw, selection)

    def fixed(program: Candidate) -> FixedProgram:
        questions = np.flatnonzero(losses.get(program, ())).tolist()
        return FixedProgram(
            stratum=program.stratum,
            mechanism=program.mechanism if questions else None,
            questions=questions,
            segments=program.segments,
        )

    tables["instance"]["contracts"] = FixedContracts(
        questions=[FixedQuestion(**vars(measure)) for measure in measures],
        programs=list(map(fixed, selection.programs)),
        held_out=list(map(fixed, selection.held_out)),
        preparations=preparations,
    ).model_dump(mode="json", exclude_defaults=True)
    for program in sorted(losses, key=lambda program: losses[program].clip(0, 2).sum()):
        tables["mechanisms"][program.mechanism]["program"] = program.segments
