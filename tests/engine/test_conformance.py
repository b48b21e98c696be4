"""What every preset owes the engine's users."""

import numpy as np
import pytest

import physim
from physim.engine.backends.reference import ReferenceStepper
from tests.engine.support import SEED, assert_same_state, wandering, world_and_start

pytestmark = pytest.mark.parametrize("name", physim.builtin_ids())


def test_the_same_seed_gives_the_same_bits(name):
    world, start = world_and_start(name)
    again = physim.load_world(name.lower(), SEED)
    dials = wandering(world, 60)
    first, second = world.run(start, dials), again.run(again.start(0), dials)
    assert first.gauges.tobytes() == second.gauges.tobytes()
    assert_same_state(first.state, second.state)


def test_a_split_run_equals_a_whole_one(name):
    world, start = world_and_start(name)
    dials = wandering(world, 90)
    dials[30:50] = dials[30]
    whole = world.run(start, dials, mode_stride=6, frame_stride=9)
    state, parts = start, []
    for part in np.split(dials, [1, 8, 41]):
        run = world.run(state, part)
        state = run.state
        parts.append(run.gauges)
    np.testing.assert_array_equal(np.concatenate(parts), whole.gauges)
    assert_same_state(state, whole.state)
    stepper = world.stepper(start)
    np.testing.assert_array_equal([stepper.advance(row)[0] for row in dials], whole.gauges)
    np.testing.assert_array_equal(whole.frames[-1], state.fields)
    np.testing.assert_allclose(whole.modes[::3], world.modes(whole.frames[::2]), 1e-4, 1e-5)


def test_a_forked_run_goes_on_alike_and_apart(name):
    world, start = world_and_start(name)
    dials, stepper = wandering(world, 20), world.stepper(start)
    stepper.advance(dials[:7])
    stepper.fork().advance(-dials)
    for each in (stepper.fork(), stepper):
        np.testing.assert_array_equal(each.advance(dials[7:]), world.run(start, dials).gauges[7:])


def test_an_ensemble_equals_its_single_runs_at_any_thread_count(name):
    world, start = world_and_start(name)
    starts = [start, *(world.unsettled_start(number) for number in range(1, 4))]
    dials = wandering(world, 40)
    singles = [world.run(state, dials) for state in starts]
    for threads in (1, 2, 5):
        for member, single in zip(world.ensemble(starts, dials, threads), singles, strict=True):
            np.testing.assert_array_equal(member.gauges, single.gauges)
            assert_same_state(member.state, single.state)


def test_save_and_resume_is_exact(name, tmp_path):
    world, start = world_and_start(name)
    dials = wandering(world, 80)
    world.run(start, dials[:33]).state.save(tmp_path / "half.npz")
    resumed = world.run(physim.State.load(tmp_path / "half.npz"), dials[33:])
    whole = world.run(start, dials)
    np.testing.assert_array_equal(resumed.gauges, whole.gauges[33:])
    assert_same_state(resumed.state, whole.state)


def test_kernel_and_reference_agree(name):
    world, start = world_and_start(name)
    dials = wandering(world, 12)
    reference = ReferenceStepper(world, start)
    expected, run = reference.advance(dials), world.run(start, dials)
    assert np.abs(run.state.fields - start.fields).max() > 1e-2
    np.testing.assert_allclose(run.gauges, expected, atol=2e-4)
    np.testing.assert_allclose(run.state.fields, reference.state().fields, atol=2e-4)
    np.testing.assert_allclose(run.state.apparatus, reference.state().apparatus, atol=1e-12)


def test_two_starts_differ_by_more_than_noise_would_make_them(name):
    world, start = world_and_start(name)
    # A lone switch has only two states to rest in, and favours one, so it needs many starts.
    others = world.starts(range(1, 60 if world.side < 64 else 3))
    gaps = [np.abs(other.fields - start.fields).max(axis=(1, 2)) for other in others]
    assert (np.max(gaps, axis=0) > 0.1 * np.abs(start.fields).max(axis=(1, 2))).any()
    assert len({state.noise_key for state in [start, *others]}) == len(others) + 1


@pytest.mark.slow_except("D0", "D4", "C0", "C4", "E2")
def test_extreme_dials_for_a_whole_budget_leave_every_field_finite(name):
    world, start = world_and_start(name)
    budget = physim.load_preset(name).budget
    up = np.array([dial.sign or 1 for dial in world.wiring.dials])
    quarter = budget // 4
    corners = np.random.default_rng(0).choice([-1, 1], (quarter, world.dials))
    dials = np.concatenate(
        [
            np.tile(up, (quarter, 1)),
            corners[np.arange(quarter) // 13],
            corners[np.arange(quarter) // 400],
            np.tile(-up, (budget - 3 * quarter, 1)),
        ]
    )
    run = world.run(start, dials, mode_stride=500, frame_stride=500)
    assert np.abs(run.frames).max() < 100
    assert np.isfinite(run.gauges).all()
    assert np.isfinite(run.modes).all()


def test_dead_gauges_ignore_the_world_and_live_ones_do_not(name):
    world, start = world_and_start(name)
    preset = physim.load_preset(name)
    dials = np.zeros((1, world.dials))
    other = type(start)(**{**vars(start), "fields": start.fields * 0.5 + 0.01})
    deaf = world.run(start, dials).gauges[0] == world.run(other, dials).gauges[0]
    assert deaf.tolist() == [gauge.dead for gauge in world.wiring.gauges]
    assert (world.dials, world.gauges) == (preset.dials.count, preset.gauges.count)
    assert deaf.sum() == preset.gauges.dead
