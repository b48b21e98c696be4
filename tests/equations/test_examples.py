"""The examples, against results that are derived without the engine."""

from dataclasses import replace
from operator import methodcaller

import numpy as np
import pytest
from scipy import ndimage

from physim.laws import examine, laws_of
from physim.presets import draw_world, example_presets, load_preset, parse_preset


def example(name, edit=("", ""), seed=11, **parameters):
    source = load_preset(name).source
    assert edit[0] in source
    return draw_world(parse_preset(source.replace(*edit)), seed).altered(**parameters)


def frames(world, ticks, stride, start=0, **fields):
    """A run at rest, from the given fields."""
    state = world.unsettled_start(start)
    planes = [fields.get(name, plane) for name, plane in world.named(state.fields).items()]
    state = replace(state, fields=np.array(np.broadcast_arrays(state.fields[0], *planes)[1:], "f4"))
    run = world.run(state, np.zeros((ticks, world.dials)), frame_stride=stride)
    return world.named(run.frames.astype(float))


def tick_length(world):
    return world.family.system.stepping.dt * world.family.substeps


def zero_of(settings, rates):
    assert rates[0] < 0 < rates[1]
    return np.interp(0, rates, settings)


@pytest.mark.parametrize("a", [1.5, 2.0])
def test_the_brusselator_oscillates_above_one_plus_a_squared(a):
    world = example("brusselator", a=a, Dv=1)

    def growth(b):
        run = frames(world.altered(b=b), 200, 1, u=a + 0.03, v=b / a)
        u, v = run["u"].mean(axis=(1, 2)) - a, run["v"].mean(axis=(1, 2)) - b / a
        energy = u**2 + (a * (u + v)) ** 2
        return np.polyfit(np.arange(len(u)), np.log(energy), 1)[0]

    settings = 1 + a**2 + np.array([-0.15, 0.1])
    assert zero_of(settings, [growth(b) for b in settings]) == pytest.approx(1 + a**2, rel=0.01)


@pytest.mark.parametrize("a, Dv", [(2, 8), (3, 6)])
def test_the_brusselator_has_turings_threshold_and_wavelength(a, Dv):
    world, threshold = example("brusselator", a=a, Dv=Dv), (1 + a / np.sqrt(Dv)) ** 2
    below, above = (
        frames(world.altered(b=share * threshold), 1500, 1500)["u"][-1] for share in (0.97, 1.03)
    )
    assert below.std() < 0.03 and above.std() > 0.3
    k = 2 * np.pi * np.fft.fftfreq(world.side, world.family.system.stepping.dx)
    weights = abs(np.fft.fft2(above - above.mean())) ** 4
    wavenumber = np.average(np.hypot(k[:, None], k), weights=weights)
    assert wavenumber == pytest.approx(np.sqrt(a / np.sqrt(Dv)), rel=0.05)


@pytest.mark.parametrize("D, r", [(0.5, 0.1), (1.0, 0.05), (0.4, 0.05)])
def test_a_fisher_front_runs_at_twice_the_root_of_d_r(D, r):
    world, speed = example("fisher", ("side = 96", "side = 256"), D=D, r=r), 2 * np.sqrt(D * r)
    half = round(60 / speed / tick_length(world))
    u = frames(world, 2 * half, half, u=np.arange(256) < 8)["u"]
    # Bramson: a front lags by 3 / (2 λ) log t, where λ = √(r / D) is the slope of its edge.
    lag = 1.5 * np.sqrt(D / r) * np.log(2)
    advance = (u[2, 0].sum() - u[1, 0].sum()) / 2
    assert (advance + lag) / (half * tick_length(world)) == pytest.approx(speed, rel=0.03)


@pytest.mark.parametrize("gamma", [0.1, 0.2])
def test_an_epidemic_grows_only_where_beta_exceeds_gamma(gamma):
    world = example("sirs", gamma=gamma, imports=0)

    def growth(beta):
        infected = frames(world.altered(beta=beta), 100, 100, S=1, I=1e-5)["I"]
        return np.log(infected[1].mean() / infected[0].mean())

    settings = gamma * np.array([0.8, 1.1])
    assert zero_of(settings, [growth(beta) for beta in settings]) == pytest.approx(gamma, rel=0.01)
    endemic = frames(world.altered(beta=0.4), 4000, 4000, S=0.99, I=0.01)["S"][-1]
    assert endemic.mean() == pytest.approx(gamma / 0.4, rel=0.01)


