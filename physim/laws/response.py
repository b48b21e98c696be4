"""The law shown for a preset that names none: the dials move the world."""

from dataclasses import replace

import numpy as np

from physim.engine.world import World
from physim.laws.law import Chart, Finding, Law, Phase, series
from physim.laws.tools import push, rest

TICKS = 300
LEVELS = np.linspace(-1, 1, 9)


def story(world: World) -> list[Phase]:
    return [
        Phase("rest", [rest(world, TICKS // 2)]),
        Phase("push up", [push(world, TICKS, 1)]),
        Phase("push down", [push(world, TICKS, -1)]),
        Phase("release", [rest(world, TICKS)]),
    ]


def respond(world: World) -> Finding:
    view = world.family.views[0]

    def outcome(start: int, level: float) -> float:
        end = world.run(world.start(start), [push(world, TICKS, level)]).state
        return float(np.nan_to_num(view.picture(world.named(end.fields))).mean())

    driven = [outcome(0, level) for level in LEVELS]
    swing, scatter = np.ptp(driven), np.ptp([outcome(start, 0) for start in range(4)])
    label = f"mean {view.title.lower()} after {TICKS} ticks"
    return Finding(
        bool(swing > 2 * scatter),
        f"The dials move the mean by {swing:.3g}; resting starts differ by {scatter:.3g}.",
        [Chart("Response to the dials", "all dials", label, [series("response", LEVELS, driven)])],
    )


def disconnect(world: World) -> World:
    dials = tuple(replace(dial, footprint=0 * dial.footprint) for dial in world.wiring.dials)
    return replace(world, wiring=replace(world.wiring, dials=dials))


RESPONSE = Law(
    "The dials move the world further than its starts differ.",
    story,
    respond,
    "The same world with its dials disconnected.",
    disconnect,
)
