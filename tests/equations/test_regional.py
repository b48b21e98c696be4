"""Presets that give each region a rule of its own."""

import numpy as np
import pytest
import tomlkit

import physim
from physim import hold
from physim.engine.backends.reference import ReferenceStepper
from physim.presets import draw_world, revealing

COMMON = {
    "id": "regional",
    "track": "test",
    "side": 20,
    "budget": 1000,
    "settle": 0,
    "equations": {"dt": 0.5},
    "regions": {"count": 4, "layout": "patches", "centres": [[3, 3], [4, 13], [14, 6], [13, 17]]},
    "dials": {"count": 2, "radius": 9, "strength": 1},
    "gauges": {"count": 4, "senses": [{"h": 1}]},
}
RULES = {
    "switch": {
        "regions": [0, 1],
        "parameters": {"k": 1.5},
        "definitions": {"made": "2 * x"},
        "fields": {
            "x": {"rate": "k * x * (1 - x^2) / 9 + 0.2 * laplacian(x) + input", "start": "row / 20"}
        },
    },
    "clock": {
        "regions": [3],
        "parameters": {"k": 0.1},
        "fields": {
            "x": {"rate": "k * y + 0.1 * laplacian(x) + sensed", "start": "cos(column)"},
            "y": {"rate": "0.7 * laplacian(y) - k * x", "start": "x / 2", "substeps": 2},
        },
    },
}


def regional(substeps=6, **changes):
    tables = {
        "definitions": {"sensed": "0.1 * h + d_dx(h)"},
        "fields": {"h": {"rate": "0.4 * laplacian(h) + (made + y - h) / 9", "substeps": substeps}},
        "rules": RULES,
    }
    return physim.parse_preset(tomlkit.dumps(COMMON | tables | changes))


def masked(substeps):
    """The same world, with a field for each region that is 0 outside it."""

    def field(name, region, reaction, diffusion, start, **more):
        walled = f"{diffusion} * (laplacian({name}) - {name} * laplacian(in{region}))"
        rate = f"in{region} * ({reaction} + {walled})"
        return {name: {"rate": rate, "start": f"in{region} * ({start})", **more}}

    rate = "0.4 * laplacian(h) + (2 * (a + b) + y - h) / 9"
    fields = field("a", 0, "1.5 * a * (1 - a^2) / 9 + input", 0.2, "row / 20")
    fields |= field("b", 1, "1.5 * b * (1 - b^2) / 9 + input", 0.2, "row / 20")
    fields |= field("c", 3, "0.1 * y + 0.1 * h + d_dx(h)", 0.1, "cos(column)")
    fields |= field("y", 3, "-0.1 * c", 0.7, "c / 2", substeps=2)
    fields |= {"h": {"rate": rate, "substeps": substeps}}
    maps = {f"in{n}": f"region == {n}" for n in (0, 1, 3)}
    return physim.parse_preset(tomlkit.dumps(COMMON | {"maps": maps, "fields": fields}))


@pytest.mark.parametrize("substeps", [1, 5, 6])
def test_it_agrees_with_its_masked_form_and_with_the_reference(substeps):
    world, twin = draw_world(regional(substeps)), draw_world(masked(substeps))
    dials = np.float32([[0.3, -0.2]] * 40)
    ours, theirs = (w.named(w.run(w.start(0), dials).state.fields) for w in (world, twin))
    theirs["x"] = theirs["a"] + theirs["b"] + theirs["c"]
    reference = ReferenceStepper(world, world.start(0))
    reference.advance(dials)
    assert world.field_names == ("x", "y", "h")
    for name, values in ours.items():
        assert np.ptp(values) > 0.3
        np.testing.assert_allclose(values, theirs[name], atol=2e-5)
        np.testing.assert_allclose(values, world.named(reference.state().fields)[name], atol=2e-5)


@pytest.mark.parametrize("stencil", [5, 9])
def test_nothing_crosses_a_wall_even_between_regions_of_one_rule(stencil):
    field = {"rate": "0.3 * laplacian(x * (1 + row / 40)) + 0 * input", "start": "region + uniform"}
    rules = {"spreading": {"regions": [0, 1, 2], "fields": {"x": field}}}
    equations, gauges = {"dt": 0.5, "stencil": stencil}, {"count": 2}
    world = draw_world(
        regional(rules=rules, fields={}, definitions={}, equations=equations, gauges=gauges)
    )
    run = world.run(world.start(0), [hold(200, [0, 0])], mode_stride=200)
    assert run.mode_names == ("x: region 0", "x: region 1", "x: region 2")
    assert run.modes[0] == pytest.approx([0.5, 1.5, 2.5], abs=0.1)
    assert run.modes[1] == pytest.approx(run.modes[0], abs=1e-4)
    assert not run.state.fields[0][world.partition("region") == 3].any()


def test_a_rules_constants_can_be_altered_and_are_shown():
    world = draw_world(preset := regional())
    ends = [
        w.run(w.start(0), [hold(1, [0, 0])]).state.fields[0]
        for w in (world, world.altered(**{"clock.k": 1}).unguarded())
    ]
    assert set(world.partition("region")[ends[0] != ends[1]]) == {3}
    assert "clock: dy/dt = 0.7 * laplacian(y) - k * x" in revealing.text(preset, world)
    assert sum("In region" in line for line in world.family.equations) == 2
    assert sum("made" in line for line in world.family.equations) == 2


def test_memory_grows_with_the_cells_and_not_with_the_rules():
    def planes(count):
        rules = {
            f"rule{n}": RULES["switch" if n % 2 else "clock"] | {"regions": [n]}
            for n in range(count)
        }
        plan = regional(rules=rules, regions={"count": count, "layout": "patches"}).physics.plan
        return len(plan.fields) + len(plan.inputs)

    assert planes(64) == planes(2)


def rule(**changes):
    return {"rules": RULES | {"clock": RULES["clock"] | changes}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (rule(regions=[4]), "rules.clock.regions: there is no region 4"),
        (rule(regions=[1]), "rules.clock.regions: region 1 already obeys switch"),
        (rule(parameters={"h": 1}), "rules.clock.parameters: h is already the name of a field"),
        (rule(parameters={"row": 1}), "row is already the name of a coordinate"),
        (rule(definitions={"a": "made"}), "rules.clock.definitions.a: .*unknown name 'made'"),
        (rule(fields={"made": {"rate": "1"}}), "made is already the name of a regional field"),
        (rule(fields={"y": {"rate": "laplacian(y)"}}), "unstable for rules.clock.fields.y.rate"),
        (rule(fields={"y": {"rate": "x"}}), "rules.clock.fields.y.rate: .*unknown name 'x'"),
        ({"definitions": {"sensed": "made"}}, "made comes from the rules, so rules.clock cannot"),
        ({"fields": {"h": {"rate": "laplacian(made)"}}}, "which a derivative cannot hold"),
        ({"fields": {"h": {"rate": "1", "start": "x"}}}, "x is a regional field, which a start"),
        ({"regions": {"count": 4, "centres": [[0, 0]] * 4}}, "regions.centres: need layout"),
        ({"regions": COMMON["regions"] | {"count": 5}}, "one entry for each of the 5 regions"),
        ({"regions": {"count": 65}}, "regions.count: must be less than or equal to 64"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(physim.PhysimError, match=message):
        regional(**changes)