def test_barkleys_spirals_keep_turning():
    u = frames(example("barkley"), 1500, 10)["u"][-30:]
    assert np.all((u.mean(axis=(1, 2)) > 0.1) & (u.mean(axis=(1, 2)) < 0.5))
    assert np.mean(u.max(axis=0) > 0.9) > 0.98


def solitons(u):
    """Each one's position, as a complex number."""
    peaks = np.argwhere((u == ndimage.maximum_filter(u, 5, mode="wrap")) & (u > 0.1))
    patches = [np.roll(u, 5 - peak, (0, 1))[:11, :11].clip(0) for peak in peaks]
    return (peaks - 5 + [ndimage.center_of_mass(patch) for patch in patches]) @ [1, 1j]


def apart(first, second, side=48):
    gap = first - second + side / 2 * (1 + 1j)
    return np.hypot(gap.real % side - side / 2, gap.imag % side - side / 2)


def test_two_solitons_travel_and_bind_at_one_distance():
    world, distances = example("solitons"), []
    for start in range(3):
        run = frames(world, 2400, 20, start)["u"]
        first, *late = map(solitons, (run[0], *run[-40:]))
        assert apart(*first) > 21 and apart(late[-1][0], late[-2]).min() > 0.5
        distances.append(np.mean([apart(*pair) for pair in late]))
    assert np.ptp(distances) < 0.1 and max(distances) < 13


def test_without_the_lag_solitons_come_to_rest_at_one_distance():
    world, distances = example("solitons", lag=0), []
    row, column = np.indices((48, 48))
    for gap in (10.5, 12, 13.5):
        spots = sum(np.exp(-((row - 24) ** 2 + (column - x) ** 2) / 10) for x in (18, 18 + gap))
        run = frames(world, 1000, 250, u=0.68 * spots - 0.274, w=0.2 * spots - 0.274)["u"]
        before, after = map(solitons, run[-2:])
        assert apart(before, after).max() < 0.05
        distances.append(apart(*after))
    assert np.ptp(distances) < 0.1


def brusselator(laplace, u, v, a, b, Du, Dv, **_):
    return Du * laplace(u) + a - (b + 1) * u + u**2 * v, Dv * laplace(v) + b * u - u**2 * v


def sirs(laplace, i, s, r, D, beta, gamma, omega, **_):
    return (
        D * laplace(i) + beta * s * i - gamma * i,
        D * laplace(s) - beta * s * i + omega * r,
        D * laplace(r) + gamma * i - omega * r,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "rates, edit",
    [(brusselator, ("noise = 0.01", "")), (sirs, ("imports = 2e-6", "imports = 0"))],
    ids=["brusselator", "sirs"],
)
def test_py_pde_takes_the_same_steps(rates, edit):
    import pde

    world, ticks = example(rates.__name__, edit), 100
    stepping = world.family.system.stepping
    ours = np.array(list(frames(world, ticks, ticks).values()))

    class Theirs(pde.PDEBase):
        def evolution_rate(self, state, t=0):
            laplace = methodcaller("laplace", "periodic", backend="scipy")
            return pde.FieldCollection(rates(laplace, *state, **world.parameters))

    grid = pde.CartesianGrid([(0, world.side * stepping.dx)] * 2, world.side, periodic=True)
    start = pde.FieldCollection([pde.ScalarField(grid, field) for field in ours[:, 0]])
    euler = {"solver": "euler", "backend": "numpy", "adaptive": False, "tracker": None}
    theirs = Theirs().solve(start, ticks * tick_length(world), stepping.dt, **euler)
    assert abs(ours[:, 1] - ours[:, 0]).max() > 0.5
    np.testing.assert_allclose(ours[:, 1], theirs.data, atol=1e-3)


@pytest.mark.slow_except("fisher")
@pytest.mark.parametrize("preset", example_presets(), ids=lambda preset: preset.id)
def test_each_mechanism_shows_and_vanishes_in_its_control(preset):
    world = draw_world(preset, 11)
    assert [examine(law, world).holds for law in laws_of(preset)] == [True] * len(preset.mechanisms)
