"""The workshop as a visitor works it."""

import base64
import contextlib
import json
import zlib

import numpy as np
import pytest

from physim import load_preset, load_world
from tests.equations.support import preset_text
from tests.live.harness import Widget
from tests.runs.support import physim


class Workshop:
    def __init__(self, page):
        self.page, self.root = page, page.locator(".workshop")
        self.root.evaluate("(root) => root.scrollIntoView()")
        self.wait()

    def __getattr__(self, part):
        return self.root.locator(f'[data-part="{part}"]').first

    def wait(self):
        self.page.wait_for_selector('.workshop:is([data-compiled="yes"], [data-compiled="no"])')
        return self.root.get_attribute("data-compiled") == "yes"

    def type(self, text):
        self.source.fill(text)
        return self.wait()


@pytest.fixture
def workshop(visit):
    return lambda fragment="#example=fisher", **options: Workshop(
        visit(f"workshop/{fragment}", reduced_motion="reduce", **options)
    )


def link(content):
    packed = base64.urlsafe_b64encode(zlib.compress(json.dumps(content).encode()))
    return "#preset=1." + packed.decode().strip("=")


def test_an_edited_example_is_saved_as_a_file_that_gives_the_same_readings(workshop, tmp_path):
    shop = workshop()
    shop.seed.fill("7")
    assert shop.type(shop.source.input_value().replace("r = [0.09, 0.11]", "r = 0.6"))
    live = Widget(shop.page)
    live.run_for(60)
    with shop.page.expect_download() as saving:
        shop.save.click()
    saving.value.save_as(path := tmp_path / saving.value.suggested_filename)
    world = load_world(path, seed=7)
    assert (path.name, world.parameters["r"]) == ("fisher.toml", 0.6)
    readings = world.run(world.start(0), np.zeros((live.ticks, world.dials))).gauges
    for gauge in range(4):
        live.gauge.select_option(index=gauge)
        assert live.last_reading == pytest.approx(readings[-1, gauge], abs=0.006)


def test_a_mistake_is_marked_in_place_and_the_last_world_stays(workshop):
    shop = workshop()
    assert not shop.type(preset_text("u - gama * u"))
    assert "at character 5" in shop.status.text_content()
    assert shop.underlay.locator("mark").text_content() == "gama"
    shop.goTo.click()
    selected = "(box) => box.value.slice(box.selectionStart, box.selectionEnd)"
    assert shop.source.evaluate(selected) == "gama"
    Widget(shop.page).run_for(5)
    for text, words, marked in [
        (preset_text("9 * laplacian(u)"), "Set equations.dt = 0.0125", "dt = 0.1"),
        (preset_text("100 * u^2"), "u blew up", 'rate = "100 * u^2"'),
        (preset_text("u", "[dial]"), "Did you mean dials?", "[dial]"),
        (preset_text("u", "[maps]\nm = uniform"), "An expression needs quotes", "uniform"),
    ]:
        assert not shop.type(text) and words in shop.status.text_content()
        assert shop.underlay.locator("mark").text_content() == marked


@pytest.mark.slow
def test_a_field_that_blows_up_while_it_runs_is_named(workshop):
    shop = workshop(link({"text": preset_text("0.3 * u^2"), "seed": 0}))
    shop.play.click()
    shop.status.filter(has_text="fields.u.rate: at tick").wait_for()
    assert shop.play.text_content() == "Play"


@pytest.mark.slow
def test_a_mechanism_can_be_switched_off(workshop):
    shop = workshop()
    live = Widget(shop.page)
    shop.page.get_by_role("switch", name="Growth").uncheck()
    before = live.picture.max()
    live.speed.select_option("Infinity")
    live.run_for(150)
    assert live.picture.max() < before - 30


def test_no_edit_is_lost_to_a_reload_or_to_editing_another_preset(workshop):
    shop, first = workshop(), preset_text("-u")
    shop.type(first)
    shop.starter.select_option("sirs")
    shop.wait()
    assert shop.source.input_value() == load_preset("sirs").source
    shop.type("half a thought")
    shop.page.reload()
    shop = Workshop(shop.page)
    assert shop.source.input_value() == "half a thought"
    shop.starter.select_option(shop.edits.locator("option").last.get_attribute("value"))
    assert shop.wait() and shop.source.input_value() == first


