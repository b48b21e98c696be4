"""Switches and sliders change a live world as `world.altered` does, and travel with its run."""

import numpy as np
import pytest

from physim.display.film import paint
from physim.presets import load_preset
from site_builder.live.constants import describe_slider, mechanisms_of, scalar_parameters
from tests.live.harness import Widget
from tests.live.test_live_page import redness, showcase


def run_snippet(live, folder):
    """The variables that the page's Python leaves, beside the file that the page saved."""
    live.save_program(folder)
    names = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        exec(live.snippet.text_content(), names)
    return names


def assert_python_ends_on_the_same_picture(live, folder):
    names = run_snippet(live, folder)
    world, state = names["world"], names["run"].state
    assert state.tick == live.ticks
    assert np.abs(live.picture - paint(world.family.views[0], world.named(state.fields))).max() <= 1


def constant(live, name):
    live.root.locator(".live-constants").evaluate("(details) => { details.open = true }")
    return live.root.get_by_label(f"Value of {name}", exact=True)


def test_d0_forgets_without_its_mechanism_and_a_link_and_python_repeat_that(
    still, arrive, tmp_path
):
    live = still("worlds/d0/")
    live.speed.select_option("4")
    live.run_for(10)
    assert abs(redness(live)) > 60
    live.root.get_by_role("switch", name="strong coupling").uncheck()
    assert constant(live, "coupling").input_value() == "0.9"
    live.run_for(150)
    assert abs(redness(live)) < 40
    live.root.get_by_role("slider", name="noise").press("End")
    live.run_for(10)
    assert_python_ends_on_the_same_picture(live, tmp_path)

    live.share.click()
    live.taken.filter(has_text="It replays").wait_for()
    assert "#run=2." in live.link.input_value()
    friend = Widget(arrive(live.link.input_value()), scroll=False)
    friend.speed.select_option("Infinity")
    friend.wait_for_caption("That was the shared run")
    friend.pause()
    assert (friend.picture == live.picture).all()
    assert not friend.root.get_by_role("switch").is_checked()

    live.restore.click()
    live.reset.click()
    live.run_for(5)
    assert live.save_program(tmp_path).name == "d0-run.json" and live.command.is_visible()
    assert abs(redness(live)) > 60


@pytest.mark.parametrize("name", ["d3", "c2"])
def test_a_switch_that_changes_maps_or_derived_constants_matches_python(still, tmp_path, name):
    live = still(f"worlds/{name}/")
    live.speed.select_option("4")
    live.all.fill("0.3")
    for _ in range(2):
        live.root.get_by_role("switch").click()
        live.run_for(30)
    assert_python_ends_on_the_same_picture(live, tmp_path)


def test_show_me_does_not_claim_the_law_of_an_altered_world(still):
    live = still("worlds/d0/")
    live.root.get_by_role("switch").uncheck()
    live.showMe.click()
    live.wait_for_caption("without your changes")
    live.speed.select_option("Infinity")
    live.wait_for_caption("with your changes. Press Play")
    assert "hysteresis" not in live.caption.text_content()


def test_a_typed_constant_stays_within_its_range_and_says_so(still):
    live = still("worlds/d0/")
    box, note = constant(live, "coupling"), live.root.locator("[data-part=limited]")
    drawn = box.input_value()
    for typed, kept in (("", drawn), ("99", box.get_attribute("max")), ("1.25", "1.25")):
        box.fill(typed)
        box.press("Tab")
        assert box.input_value() == kept
        assert note.text_content().endswith(f"so it is {kept}.") == (typed != kept)


def test_show_me_ends_on_no_single_law_where_it_played_several(still):
    live = still("atlas/g2-0/")
    live.speed.select_option("Infinity")
    live.showMe.click()
    live.wait_for_caption("Press Play to carry on")
    assert live.caption.text_content().startswith("That was the filmed experiment. Press")


def test_only_constants_that_reach_the_rule_unchanged_get_sliders():
    preset, world = load_preset("D3"), showcase("D3")
    assert "coupling" in scalar_parameters(world) and "tilt" not in scalar_parameters(world)
    slider = describe_slider(preset, world, "cohesion", mechanisms_of(preset, world))
    assert (slider["low"], slider["high"]) == (0, 1)
