"""A run follows its equations, or stops with advice after which it does."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from physim import PhysimError
from physim.engine.ensemble import Starts
from physim.errors import StepError
from physim.presets import draw_world, example_presets, load_preset, parse_preset
from site_builder.generated.atlas import kept_preset
from tests.equations.support import ends, following, tables_of, world_of

FISHER = {"u": ("laplacian(u) + u * (1 - u) + input", "0.1 * uniform")}
RIPPLE = "sin(2 * pi * column / side)"
BY_DIAL = {
    "u": {
        "rate": "(0.1 + input) * laplacian(u) + 0.02 * (0.5 - u)",
        "start": "uniform",
        "limits": [0, 1],
    }
}


def advised(tables, ticks, cause, level=0.0):
    with pytest.raises(PhysimError, match=cause) as caught:
        ends(tables, ticks, level)
    assert "\n" not in str(caught.value)
    return ends(following(tables, str(caught.value)), ticks, level)


def limited(rate, start="0.5 + 0.01 * normal", **keys):
    return {"u": {"rate": rate, "start": start, "limits": [0, 1], **keys}}


RAMP = {"maps": {"D": "1.01 + tanh(column - 8)"}}
REGIONAL = {
    "regions": {"count": 2},
    "rules": {"fast": {"regions": [1], "fields": {"w": {"rate": "3 * w * (1 - w)", "start": 0.3}}}},
}
UNSTABLE = {
    "checkerboard": (tables_of(FISHER, 0.24), 1),
    "over the limit of diffusion": (tables_of(FISHER, 0.5), 1),
    "clipped": (tables_of(limited("D * laplacian(u)"), 0.5, more=RAMP), 0.5),
    "unclipped": (
        tables_of({"u": ("D * laplacian(u)", "0.5 + 0.01 * normal")}, 0.5, more=RAMP),
        0.5,
    ),
    "own substeps": (tables_of(limited("D * laplacian(u)", substeps=2), 0.5, more=RAMP), 0.5),
    "noisy": (tables_of(limited("D * laplacian(u) + 0.5 - u", noise=0.002), 0.5, more=RAMP), 0.5),
    "Allen-Cahn": (tables_of({"u": ("laplacian(u) + u - u^3", "0.3 + uniform")}, 0.22), 1),
    "chaotic logistic": (tables_of({"u": ("2.9 * u * (1 - u)", "0.1 + 0.5 * uniform")}, 1), 1),
    "porous medium": (tables_of(limited("div(4 * u * grad(u))"), 0.2), 0.5),
    "biharmonic": (tables_of(limited("-laplacian(laplacian(u))"), 0.04, side=8), 0.5),
    "rk4's false rest": (tables_of({"u": ("3.2 * u * (1 - u)", 0.4)}, 1, method="rk4"), 1),
    "very stiff": (tables_of({"u": ("300 * (1 - u)", 0)}, 1), 1),
}


@pytest.mark.parametrize("name", UNSTABLE)
def test_an_unstable_step_is_refused_and_the_advice_gives_the_right_state(name):
    tables, right = UNSTABLE[name]
    _, end = advised(tables, 1000, "step is too long|is unstable")
    np.testing.assert_allclose(end["u"], right, atol=0.01)


def test_an_unstable_rule_is_named_with_its_region():
    _, end = advised(tables_of({"u": ("-u",)}, 1, more=REGIONAL), 200, r"^rules\.fast\.fields\.w\.")
    np.testing.assert_allclose(end["w"][:, 8:], 1, atol=1e-5)


@pytest.mark.parametrize("ticks", [40, 400])
def test_an_instability_that_only_a_dial_brings_on(ticks):
    tables = tables_of(BY_DIAL, 1, strength=0.4)
    assert np.ptp(ends(tables, 400)[1]["u"]) < 1e-3
    _, end = advised(tables, ticks, "overshoots", level=1)
    np.testing.assert_allclose(end["u"], 0.5, atol=0.02)


def test_an_instability_that_ends_with_its_push_is_refused_and_then_right():
    fields = {**limited("(1 + 8 * input) * (0.5 - u) + 0.01", 0.5), "total": ("(u - 0.5)^2",)}
    tables, dials = tables_of(fields, 0.5, 8, 1), np.repeat([[1.0], [0]], 100, axis=0)
    world = world_of(tables)
    stepper = world.stepper(world.start(0))
    for way in lambda: world.run(world.start(0), dials), lambda: [*map(stepper.advance, dials)]:
        with pytest.raises(StepError, match=r"at tick 100,.* overshoots") as caught:
            way()
    world = world_of(following(tables, str(caught.value)))
    total = world.named(world.run(world.start(0), dials).state.fields)["total"]
    np.testing.assert_allclose(total, 50 * (0.01 / 9) ** 2 + 50 * 0.01**2, rtol=0.05)


def test_every_way_of_running_stops_at_the_same_tick():
    world = world_of(tables_of(BY_DIAL, 1, strength=0.4))
    start, dials = world.start(0), np.repeat([[0.0], [1], [0]], [100, 200, 500], axis=0)
    stepper = world.stepper(start)
    for way in (
        lambda: world.run(start, dials),
        lambda: world.run(start, dials, frame_stride=7),
        lambda: world.ensemble([start, start], dials),
        lambda: [stepper.advance(row) for row in dials],
    ):
        with pytest.raises(StepError, match="at tick 256,"):
            way()
    with pytest.raises(StepError, match="overshoots"):
        Starts(world).of("truth", 2).play(dials)


def test_a_map_is_taken_as_it_comes_and_the_guard_changes_no_bit():
    tables = tables_of(FISHER, 0.24, method="map")
    np.testing.assert_allclose(np.ptp(ends(tables, 1000)[1]["u"]), 1.138 - 0.195, atol=0.002)
    noisy = {"u": {"rate": "-sign(u - lattice_mean(u)) + 0.1 * normal", "start": "uniform"}}
    world = world_of(tables_of(noisy, 0.05))
    runs = [
        w.run(w.start(0), np.zeros((5000, 1)), frame_stride=700) for w in (world, world.unguarded())
    ]
    assert runs[0].gauges.tobytes() == runs[1].gauges.tobytes()
    assert runs[0].frames.tobytes() == runs[1].frames.tobytes()


def test_a_stalled_field_is_refused_and_then_right():
    tables = tables_of({"T": ("0.001 * (301 - T)", 300)}, 0.01, side=8, substeps=100)
    _, end = advised(tables, 5000, "float32")
    np.testing.assert_allclose(end["T"], 301 - math.exp(-5), atol=1e-4)


def test_a_stall_that_only_a_dial_shows_in_a_field_that_diffuses():
    field = {"T": ("0.1 * laplacian(T) + input", f"300 + 0.01 * {RIPPLE}")}
    tables = tables_of(field, 0.01, side=8, strength=0.001, substeps=100)
    _, end = advised(tables, 1000, "float32", level=1)
    np.testing.assert_allclose(end["T"], 301, atol=0.01)


def test_a_counter_is_refused_and_then_right():
    tables = tables_of({"t": ("1",), "u": ("sin(t) - u",)}, 0.001, side=8, substeps=1000)
    _, end = advised(tables, 2500, "float32")
    np.testing.assert_allclose(end["t"], 2500, rtol=1e-6)
    np.testing.assert_allclose(end["u"], (math.sin(2500) - math.cos(2500)) / 2, atol=2e-3)


def test_a_wave_is_refused_and_then_keeps_its_energy():
    def energy(u, v):
        return (v**2 + 0.25 * u**2 + (np.roll(u, 1, axis=1) - u) ** 2).sum()

    fields = {"u": ("v", "exp(-(column - 8)^2 / 4)"), "v": ("laplacian(u) - 0.25 * u + input",)}
    start, end = advised(tables_of(fields, 0.01, substeps=100), 1000, "amplify a wave")
    assert energy(**end) == pytest.approx(energy(**start), rel=1e-3)


@pytest.mark.parametrize(
    "rates, ode",
    [
        (("v", "-sin(u)"), lambda u, v: (v, -np.sin(u))),
        (("v", "-u - 0.03 * v"), lambda u, v: (v, -u - 0.03 * v)),
        (
            ("laplacian(u) + u * (1 - v)", "laplacian(v) + v * (u - 1)"),
            lambda u, v: (u * (1 - v), v * (u - 1)),
        ),
    ],
    ids=["pendulum", "weak damping", "Lotka-Volterra"],
)
def test_an_oscillation_is_refused_and_then_right(rates, ode):
    tables = tables_of({"u": (rates[0], 0.5), "v": (rates[1], 0.3)}, 0.05, side=8)
    _, end = advised(tables, 1000, "amplify")
    exact = solve_ivp(lambda _, y: ode(*y), (0, 50), [0.5, 0.3], rtol=1e-9, atol=1e-9).y[:, -1]
    np.testing.assert_allclose([end["u"][0, 0], end["v"][0, 0]], exact, atol=1e-3)


ORBITS = {
    "pendulum near its top": (
        {"u": ("v", 2.5), "v": ("-sin(u)",)},
        lambda u, v: v**2 / 2 - np.cos(u),
    ),
    "quartic well": ({"u": ("v", 1), "v": ("-u^3",)}, lambda u, v: v**2 / 2 + u**4 / 4),
    "planet": (
        {
            **{"a": ("p", 1), "p": ("-a / (a^2 + b^2)^1.5",)},
            **{"b": ("q",), "q": ("-b / (a^2 + b^2)^1.5", 1)},
        },
        lambda a, b, p, q: (p**2 + q**2) / 2 - 1 / np.hypot(a, b),
    ),
}


@pytest.mark.parametrize("name", ORBITS)
def test_an_orbit_far_from_any_centre_is_refused_and_then_keeps_its_energy(name):
    fields, energy = ORBITS[name]
    start, end = advised(tables_of(fields, 0.01, side=8, substeps=5), 1000, "amplify")
    np.testing.assert_allclose(energy(**end), energy(**start), atol=1e-3)


@pytest.mark.parametrize("method, cause", [("euler", "amplify"), ("rk4", "damp a wave")])
def test_a_coarse_oscillation_is_advised_a_step_that_keeps_its_amplitude(method, cause):
    tables = tables_of({"u": ("v", 1), "v": ("-u",)}, 0.8, side=8, method=method)
    _, end = advised(tables, 10_000, cause)
    np.testing.assert_allclose(np.hypot(end["u"], end["v"]), 1, atol=0.005)


@pytest.mark.parametrize(
    "rate, level",
    [
        ("-0.5 * d_dx(u)", 0),
        ("-div(vector(0.5, 0) * u)", 0),
        ("-input * d_dx(u)", 1),
        ("-d_dy(stream) * d_dx(u)", 0),
    ],
)
def test_advection_is_refused_and_then_carries_a_ripple_unchanged(rate, level):
    more = {"maps": {"stream": "2.5 * sin(2 * pi * row / side)"}}
    tables = tables_of({"u": (rate, RIPPLE)}, 0.2, side=32, strength=0.5, more=more)
    _, end = advised(tables, 640, "amplify", level)
    np.testing.assert_allclose(end["u"].std(axis=1), 0.5**0.5, rtol=2e-3)


INNOCENT = {
    "Lorenz": (
        {"a": ("10 * (b - a)", 1), "b": ("a * (28 - c) - b", 1), "c": ("a * b - 8 / 3 * c", 1)},
        0.005,
    ),
    "Rössler": ({"a": ("-b - c", 1), "b": ("a + b / 5", 1), "c": ("0.2 + c * (a - 5.7)",)}, 0.02),
    "viscous Burgers": ({"u": ("0.2 * laplacian(u) - u * d_dx(u)", f"1 + {RIPPLE} / 9")}, 0.1),
    "van der Pol": ({"u": ("v", 0.1), "v": ("(1 - u^2) * v - u + input",)}, 0.05),
    "damped wave": ({"u": ("v", "uniform"), "v": ("laplacian(u) - 0.5 * v",)}, 0.01),
    "relay": ({"u": ("1 - 2 * (u > 0.5)", "uniform")}, 0.1),
    "noise": ({"u": {"rate": "0.24 * laplacian(u) - 0.01 * u", "noise": 1}}, 1),
    "pinned at a limit": (limited("1 + laplacian(u)"), 0.1),
    "settled far from 0": ({"u": ("laplacian(u) + 0.1 * (301 - u)", "300 + uniform")}, 0.1),
    "slow decay": ({"u": ("-0.001 * u", "1 + uniform")}, 0.1),
    "heat": ({"u": ("laplacian(u)", "uniform")}, 0.1),
    "drift with diffusion": ({"u": ("0.2 * laplacian(u) - 0.5 * d_dx(u)", RIPPLE)}, 0.1),
}


@pytest.mark.parametrize("name", INNOCENT)
def test_chaos_noise_thresholds_and_clipping_pass(name):
    _, end = ends(tables_of(*INNOCENT[name], side=8), 10_000)
    assert all(np.isfinite(plane).all() for plane in end.values())


def test_a_true_blow_up_is_not_blamed_on_the_step():
    with pytest.raises(PhysimError, match=r"blew up\. Check its signs") as caught:
        ends(tables_of({"u": ("u^2", 1)}, 0.01, side=8), 1000)
    assert "limits" not in str(caught.value)


@pytest.mark.slow_except("brusselator")
@pytest.mark.parametrize("preset", example_presets(), ids=lambda preset: preset.id)
def test_no_dial_or_control_of_an_example_meets_the_guard(preset):
    world, rng = draw_world(preset, 1), np.random.default_rng(0)
    levels = [*np.ones((2, world.dials)) * [[1], [-1]], *rng.uniform(-1, 1, (4, world.dials))]
    for each in (world, *(world.altered(**{name: 0}) for name in preset.mechanisms)):
        assert each.guard
        each.run(each.start(0), np.repeat(levels, 100, axis=0))


def test_a_generated_world_has_no_guard_unless_it_states_a_method():
    preset = kept_preset("G1", 0)
    assert draw_world(preset).guard is None and draw_world(load_preset("B0")).guard is None
    stated = preset.source.replace("[equations]", '[equations]\nmethod = "euler"')
    assert draw_world(parse_preset(stated)).guard
