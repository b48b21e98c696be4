"""The kernel against the reference, and against itself in other shapes."""

import gc
import itertools
import math
import pickle
import weakref
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pytest

from physim.engine import symbols
from physim.engine.backends import reference
from physim.engine.backends.grid import Grid
from physim.engine.backends.kernel import arithmetic, cases, stepper, sweeps
from physim.engine.rules.operations import OPERATIONS
from physim.engine.symbols import Field
from tests.engine.random_rules import NOT_FINITE, random_dials, random_world
from tests.engine.support import bare_world, world_and_start

SEEDS = range(12)
SIDES = (7, 12, 16, 24)


def reference_tick(world):
    stepped = reference.ReferenceStepper(world, world.start(0))
    with np.errstate(all="ignore"):
        stepped.advance(random_dials(1))
    return stepped.state().fields


def carelessly(name, operation, rng):
    """The operation with a few times float32's error, which shows how errors grow in a rule."""

    def compute(*operands):
        operands = [x * (1 + 3e-7 * rng.uniform(-1, 1, np.shape(x))) for x in operands]
        exact = operation.reference(*operands)
        error = 2e-5 if name == "tanh" else 3e-7
        return np.float32(exact * (1 + error * rng.uniform(-1, 1, np.shape(exact)))).astype(float)

    return operation._replace(reference=compute)


@pytest.mark.parametrize(("seed", "options"), [*((s, 0) for s in SEEDS), *enumerate((1, 2, 5, 9))])
def test_the_kernel_is_as_near_the_reference_as_float32_allows(seed, options, monkeypatch):
    world = random_world(seed, SIDES[seed % len(SIDES)], options=options)
    rng = np.random.default_rng(seed)
    exact = reference_tick(world)
    careless = {name: carelessly(name, operation, rng) for name, operation in OPERATIONS.items()}
    monkeypatch.setattr(reference, "OPERATIONS", careless)
    drift = np.max([abs(reference_tick(world) - exact) for _ in range(8)], axis=0)
    tolerance = 5 * drift + 2e-6 * (1 + abs(exact))
    assert (abs(world.run(world.start(0), random_dials(1)).state.fields - exact) <= tolerance).all()
    assert ((tolerance < 1e-3 * (1 + abs(exact))) & (exact != NOT_FINITE)).mean() > 0.3


def test_those_rules_use_every_operation():
    used = {step.op for seed in SEEDS for step in random_world(seed, 7).plan.sweeps[0].steps}
    assert used >= {name for name, operation in OPERATIONS.items() if operation.reference}


@pytest.mark.parametrize("function", ["exp", "log", "sqrt", "sin", "cos", "tanh", "atan", "power"])
def test_zeros_infinities_and_negative_numbers_give_what_numpy_gives(function):
    edges = [0, 1, -1, 2, -3, 0.5, -0.5, 1e-40, 200, -200, math.inf, math.nan]
    x, y = np.array(
        list(itertools.product(edges, [0, 1, 2, 3, -1, -2, 0.5, -1.5, 4, 7, 2.5, -3]))
    ).T
    x, y = x.reshape(12, 12).astype(np.float32), y.reshape(12, 12)

    def labelled(value, where):
        return where(value == value, where(abs(value) < 1e30, value, 77.0), NOT_FINITE)

    def rule(a: Field, b: Field):
        operands = (a, b) if function == "power" else (a,)
        return {"a": labelled(getattr(symbols, function)(*operands), symbols.where)}

    world = bare_world(rule, a=x, b=y)
    fields = world.run(world.unsettled_start(0), np.zeros((1, 1))).state.fields
    with np.errstate(all="ignore"):
        exact = getattr(np, function.replace("atan", "arctan"))(
            *(x.astype(float), y)[: 1 + (function == "power")]
        )
    np.testing.assert_allclose(fields[0], labelled(exact, np.where), rtol=1e-5, atol=1e-30)