def test_a_link_carries_the_text_and_the_seed_and_its_words_stay_words(workshop):
    markup = "<img src=x onerror=alert(1)>"
    more = f"[fields.constructor]\ntitle = '{markup}'\nrate = '__proto__'\n[mechanisms.__proto__]"
    shop, text = workshop(), preset_text("-u", f"{more}\ntitle = '{markup}'")
    shop.seed.fill("3")
    shop.type(text)
    shop.share.click()
    shop.link.wait_for()
    other = workshop("#" + shop.link.input_value().partition("#")[2], phone=True)
    assert other.wait() and (other.source.input_value(), other.seed.input_value()) == (text, "3")
    assert other.root.text_content().count(markup) >= 3 and not other.root.locator("img").count()
    assert other.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.slow
def test_a_bad_link_is_explained_and_an_example_opens(workshop):
    shop = workshop(link({"text": preset_text("-u"), "seed": 0})[:-9])
    assert "damaged" in shop.taken.text_content() and shop.wait()
    for fragment, words in [
        ("#preset=2.abc", "newer version"),
        (link({"text": ["alert(1)"], "seed": 0}), "damaged"),
        ("#example=nothing", "does not have"),
    ]:
        shop.page.evaluate("(fragment) => { location.hash = fragment }", fragment)
        shop.taken.filter(has_text=words).wait_for()
    assert shop.source.input_value() == load_preset("barkley").source


def test_a_mistake_is_not_hidden_by_the_world_on_show_or_by_saving(workshop):
    shop = workshop()
    assert not shop.type(preset_text("nowhere * u"))
    assert "the last one that compiled" in shop.taken.text_content()
    with shop.page.expect_download():
        shop.save.click()
    assert "has a mistake" in shop.taken.text_content()


def test_edits_of_one_draft_in_two_tabs_are_both_kept(workshop):
    shop, first, second = workshop(), preset_text("-u"), preset_text("-2 * u")
    shop.type(first)
    tab = shop.page.context.new_page()
    tab.goto(shop.page.url)
    Workshop(tab).type(second)
    tab.close()
    shop.seed.fill("5")
    shop.seed.press("Tab")
    kept = set()
    for option in shop.edits.locator("option").all():
        assert option.text_content().startswith("mine, edited")
        shop.starter.select_option(option.get_attribute("value"))
        shop.wait()
        kept.add((shop.source.input_value(), shop.seed.input_value()))
    assert kept == {(first, "5"), (second, "0")}


def test_reset_brings_back_the_healthy_world_after_it_blew_up(workshop):
    text = preset_text("input * u^2 - 0.1 * u")
    shop = workshop(link({"text": text, "seed": 0}), viewport={"width": 390, "height": 600})
    live = Widget(shop.page)
    scales = live.root.locator(".colour-bar:visible")
    healthy = scales.all_text_contents()
    live.play.click()
    live.all.fill("1")
    live.wait_for_caption("The world stopped")
    assert 0 < live.caption.bounding_box()["y"] < 300, "in view, though the dials are far below"
    assert "blew up" in shop.status.text_content() and scales.all_text_contents() != healthy
    live.play.evaluate("(button) => { button.click(); button.click(); }")  # Leaves it paused.
    live.reset.click()
    live.wait_for_caption("Press Play to start the clock")
    assert scales.all_text_contents() == healthy
    assert shop.status.text_content().startswith("Compiled") and not shop.goTo.is_visible()
    with shop.page.expect_download():
        shop.save.click()
    assert shop.taken.text_content() == "Saved as mine.toml."


def test_the_blank_world_runs_and_its_command_repeats_the_saved_run(workshop, tmp_path):
    shop = workshop("#example=blank")
    shop.seed.fill("4")
    assert shop.type(shop.source.input_value().replace('"mine"', '"own"'))
    live = Widget(shop.page)
    live.all.fill("0.5")
    live.run_for(30)
    (tmp_path / "own.toml").write_text(shop.source.input_value(), "utf-8")
    live.root.locator("summary", has_text="Repeat this run").click()
    with shop.page.expect_download() as saving:
        live.download.click()
    saving.value.save_as(tmp_path / saving.value.suggested_filename)
    with contextlib.chdir(tmp_path):
        physim(*live.command.text_content().partition(" --film")[0].split()[1:])
    gauges = np.load(tmp_path / "run.npz")["gauges"]
    assert len(gauges) == live.ticks
    for gauge in range(4):
        live.gauge.select_option(index=gauge)
        assert live.last_reading == pytest.approx(gauges[-1, gauge], abs=0.006)

    assert not shop.type("")
    assert "id: is missing, as are track, side, budget" in shop.status.text_content()
