import time
from functools import cache

import numpy as np

import physim
from physim import hold, ramp
from physim.engine.backends.kernel import stepper
from physim.engine.backends.kernel.stepper import Stepper
from physim.engine.ensemble import Starts
from physim.interface.contracts import Contract, Measure
from tests.engine.support import world_and_start


def test_programs_that_begin_alike_share_those_ticks_and_draw_what_they_would_alone(monkeypatch):
    world = world_and_start("D4")[0]
    rest, up = [0] * world.dials, [1] * world.dials
    programs = [
        [hold(100, rest), hold(50, up)],
        [hold(60, rest)],
        [hold(100, rest), hold(30, up), ramp(40, up, rest)],
        [hold(20, rest)],
        [hold(100, up)],
        [hold(100, rest), hold(50, up)],
    ]
    live = [number for number, gauge in enumerate(world.wiring.gauges) if not gauge.dead]
    measures = [
        Measure(channel=live[0], stat="mean", window=20),
        Measure(channel=live[5], stat="sd", window=10),
    ]
    ensemble = Starts(world).of("truth", 3)
    states = [start.state for start in ensemble.starts]
    alone = [np.stack([world.run(state, p).gauges[-20:] for state in states]) for p in programs]
    ticks, real = [], Stepper.fill

    def counted(stepper, dials, *rest):
        ticks.append(len(dials))
        real(stepper, dials, *rest)

    monkeypatch.setattr(Stepper, "fill", counted)
    draws = ensemble.draws(
        [Contract(id=0, program=p, **vars(m)) for p in programs for m in measures]
    )
    np.testing.assert_array_equal(draws, [m.measure(tail) for tail in alone for m in measures])
    assert sum(ticks) == 3 * (130 + (20 + 20 + 40) + 20 + 100)


def test_threads_that_begin_at_once_share_one_copy_of_the_machine_code(monkeypatch):
    """A second copy of the loop would be freed while its thread was still running it."""
    world, loaded, library = physim.load_world("D0", 1, "").altered(), [], stepper.Library

    def slow_library(source):
        loaded.append(source)
        time.sleep(0.05)
        return library(source)

    monkeypatch.setattr(stepper, "Library", slow_library)
    monkeypatch.setattr(stepper, "_compiled_loop", cache(stepper._compiled_loop.__wrapped__))
    assert len(world.starts(range(4), threads=4)) == 4
    assert len(loaded) == 1
