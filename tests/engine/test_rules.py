"""All back ends share one source, so these answers are derived without it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, ndimage, optimize

import physim
from physim.engine import symbols
from physim.engine.backends.reference import ReferenceStepper
from physim.engine.family import Clock, Layout
from physim.engine.symbols import (
    Beat,
    DeclaredRule,
    Field,
    laplacian,
    lattice_mean,
    region_mean,
    tanh,
    where,
)
from physim.engine.world import World
from physim.families.counting import count_objects
from tests.engine.support import bare_world, world_and_start

BACK_ENDS = pytest.mark.parametrize("back_end", [World.stepper, ReferenceStepper])


def after(back_end, world, ticks, state=None):
    stepper = back_end(world, state or world.start(0))
    stepper.advance(np.zeros((ticks, world.dials)))
    return stepper.state().fields


def uniform(state, *levels):
    return replace(state, fields=np.ones_like(state.fields) * np.float32(levels)[:, None, None])


@BACK_ENDS
@pytest.mark.parametrize("side", [13, 16])
def test_a_fourier_mode_decays_at_its_exact_rate(back_end, side):
    def diffuse(heat: Field):
        return {"heat": heat + 0.2 * laplacian(heat)}

    rows, columns = np.indices((side, side)) * 2 * np.pi / side
    wave = np.sin(rows + 2 * columns + 0.3)
    factor = 1 + 0.2 * (2 * np.cos(2 * np.pi / side) + 2 * np.cos(4 * np.pi / side) - 4)
    world = bare_world(diffuse, side=side, substeps=3, heat=wave)
    np.testing.assert_allclose(after(back_end, world, 3)[0], wave * factor**9, atol=1e-6)


@BACK_ENDS
def test_passes_run_in_order_and_wrap_at_the_corners(back_end):
    def shift(a: Field):
        return {"a": a.at(-1, 1)}

    def copy(a: Field, b: Field):
        return {"b": where(a > 0.5, a, -b)}

    a = np.random.default_rng(0).random((12, 12)).astype(np.float32)
    fields = after(back_end, bare_world(shift, copy, a=a, b=1.0), 1)
    moved = np.roll(a, (1, -1), (0, 1))
    np.testing.assert_array_equal(fields, [moved, np.where(moved > 0.5, moved, -1)])


@BACK_ENDS
def test_means_clocks_and_tanh(back_end):
    def rule(a: Field, b: Field, c: Field, beat: Beat):
        return {"b": region_mean(a) - 2 * lattice_mean(a), "c": c + beat * tanh(a)}

    a = np.linspace(-9, 12, 144).reshape(12, 12)
    regions = np.random.default_rng(0).integers(0, 3, (12, 12))
    layout = Layout(regions=regions, clocks={"beat": Clock(period=5, width=2, phase=1)})
    _, b, c = after(back_end, bare_world(rule, layout=layout, a=a, b=0.0, c=0.0), 5)
    means = np.array([a[regions == region].mean() for region in range(3)])
    np.testing.assert_allclose(b, means[regions] - 2 * a.mean(), atol=1e-5)
    np.testing.assert_allclose(c, 2 * np.tanh(a), atol=2e-5)


FUNCTIONS = {
    "exp": (symbols.exp, np.exp, (-80, 80)),
    "log": (lambda x: symbols.log(x**8), lambda x: np.log(x**8), (1.5, 1000)),
    "sqrt": (symbols.sqrt, np.sqrt, (0, 9)),
    "sin": (symbols.sin, np.sin, (-300, 300)),
    "cos": (symbols.cos, np.cos, (-300, 300)),
    "powers": (lambda x: abs(x) ** 2.5 + 2**x + x**-2, None, (-3, 3)),
    "comparisons": (
        lambda x: 1 * (x <= 2) + 2 * (x >= 3) + 4 * (x == 4) + 8 * (x != 5),
        None,
        (0, 143),
    ),
}


@BACK_ENDS
def test_functions_are_right_to_float32s_precision_under_any_field_name(back_end):
    starts = {
        f"lambda β {name}": np.linspace(*span, 144, dtype=np.float32).reshape(12, 12)
        for name, (_, _, span) in FUNCTIONS.items()
    }
    cases = dict(zip(starts, FUNCTIONS.values(), strict=True))
    rule = DeclaredRule(
        "functions",
        dict.fromkeys(starts, "field"),
        lambda fields: {name: case[0](fields[name]) for name, case in cases.items()},
    )
    results = after(back_end, bare_world(rule, **starts), 1)
    for result, (name, (traced, exact, _)) in zip(results, cases.items(), strict=True):
        expected = (exact or traced)(starts[name].astype(float))
        np.testing.assert_allclose(result, expected, rtol=6e-7, err_msg=name)


@BACK_ENDS
def test_derivatives_of_an_expression_are_exact_on_a_fourier_mode(back_end):
    def derive(a: Field, b: Field, c: Field):
        down, right = symbols.gradient(a * a)
        return {"a": down, "b": right, "c": symbols.nine_point_laplacian(a * a)}

    (rows, columns), k = np.indices((12, 12)), 2 * np.pi / 12
    angle = k * (rows + 2 * columns)
    world = bare_world(derive, a=np.sqrt(2 + np.sin(angle)), b=0.0, c=0.0)
    factor = (8 * np.cos(k) + 8 * np.cos(2 * k) + 4 * np.cos(k) * np.cos(2 * k) - 20) / 6
    expected = np.sin(k) * np.cos(angle), np.sin(2 * k) * np.cos(angle), factor * np.sin(angle)
    np.testing.assert_allclose(after(back_end, world, 1), expected, atol=3e-6)


def test_a_rule_may_be_thousands_of_terms_deep():
    def long(a: Field):
        return {"a": sum(a * term for term in range(1, 5001))}

    assert after(ReferenceStepper, bare_world(long, a=1.0), 1).max() == 5000 * 5001 / 2


def test_a_rule_that_branches_is_told_what_to_use():
    def branching(a: Field):
        return {"a": a if a > 0 else -a}

    with pytest.raises(TypeError, match="where"):
        bare_world(branching, a=1.0).start(0)


def test_bulk_matter_rests_and_flips_where_mean_field_theory_says():
    world = world_and_start("D0")[0].altered(coupling=1.35, tilt=0, noise=0, fastest=1)
    start = uniform(world.start(0), -0.5)
    rest = optimize.brentq(lambda m: np.tanh(1.35 * m) - m, 0.1, 1)
    assert after(World.stepper, world, 300, start).mean() == pytest.approx(-rest, abs=1e-4)
    edge = np.sqrt(1 - 1 / 1.35)
    strength = sum(dial.footprint for dial in world.wiring.dials).mean()
    threshold = (1.35 * edge - np.arctanh(edge)) / strength
    for factor, sign in ((0.99, -1), (1.01, 1)):
        run = world.run(start, [physim.hold(2000, [factor * threshold] * world.dials)])
        assert np.sign(run.state.fields.mean()) == sign


def test_spots_take_a_textbook_gray_scott_step():
    world, start = world_and_start("C0")
    world = world.altered(feed=0.03, kill=0.066, noise=0)
    u, v = start.fields.astype(float)
    for _ in range(4 * 5):
        du = 0.16 * ndimage.laplace(u, mode="wrap") - u * v**2 + 0.03 * (1 - u)
        dv = 0.08 * ndimage.laplace(v, mode="wrap") + u * v**2 - 0.096 * v
        u, v = u + du, v + dv
    np.testing.assert_allclose(after(World.stepper, world, 5, start), [u, v], atol=1e-5)


def test_a_uniform_spark_follows_the_fitzhugh_nagumo_equations():
    world, start = world_and_start("C4")
    world = world.altered(rate=0.08, pacing=0, noise=0)
    run = world.run(uniform(start, 0, -0.67), np.zeros((80, world.dials)), frame_stride=1)

    def slopes(_, state):
        u, v = state
        return u - u**3 / 3 - v, 0.08 * (u + 0.7 - 0.5 * v)

    exact = integrate.solve_ivp(slopes, (0, 80), (0, -0.67), t_eval=range(81), rtol=1e-8).y
    assert exact[0].max() > 1.8
    np.testing.assert_allclose(run.frames[:, 1, 0, 0], exact[1], atol=0.06)


def test_an_object_across_both_seams_counts_once():
    tissue = np.zeros((10, 10))
    tissue[:3, :3] = tissue[5, 5] = 1
    assert count_objects(np.array([tissue, np.roll(tissue, -1, (0, 1)), 0 * tissue])).tolist() == [
        2,
        2,
        0,
    ]