@pytest.mark.parametrize(("side", "shapes"), [(30, [(1, 16), (1, 32)]), (64, [(2, 8), (2, 16)])])
def test_no_bit_depends_on_vector_width_or_layout(side, shapes, monkeypatch):
    def update(read):
        a, b = read["field 0"], read["field 1"]
        pushed = read["drive"] + read["map"].at(1, -1) + symbols.region_mean(b) + read["kick"]
        return {
            "field 0": symbols.tanh(symbols.nine_point_laplacian(a) / 9 + pushed),
            "field 1": symbols.sin(symbols.gradient(a)[1] + b * read["bell"]),
        }

    world, runs = random_world(0, side, fields=2, substeps=3), []
    world.family.rules = [replace(world.family.rules[0], update=update)]
    monkeypatch.setattr(stepper, "_kernel", stepper._kernel.__wrapped__)
    for parts, lanes in [(1, 8), *shapes]:
        shape = Grid(side, parts), lanes
        monkeypatch.setattr(sweeps, "choose_shape", lambda *_, shape=shape: shape)
        runs.append(replace(world).run(world.unsettled_start(0), random_dials(5), frame_stride=1))
    assert len(np.unique(runs[0].state.fields)) > side**2 / 2
    for run in runs[1:]:
        assert run.gauges.tobytes() == runs[0].gauges.tobytes()
        assert run.frames.tobytes() == runs[0].frames.tobytes()
        assert run.state.fields.tobytes() == runs[0].state.fields.tobytes()


def test_no_bit_of_a_regional_rule_depends_on_the_registers_width(monkeypatch):
    world, ends = random_world(3, 40, fields=4, depth=3, substeps=2, options=6), []
    monkeypatch.setattr(stepper, "_kernel", stepper._kernel.__wrapped__)
    for lanes in (8, 16):
        monkeypatch.setattr(stepper, "register_lanes", lambda lanes=lanes: lanes)
        ends.append(replace(world).run(world.unsettled_start(0), random_dials(3)).state.fields)
    assert len(np.unique(ends[0])) > 40**2 / 2 and ends[0].tobytes() == ends[1].tobytes()


@pytest.mark.parametrize("options", [0, 3])
def test_no_bit_changes_when_a_rule_is_compiled_in_pieces(options, monkeypatch):
    world = random_world(5, 12, fields=2, depth=3, options=options)
    start, dials = world.unsettled_start(0), random_dials(3)
    whole = world.run(start, dials).state.fields
    monkeypatch.setattr(stepper, "_kernel", stepper._kernel.__wrapped__)
    monkeypatch.setattr(cases, "_source", cases._source.__wrapped__)
    monkeypatch.setattr(arithmetic, "MOST_STEPS_IN_ONE_PIECE", 30)
    monkeypatch.setattr(arithmetic, "STEPS_IN_A_PIECE", 10)
    assert any("@piece3" in call.source for call in sweeps.calls_of(world.plan, 12, 8)[0][0])
    assert replace(world).run(start, dials).state.fields.tobytes() == whole.tobytes()


def test_an_evicted_kernel_is_freed_but_not_while_a_run_needs_it(monkeypatch):
    monkeypatch.setattr(stepper, "_kernel", lru_cache(1)(stepper._kernel.__wrapped__))
    first, second = (random_world(seed, 8, fields=1, depth=1) for seed in (0, 1))
    expected = first.run(first.start(0), random_dials(3)).gauges
    running = first.stepper(first.start(0))
    library = weakref.ref(stepper._kernel(first.plan, 8)[0][0])
    second.start(0)
    del first
    gc.collect()
    np.testing.assert_array_equal(running.advance(random_dials(3)), expected)
    del running
    gc.collect()
    assert library() is None


def test_a_world_that_has_run_can_be_pickled():
    world, start = world_and_start("D0")
    dials = np.ones((5, world.dials))
    copy = pickle.loads(pickle.dumps(world))
    np.testing.assert_array_equal(copy.run(start, dials).gauges, world.run(start, dials).gauges)
