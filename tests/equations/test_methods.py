"""Functions, time, nested derivatives and Runge–Kutta steps, against independent results."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from physim import PhysimError, State
from physim.engine.backends.reference import ReferenceStepper
from tests.equations.support import ends, tables_of, world_of

FUNCTIONS = {
    "ln(abs(u))": lambda u: np.log(abs(u)),
    "log10(abs(u))": lambda u: np.log10(abs(u)),
    "pow(u, 2)": np.square,
    "tan(u / 3)": lambda u: np.tan(u / 3),
    "atan(50 * u^3)": lambda u: np.arctan(50 * u**3),
    "asin(u / 4)": lambda u: np.arcsin(u / 4),
    "acos(u / 4)": lambda u: np.arccos(u / 4),
    "atan2(u, floor(u^2) - 2)": lambda u: np.arctan2(u, np.floor(u**2) - 2),
    "sinh(u)": np.sinh,
    "cosh(u)": np.cosh,
    "sech(u)": lambda u: 1 / np.cosh(u),
    "sign(floor(u))": lambda u: np.sign(np.floor(u)),
    "heaviside(ceil(u))": lambda u: np.heaviside(np.ceil(u), 0.5),
    "mod(u, 1.5)": lambda u: u % 1.5,
    "mod(41 * floor(u), 41) + π": lambda u: 0 * u + math.pi,
    "x + 10 * y + 0 * u": lambda u: 0.5 * (np.arange(8) + 10 * np.arange(8)[:, None]),
}


def test_each_function_is_numpys_in_rates_and_in_starts():
    for is_rate in (True, False):
        fields = {f"f{n}": (text,) if is_rate else ("0", text) for n, text in enumerate(FUNCTIONS)}
        _, end = ends(tables_of({"u": ("0", "8 * uniform - 4")} | fields, 1, side=8, dx=0.5), 1)
        for name, (text, exact) in zip(fields, FUNCTIONS.items(), strict=True):
            np.testing.assert_allclose(end[name], exact(end["u"]), 2e-5, 2e-6, err_msg=text)


@pytest.mark.parametrize("method, error", [("euler", 3e-3), ("rk4", 2e-6)])
@pytest.mark.parametrize("tick", [0, 3 * 10**9])
def test_forcing_by_the_time_is_right_however_late(method, error, tick):
    fields = {"u": ("sin(t) - u",), "w": ("cos(2 * pi * x / side - t) - w",)}
    world = world_of(tables_of(fields, 0.01, side=8, substeps=7, method=method))
    start = replace(world.start(0), tick=tick)
    u, w = world.run(start, np.zeros((300, 1))).state.fields
    time = (tick + 300) * 7 / 100
    phase = time - math.tau * np.arange(8) / 8
    np.testing.assert_allclose(u, (math.sin(time) - math.cos(time)) / 2, atol=error)
    np.testing.assert_allclose(w[0], (np.sin(phase) + np.cos(phase)) / 2, atol=error)


def test_the_time_begins_with_the_start_and_runs_through_own_substeps():
    fields = {"u": {"rate": "t", "start": "t", "substeps": 4}, "v": ("t > 2.9",)}
    start, _ = ends(tables_of(fields, 1, side=8, more={"settle": 5}), 1)
    assert start["u"][0, 0] == sum(n / 16 for n in range(20)) and start["v"][0, 0] == 2


def test_a_wave_is_the_sum_of_its_exact_modes():
    fields = {"u": ("v", "exp(-((x - 8)^2 + (y - 5)^2) / 6)"), "v": ("laplacian(u)",)}
    start, end = ends(tables_of(fields, 0.05, substeps=20, method="rk4"), 50)
    sines = 2 * np.sin(np.pi * np.arange(16) / 16)
    exact = np.fft.ifft2(np.fft.fft2(start["u"]) * np.cos(50 * np.hypot(sines, sines[:, None])))
    np.testing.assert_allclose(end["u"], exact.real, atol=2e-5)


def test_kuramoto_sivashinsky_agrees_with_a_spectral_solution():
    side, dx = 64, 22 / 64
    rate = "-laplacian(u) - laplacian(laplacian(u)) - dot(grad(u), grad(u)) / 2"
    field = (rate, "cos(2 * pi * column / side) + 0.5 * sin(4 * pi * column / side)")
    start, end = ends(tables_of({"u": field}, 4e-4, side, dx=dx, substeps=500), 40)
    k = 2 * np.pi * np.fft.rfftfreq(side, dx)

    def spectral(_, u):
        modes = np.fft.rfft(u)
        return np.fft.irfft((k**2 - k**4) * modes) - np.fft.irfft(1j * k * modes) ** 2 / 2

    exact = solve_ivp(spectral, (0, 8), start["u"][0], "BDF", rtol=1e-7, atol=1e-7).y[:, -1]
    assert abs(end["u"] - exact).max() < 0.03 * np.ptp(exact) < abs(start["u"] - exact).max() / 5


CAHN_HILLIARD = tables_of(
    {"c": ("laplacian(mu)", "0.1 * normal")},
    0.01,
    side=32,
    substeps=100,
    more={"definitions": {"mu": "c^3 - c - laplacian(c)"}},
)


def test_cahn_hilliard_keeps_its_mean_and_coarsens():
    (start, early), (_, late) = ends(CAHN_HILLIARD, 50), ends(CAHN_HILLIARD, 1000)
    borders = [
        (c * np.roll(c, 1, 0) < 0).sum() + (c * np.roll(c, 1, 1) < 0).sum()
        for c in (early["c"], late["c"])
    ]
    assert late["c"].mean() == pytest.approx(start["c"].mean(), abs=1e-5)
    assert borders[1] < borders[0] / 1.5 and np.median(abs(late["c"])) > 0.9


@pytest.mark.slow
def test_cahn_hilliard_agrees_with_py_pde():
    pde = pytest.importorskip("pde")
    start, end = ends(CAHN_HILLIARD, 30)
    field = pde.ScalarField(pde.UnitGrid([32, 32], periodic=True), start["c"])
    theirs = pde.CahnHilliardPDE().solve(
        field, 30, dt=0.01, solver="euler", adaptive=False, tracker=None, backend="numpy"
    )
    assert np.ptp(theirs.data) > 1.5
    np.testing.assert_allclose(end["c"], theirs.data, atol=1e-3)


@pytest.mark.parametrize("rate", ["d_dx(D * d_dx(c)) + d_dy(D * d_dy(c))", "div(J)"])
def test_a_flux_keeps_the_mean_and_smooths_out_across_a_step(rate):
    more = {"maps": {"D": "0.2 + 5 * (column < 8) + uniform"}, "definitions": {"J": "D * grad(c)"}}
    start, end = ends(tables_of({"c": (rate, "normal")}, 0.02, substeps=50, more=more), 200)
    np.testing.assert_allclose(end["c"], start["c"].mean(), atol=2e-5)


@pytest.mark.parametrize(
    "rate, exact",
    [
        ("d_dx(d_dx(u))", lambda x, y: -np.sin(x) * np.cos(2 * y)),
        ("d_dx(d_dy(u))", lambda x, y: -2 * np.cos(x) * np.sin(2 * y)),
        ("d_dy(d_dy(d_dy(u)))", lambda x, y: 8 * np.sin(x) * np.sin(2 * y)),
        ("d_dx(laplacian(u))", lambda x, y: -5 * np.cos(x) * np.cos(2 * y)),
        ("laplacian(d_dx(u))", lambda x, y: -5 * np.cos(x) * np.cos(2 * y)),
        ("div(vector(cos(x), 0) * u)", lambda x, y: np.cos(2 * x) * np.cos(2 * y)),
        ("d_dx(u * d_dx(u))", lambda x, y: np.cos(2 * x) * np.cos(2 * y) ** 2),
    ],
)
def test_derivatives_of_derivatives_are_those_of_calculus(rate, exact):
    fields = {"u": ("0", "sin(x) * cos(2 * y)"), "w": (rate,)}
    _, end = ends(tables_of(fields, 1, side=64, dx=math.tau / 64), 1)
    y, x = np.indices((64, 64)) * math.tau / 64
    assert abs(end["w"] - exact(x, y)).max() < 0.015 * abs(exact(x, y)).max()


def regional(method):
    separating = {"c": {"rate": "laplacian(c^3 - c - laplacian(c))", "start": "0.3 * normal"}}
    flux = "vector(0.3, input) * c - (1 + c^2) * grad(c) + 0.1 * vector(d_dy(c), 0)"
    drifting = {
        "c": {"rate": f"-div({flux})", "start": "uniform", "compensated": True},
        "x": {"rate": "sin(t) + region_mean(c) - x + uniform", "noise": 0.1, "limits": [-1, 0.2]},
    }
    rules = {
        "separating": {"regions": [0, 2], "fields": separating},
        "drifting": {"regions": [1], "fields": drifting, "definitions": {"made": "x * cos(t)"}},
    }
    more = {"regions": {"count": 4, "layout": "patches"}, "rules": rules, "settle": 3}
    fields = {"u": ("made - u - 0.1 * laplacian(laplacian(u))",)}
    return world_of(tables_of(fields, 0.01, 20, more=more, substeps=3, method=method))


@pytest.mark.parametrize("method", ["euler", "rk4"])
def test_all_of_it_works_inside_walls_and_resumes_bit_for_bit(method, tmp_path):
    world, dials = regional(method), np.ones((60, 1))
    start = world.start(0)
    whole = world.run(start, dials, frame_stride=30)
    assert world.field_names == ("c", "x", "u") and whole.frames.shape == (3, 3, 20, 20)
    regions = world.partition("region").ravel()
    before, after = (np.bincount(regions, s.fields[0].ravel()) for s in (start, whole.state))
    np.testing.assert_allclose(after, before, atol=1e-4)
    assert abs(whole.state.fields[0] - start.fields[0]).max() > 0.3

    reference = ReferenceStepper(world, start)
    reference.advance(dials)
    np.testing.assert_allclose(whole.state.fields, reference.state().fields, atol=2e-5)

    world.run(start, dials[:23]).state.save(tmp_path / "state.npz")
    resumed = world.run(State.load(tmp_path / "state.npz"), dials[23:]).state
    assert resumed.fields.tobytes() == whole.state.fields.tobytes()
    assert resumed.carried.any() and resumed.carried.tobytes() == whole.state.carried.tobytes()


def test_random_numbers_are_as_strong_under_rk4_as_under_euler():
    fields = {"u": ("normal",), "w": {"rate": "0", "noise": 1}}
    _, end = ends(tables_of(fields, 0.25, side=64, method="rk4"), 16)
    assert [end["u"].std(), end["w"].std()] == pytest.approx([1, 2], rel=0.05)


def test_rk4_refuses_own_substeps():
    with pytest.raises(PhysimError, match=r"fields\.u\.substeps: rk4 moves all fields together"):
        world_of(tables_of({"u": {"rate": "-u", "substeps": 2}}, 0.1, method="rk4"))
