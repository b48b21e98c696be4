import numpy as np

from physim import hold, ramp
from physim.engine.world import World
from physim.evaluator.starts import Starts
from physim.interface.contracts import Measure
from tests.engine.support import world_and_start


def test_programs_that_begin_alike_share_those_ticks_and_draw_what_they_would_alone(monkeypatch):
    world = world_and_start("D4")[0]
    rest, up = [0] * world.dials, [1] * world.dials
    programs = [
        [hold(100, rest), hold(50, up)],
        [hold(60, rest)],
        [hold(100, rest), hold(30, up), ramp(40, up, rest)],
        [hold(12, rest)],
        [hold(100, up)],
        [hold(100, rest), hold(50, up)],
    ]
    live = [number for number, gauge in enumerate(world.wiring.gauges) if not gauge.dead]
    measures = [
        Measure(channel=live[0], stat="mean", window=20),
        Measure(channel=live[5], stat="sd", window=10),
    ]
    starts = Starts(world, threads=1)
    states = [start.state for start in starts.of("truth", 3)]
    alone = [np.stack([world.run(state, p).gauges[-20:] for state in states]) for p in programs]
    ticks, real = [], World.tails

    def counted(world, states, dials, *rest):
        ticks.append(len(dials))
        return real(world, states, dials, *rest)

    monkeypatch.setattr(World, "tails", counted)
    draws = starts.draws(programs, measures, "truth", 3)
    np.testing.assert_array_equal(draws, [[m.measure(tail) for m in measures] for tail in alone])
    assert sum(ticks) == 130 + (20 + 20 + 40) + 20 + 12 + 100
