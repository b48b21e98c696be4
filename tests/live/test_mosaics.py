"""A live mosaic: its picture, its regions by pointer and by keyboard, and silencing."""

import numpy as np
import pytest

from physim.display.film import draw
from physim.presets import draw_world
from site_builder.generated.atlas import kept_preset
from tests.live.harness import Widget, link_to
from tests.live.test_parity import assert_agrees, restless_dials
from tests.live.test_take_apart import run_snippet

CARD = ".region-card:visible"


@pytest.mark.parametrize("level", ["M4", "M16"])
@pytest.mark.slow_except("M4")
def test_the_browser_runs_and_draws_a_mosaic_as_python_does(engine, level):
    world = draw_world(kept_preset(level, 0), 0, "")
    start = world.run(world.start(0), np.ones((300, world.dials))).state
    assert_agrees(engine, world, start, restless_dials(world, 200))


def test_a_region_is_chosen_by_pointer_or_keyboard_and_a_click_keeps_it(still):
    page = still("atlas/m8-0/").page
    page.wait_for_selector('[data-widget="regions"][data-state="ready"]')

    def point_at(number):
        box = page.locator(".region-number").nth(number).bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    point_at(7)
    assert page.locator(CARD).get_attribute("id") == "region_7"
    page.locator(f"{CARD} math").first.wait_for()
    links = kept_preset("M8", 0).instance.couplings
    for kind, end in (("heard", "target"), ("sent", "source")):
        count = sum(getattr(link, end) == "region_7" for link in links)
        assert count <= page.locator(f".region-ties.chosen .{kind}").count() <= 2 * count
    page.mouse.down()
    page.mouse.up()
    point_at(5)
    assert page.locator(CARD).get_attribute("id") == "region_5"
    page.mouse.move(0, 0)
    assert page.locator(CARD).get_attribute("id") == "region_7"
    for key, number in (("ArrowRight", 0), ("ArrowUp", 7), ("ArrowLeft", 6)):
        page.keyboard.press(key)
        assert page.locator(CARD).get_attribute("id") == f"region_{number}"
    assert page.locator('.region-map [tabindex="0"]').count() == 1


def test_a_map_that_scrolls_under_a_resting_pointer_keeps_its_card(still):
    page = still("atlas/m4-0/").page
    page.wait_for_selector('[data-widget="regions"][data-state="ready"]')
    number = page.locator(".region-number").nth(2)
    number.evaluate("(it) => it.scrollIntoView({ block: 'center', behavior: 'instant' })")
    box = number.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.locator("#tab-region_1").focus()
    here = page.evaluate("scrollY")
    for top, hovered in ((here + 2000, "detached"), (here, "attached")):
        page.evaluate("(top) => scrollTo({ top, behavior: 'instant' })", top)
        page.wait_for_selector("#tab-region_2:hover", state=hovered)
    assert page.locator(CARD).get_attribute("id") == "region_1"


def test_silencing_changes_the_run_as_it_does_in_python(still, tmp_path):
    live = still("atlas/m4-0/")
    preset = kept_preset("M4", 0)
    sender = next(name for name, rule in preset.rules.items() if "emission" in rule.parameters)
    live.page.locator(f"#tab-{sender}").focus()
    region, messenger = (live.root.locator(f"{at} [name=silence]") for at in (CARD, ".live-apart"))
    live.all.fill("1")
    live.run_for(20)
    messenger.check()
    live.run_for(20)
    region.check()
    messenger.click()
    assert region.is_checked() and live.root.locator(f"#tab-{sender}.silenced").count() == 1
    live.run_for(20)
    names = run_snippet(live, tmp_path)
    world, last = names["world"], names["part"]["constants"]
    assert last[f"{sender}.emission"] == last[f"{sender}.sensitivity_a"] == 0
    expected = draw(world.family.views, world.named(names["run"].state.fields))
    assert np.array_equal(live.picture, expected)
    region.uncheck()
    assert not messenger.is_checked() and live.restore.is_disabled()


def test_the_home_page_plays_its_story_again_until_a_dial_is_taken(visit):
    live = Widget(visit(""), scroll=False)
    live.speed.select_option("Infinity")
    live.page.evaluate(
        """() => new Promise((done) => {
          const tick = document.querySelector(".live [data-part=tick]");
          let last = 0;
          new MutationObserver(() => {
            const now = Number(tick.textContent.replace(/\\D/g, ""));
            if (now < last) done();
            last = now;
          }).observe(tick, { childList: true });
        })"""
    )
    live.all.fill("0.5")
    live.wait_for_caption("You have the dials")


def test_a_link_from_the_home_page_of_release_0_2_still_replays(arrive):
    run = {"world": "C4", "laws": "", "program": [{"t": 5, "u": [0] * 8}]}
    page = arrive(link_to(run))
    page.wait_for_url("**/worlds/c4/#run=*")
    Widget(page, scroll=False).wait_for_caption("That was the shared run")


def test_a_well_mixed_worlds_diagram_follows_its_fields_in_the_film_and_live(still):
    live = still("atlas/g3-0/")
    world = draw_world(kept_preset("G3", 0), 0, "")

    def assert_shows(root, state):
        for row in root.locator(".moving [data-field]").all():
            column = int(row.get_attribute("data-field"))
            height = float(row.locator(".now").get_attribute("d").split(",")[1].split("h")[0])
            field, view = state.fields[column], world.family.views[column]
            regions = world.partition("region")
            home = field[regions == regions.flat[np.abs(field).argmax()]]
            level = (home.mean() - view.low) / (view.high - view.low)
            assert 1 - height == pytest.approx(np.clip(level, 0, 1), abs=0.003)
        assert root.locator(".moving [data-field]").count() == len(world.field_names)

    live.all.fill("1")
    live.run_for(60)
    assert_shows(live.root, world.run(world.start(0), np.ones((live.ticks, world.dials))).state)

    film = live.page.locator(".recording")
    film.scroll_into_view_if_needed()
    live.page.wait_for_selector('.recording[data-state="ready"]')
    film.locator(".timeline input").fill(str(tick := 40 * int(film.get_attribute("data-stride"))))
    program = next(iter(kept_preset("G3", 0).mechanisms.values())).program
    assert_shows(film, world.run(world.start(0), world.expand(program)[:tick]).state)
