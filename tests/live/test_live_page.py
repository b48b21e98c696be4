"""A visitor at a live world, on the real pages."""

import json

import numpy as np
import pytest

from physim.display.film import paint
from physim.presets import draw_world, load_preset
from tests.live.harness import STILL, Widget
from tests.site.fixtures import ROOT, SUB_PATH, build, served

FRAMES = """async () => {
  for (let frame = 0; frame < 12; frame++) await new Promise(requestAnimationFrame);
}"""


def showcase(name):
    preset = load_preset(name)
    return draw_world(preset, preset.showcase_seed)


def repeated_in_python(widget, world, folder):
    """The run that the page hands over, after checking that it ends on the picture on show."""
    program = json.loads(widget.save_program(folder).read_text())
    run = world.run(world.start(0), program)
    view = world.family.views[
        widget.root.locator("[data-part=view]").evaluate("e => e.selectedIndex")
    ]
    assert len(run.gauges) == widget.ticks
    assert np.abs(widget.picture - paint(view, world.named(run.state.fields))).max() <= 1
    return run


def redness(widget):
    red, _, blue = widget.picture.mean(axis=(0, 1))
    return red - blue


def test_d0_flips_by_keyboard_and_stays_flipped(still):
    live = still("worlds/d0/")
    live.speed.select_option("4")
    sides = []
    for key in ("Home", "End"):
        live.all.press(key)
        live.run_for(60)
        live.zero.press("Enter")
        live.run_for(150)
        sides.append(redness(live))
    assert min(sides) < -60 and max(sides) > 60
    assert {slider.input_value() for slider in live.root.locator("[name=dial]").all()} == {"0"}


def test_c4_is_paced_by_touch_on_a_phone(still, tmp_path):
    live, world = still("worlds/c4/", phone=True), showcase("C4")
    live.speed.select_option("4")
    live.period.fill("44")
    live.repeat.tap()
    live.run_for(700)
    assert live.repeat.get_attribute("aria-pressed") == "true"
    gauges = repeated_in_python(live, world, tmp_path).gauges[-220:]
    gauges = gauges - gauges.mean(axis=0)
    echoes = {lag: np.mean(gauges[lag:] * gauges[:-lag]) for lag in range(30, 80)}
    assert max(echoes, key=echoes.get) == pytest.approx(44, abs=1)


def test_a_press_on_the_lattice_pulses_that_dial_in_the_direction_that_adds(still, tmp_path):
    live, world = still("worlds/c4/"), showcase("C4")
    live.root.locator('[data-poke="2"]').click()
    live.run_for(20)
    live.view.select_option(index=1)
    live.pause()
    dials = repeated_in_python(live, world, tmp_path).dials
    assert dials.sum(axis=0)[2] == world.wiring.dials[2].sign * int(live.width.input_value())
    assert not np.delete(dials, 2, axis=1).any()


def test_the_god_views_slider_pushes_one_way_however_the_dials_are_wired(still):
    live, world = still("worlds/c1/"), showcase("C1")
    live.everywhere.fill("-0.5")
    settings = [float(slider.input_value()) for slider in live.root.locator("[name=dial]").all()]
    assert settings == [-0.5 * dial.sign for dial in world.wiring.dials]
    assert len(set(settings)) > 1 and live.everywhere.input_value() == "-0.5"


def test_a_stage_is_seen_to_move_and_reset_puts_everything_back(still):
    live, world = still("worlds/c1/"), showcase("C1")
    stage = next(device for device in world.wiring.devices if device.kind == "stage")
    ring = live.root.locator(f'.patch[data-gauge="{stage.gauge}"] circle').first

    def place():
        box, screen = ring.bounding_box(), live.screen.bounding_box()
        return np.array([box[axis] - screen[axis] for axis in "yx"]) * world.side / screen["width"]

    before, picture = place(), live.picture
    slider = live.root.get_by_label(f"Dial {stage.dial}", exact=True)
    slider.fill("1" if stage.rate > 0 else "-1")
    live.run_for(30)
    setting = min(1, abs(stage.rate) * live.ticks)
    assert place() - before == pytest.approx(setting * np.array(stage.travel), abs=0.3)
    live.reset.click()
    live.pause()
    assert live.ticks == 0 and (live.picture == picture).all()
    assert place() == pytest.approx(before, abs=0.1)


def test_the_home_page_runs_only_while_on_screen_and_again_after_coming_back(visit, site_url):
    page = visit("")
    live = Widget(page, scroll=False)
    live.tick.filter(has_not_text="tick 0").wait_for()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.evaluate(FRAMES)
    live.root.evaluate(STILL)
    ticks = live.ticks
    page.evaluate(FRAMES)
    assert live.ticks == ticks and live.play.text_content() == "Pause"
    page.evaluate("scrollTo(0, 0)")
    live.tick.filter(has_not_text=f"tick {ticks:,}").wait_for()

    page.goto(site_url + "challenge/")
    page.go_back()
    live = Widget(page)
    live.run_for(10)
    assert live.picture.std() > 10


def test_taking_one_dial_during_show_me_leaves_the_others_where_they_are(still):
    live = still("worlds/d0/")
    live.speed.select_option("0.25")
    live.showMe.click()
    live.tick.filter(has_not_text="tick 0").wait_for()
    live.pause()
    sliders = live.root.locator("[name=dial]").all()
    shown = [slider.input_value() for slider in sliders]
    sliders[0].fill("0.5")
    live.run_for(3)
    assert "0" not in shown and [slider.input_value() for slider in sliders] == ["0.5", *shown[1:]]


def test_d0s_first_pulse_flips_it(still):
    live = still("worlds/d0/")
    before = redness(live)
    live.speed.select_option("4")
    live.pulse.click()
    live.run_for(int(live.width.input_value()) + 40)
    assert before * redness(live) < -(60**2)


def test_reduced_motion_waits_for_play(still):
    live = still("")
    live.page.evaluate(FRAMES)
    assert live.ticks == 0 and live.play.text_content() == "Play" and live.picture.std() > 10
    assert live.caption.text_content().startswith("Press Play")


def test_the_invitation_follows_the_clock_and_no_key_turns_the_page(still):
    live = still("worlds/d0/")
    address = live.page.url
    live.play.click()
    assert live.caption.text_content().startswith("Drag a dial")
    for key in "np.,":
        live.reset.press(key)
    live.run_for(20)
    assert live.caption.text_content().startswith("Press Play") and live.page.url == address


def test_without_javascript_the_home_page_shows_the_film_and_no_dead_controls(visit):
    page = visit("", java_script_enabled=False)
    assert page.locator(".live-fallback video[poster]").is_visible()
    assert not page.locator(".live").is_visible()


@pytest.mark.slow
def test_the_toy_family_is_live_with_no_javascript_of_its_own(open_page, tmp_path):
    toy = ROOT / "examples" / "toy"
    assert not list(toy.rglob("*.js"))
    build(tmp_path / SUB_PATH, toy / "embers.toml", "worlds")
    with served(tmp_path / SUB_PATH) as address:
        live = Widget(open_page(address + "worlds/embers/", reduced_motion="reduce"))
        cold = live.picture
        live.speed.select_option("Infinity")
        live.showMe.click()
        live.wait_for_caption("Press Play to carry on")
        live.pause()
        run = repeated_in_python(live, showcase(toy / "embers.toml"), tmp_path)
        assert run.dials.any() and (live.picture != cold).any()
