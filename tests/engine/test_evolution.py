"""The evolving families, against answers worked out apart from their rules."""

from dataclasses import replace

import numpy as np
import pytest

from physim.families.traits import EXTINCT, trait_modes
from tests.engine.support import world_and_start


def after(world, state, ticks):
    return world.named(world.run(state, np.zeros((ticks, world.dials))).state.fields)


def with_fields(world, state, **fields):
    changed = state.fields.copy()
    for name, values in fields.items():
        changed[world.field_names.index(name)] = values
    return replace(state, fields=changed)


@pytest.mark.parametrize("name", ["E0", "E2"])
def test_only_mutation_makes_a_new_trait(name):
    world, start = world_and_start(name)
    known = {0, *world.named(start.fields)["trait"].flat}
    copied = set(after(world.altered(mutation=0), start, 300)["trait"].flat)
    assert len(copied) > 5
    assert copied <= known
    assert not set(after(world, start, 300)["trait"].flat) <= known


def test_a_spot_takes_the_trait_of_its_centre():
    world, start = world_and_start("E0")
    tissue = world.named(start.fields)["tissue"]
    marked = with_fields(world, start, trait=tissue > 0.25)
    fields = after(world.altered(mutation=0, expression=0), marked, 2)
    rim = (tissue > 0.1) & (tissue < 0.25)
    assert fields["trait"][rim].mean() > 0.8


@pytest.mark.parametrize(("resource", "store"), [(0.9, 0.04), (0.1, 0.0)])
def test_the_ledger_builds_with_a_surplus_and_burns_in_a_deficit(resource, store):
    world, start = world_and_start("E2")
    world = world.altered(harvest=0.03, cost=0.015, upkeep=0.001)
    state = with_fields(world, start, tissue=0.4, energy=store, resource=resource, trait=0.75)
    fields = after(world, state, 1)
    gain = 0.4 * (0.03 * 0.75 * resource - 0.015 * 0.75 - 0.001)
    np.testing.assert_allclose(fields["tissue"], 0.4 + gain, atol=1e-6)
    np.testing.assert_allclose(fields["energy"], store, atol=1e-6)


def test_parents_pay_for_their_children():
    world, start = world_and_start("E2")
    parents = np.zeros((world.side, world.side))
    parents[::3, ::3] = 1
    state = with_fields(world, start, tissue=parents, energy=0, trait=0)
    tissue = after(world.altered(upkeep=0, fertility=0.5), state, 1)["tissue"]
    assert tissue.sum() == pytest.approx(parents.sum(), rel=1e-5)
    # Each of a parent's four neighbours is open to it with a chance of 0.5 / 4.
    assert (tissue[parents == 0] > 0).sum() == pytest.approx(0.5 * parents.sum(), rel=0.2)


def test_trait_statistics_weigh_living_tissue_alone():
    trait = np.array([[[0.1, 1.0], [0.5, 0.5]]] * 2)
    tissue = np.array([[[0.6, 0.3], [0.01, 0.0]], [[0.01, 0.0], [0.0, 0.0]]])
    living, extinct = np.array(list(trait_modes(trait, tissue, alive=0.05).values())).T
    np.testing.assert_allclose(living, [0.4, np.sqrt(0.18), 2 / 3, 0, 0, 0, 1 / 3])
    assert extinct.tolist() == [EXTINCT, 0, 0, 0, 0, 0, 0]
