from dataclasses import replace

import numpy as np
import pytest

import physim
from physim.engine.ensemble import fresh_start
from physim.engine.ports import Device, Dial
from physim.evaluator import Episode
from physim.evaluator.lab.session import ExperimentSession
from physim.evaluator.scores import references
from physim.evaluator.scores.exploration import BLOCK_TICKS, VISIBLE, explored_at
from physim.interface.client import Client

LEVELS = ["G1", pytest.param("M4", marks=pytest.mark.slow)]


def push_each(lab, dials):
    for dial in np.eye(dials).tolist():
        lab.run([physim.hold(200, dial), physim.hold(200, [-x for x in dial])])


def findings(level, experiments, knows=False):
    with Episode(level, 1, "", threads=1) as episode:
        lab = Client(episode.handle)
        experiments(lab, episode.world.dials)
        lab.ready(confirm=True)
        if knows:
            rows = enumerate(episode.truth_cache.draws("reference", 32).tolist())
            episode.handle({"op": "answer", "answers": [{"id": n, "samples": x} for n, x in rows]})
        return episode.conclude().summary()["findings"]


@pytest.mark.parametrize("level", LEVELS)
def test_an_agent_that_never_moves_a_dial_explores_nothing(level):
    def rest(lab, dials):
        lab.run([physim.hold(2000, [0] * dials)])
        lab.reset()
        lab.run([physim.hold(2000, [0] * dials)])

    assert {(f["explored"], f["explored_at"]) for f in findings(level, rest)} == {(False, None)}


@pytest.mark.parametrize("level", LEVELS)
def test_the_same_experiments_explore_the_same_whatever_is_found(level):
    good, bad = (findings(level, push_each, knows) for knows in (True, False))
    assert [f["explored_at"] for f in good] == [f["explored_at"] for f in bad]
    assert all(f["explored"] and f["found"] for f in good)
    assert not any(f["found"] for f in bad)


@pytest.fixture(scope="module")
def g1():
    return physim.load_world("G1", 1, ""), list(physim.draw_preset("G1", 1, "").mechanisms)


def test_the_tick_is_that_of_the_plain_definition_however_the_runs_are_cut(g1):
    world, names = g1
    dials = np.zeros((1500, world.dials), np.float32)
    dials[330:, 0] = np.linspace(0, 1, 1170)
    session = ExperimentSession(world, 10_000)
    session.run(dials[:170] * 0)
    session.reset()
    session.reset()
    for part in np.split(dials, [7, 700]):
        session.run(part)

    def read(world, dials):
        return world.run(fresh_start(world, "explore/2").state, dials).gauges

    def visible(gaps):
        sizes = np.sqrt((gaps**2).reshape(-1, BLOCK_TICKS, world.gauges).mean(axis=1))
        return sizes > [VISIBLE * gauge.noise for gauge in world.wiring.gauges]

    expected, seen, rest = {}, read(world, dials), read(world, 0 * dials)
    has_moved = visible(seen - rest).any(axis=1).cumsum() > 0
    for name in names:
        control = world.altered(**{name: 0})
        gap, resting_gap = seen - read(control, dials), rest - read(control, 0 * dials)
        blocks = (visible(gap) & visible(gap - resting_gap)).any(axis=1) & has_moved
        expected[name] = 170 + BLOCK_TICKS * (1 + int(np.flatnonzero(blocks)[0]))
    assert explored_at(world, names, session.stretches()) == expected
    assert min(expected.values()) > 170 + 330


def test_working_a_gauge_explores_nothing(g1):
    world, names = g1
    gauges = range(world.gauges)
    dials = [Dial(np.zeros((world.side, world.side)), device=n) for n in gauges]
    devices = tuple(Device("gain", world.dials + n, n, 0.02, 0.5) for n in gauges)
    wiring = replace(world.wiring, dials=(*world.wiring.dials, *dials), devices=devices)
    session = ExperimentSession(geared := replace(world, wiring=wiring), 1000)
    readings = session.run(np.tile(np.float32([0] * world.dials + [1] * world.gauges), (500, 1)))
    assert np.abs(readings[-50:].mean(axis=0) - readings[0]).max() > 0.3
    assert explored_at(geared, names, session.stretches()) == dict.fromkeys(names)


def test_a_reference_has_no_verdict():
    with Episode("G1", 1, "", threads=1) as episode:
        found = references.one_replay(episode.truth_cache).summary()["findings"]
    assert found and not any("explored" in finding for finding in found)
