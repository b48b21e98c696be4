"""The run that a mosaic's film shows. What each caption says is measured on that run."""

from typing import Any

import numpy as np

from physim.engine.state import State
from physim.engine.world import World
from physim.laws.law import Phase
from physim.laws.tools import rest
from physim.presets import Preset

PUSHES = 3
FIRST_REST, LATER_REST = 60, 200
LEAST_MOVE = 0.1
"""By which a region's mean output must leave what it would have been with the dials at rest."""
_STRIDE = 10


def story_of(preset: Preset, world: World) -> list[Phase]:
    """Each push is the one that moves most regions, where one that has not yet moved counts twice.

    It is a program that tests some region, or the opposite of an earlier push.
    """
    depths = {preset.rules[name].regions[0]: each.depth for name, each in preset.mechanisms.items()}
    programs = list(
        {str(m.program): m.program for m in preset.mechanisms.values() if m.program}.values()
    )
    phases = [Phase("the dials are at rest", [rest(world, FIRST_REST)])]
    state, seen = world.run(world.start(0), phases[0].program).state, set[int]()
    for _ in range(PUSHES):
        moves = [_moved_regions(world, state, program) for program in programs]
        best = max(range(len(moves)), key=lambda n: len(moves[n] - seen) + len(moves[n]))
        program, moved = programs.pop(best), moves[best]
        programs.append(_opposite(program))
        far = sum(bool(depths[region]) for region in moved)
        caption = f"turning {_dials_in(world, program)} moves {len(moved)} of {len(depths)} regions"
        caption += f", {far} of them by messenger alone" * bool(far)
        phases += [
            Phase(caption, program),
            Phase("the dials are let go", [rest(world, LATER_REST)]),
        ]
        state, seen = world.run(state, [*program, *phases[-1].program]).state, seen | moved
    return phases


def _opposite(program: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        each | {"program": _opposite(each["program"])}
        if "repeat" in each
        else {key: x if key == "t" else [0 - level for level in x] for key, x in each.items()}
        for each in program
    ]


def _moved_regions(world: World, state: State, program: Any) -> set[int]:
    """Both runs have the same noise, so only the dials can part them."""
    dials = world.expand(program)
    pushed, resting = (world.run(state, u, mode_stride=_STRIDE).modes for u in (dials, 0 * dials))
    gaps = dict(zip(world.mode_names, np.abs(pushed - resting).max(axis=0), strict=True))
    regions = np.unique(world.partition("region")).tolist()
    return {n for n in regions if gaps[f"{world.field_names[0]}: region {n}"] >= LEAST_MOVE}


def _dials_in(world: World, program: Any) -> str:
    if (is_turned := world.expand(program).any(axis=0)).all():
        return "every dial"
    *others, last = map(str, np.flatnonzero(is_turned))
    return f"dials {', '.join(others)} and {last}" if others else f"dial {last}"
