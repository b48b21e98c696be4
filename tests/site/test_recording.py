"""A world page as a visitor uses it: the shared clock, pointing, the theme, no JavaScript."""

import json

import pytest

from physim.presets import builtin_presets, example_presets, load_preset, load_world
from tests.site.fixtures import IDLE_WIDGET, scroll_through, settle

CURSORS = """() => [...document.querySelectorAll(".recording .cursor")].map((cursor) => {
  const [line, box] = [cursor, cursor.parentNode].map((each) => each.getBoundingClientRect());
  return (line.left + line.width / 2 - box.left) / box.width;
})"""
FILM_IS_AT = """(share) => {
  const { currentTime, duration, seeking } = document.querySelector(".recording video");
  return !seeking && Math.abs(currentTime / duration - share) < 0.02;
}"""
PLAYS = """async (address) => {
  const video = Object.assign(document.createElement("video"), {src: address, muted: true});
  await video.play();
  await new Promise((moved) => video.addEventListener("timeupdate", moved));
  video.pause();
  return video.videoWidth;
}"""


def tick_of(page):
    return int(page.locator(".recording").get_attribute("data-tick"))


def press(locator, across, touch=False):
    box = locator.bounding_box()
    position = {"x": box["width"] * across, "y": box["height"] / 2}
    (locator.tap if touch else locator.click)(position=position)


def test_scrubbing_moves_the_film_and_every_cursor(visit):
    page = visit("worlds/d0/")
    scroll_through(page)
    press(page.locator(".recording .timeline input"), 0.75)
    page.wait_for_function(FILM_IS_AT, arg=0.75)
    cursors = page.evaluate(CURSORS)
    assert len(cursors) >= 6 and cursors == pytest.approx([0.75] * len(cursors), abs=0.02)

    figure = page.locator(".recording .plot .nsewdrag").first
    figure.hover(force=True)
    page.locator(".recording .plot .hoverlayer .legend").first.wait_for()
    figure.click(force=True)
    page.wait_for_function(FILM_IS_AT, arg=0.5)


def test_the_keyboard_plays_pauses_and_steps(visit):
    page = visit("worlds/d0/")
    page.locator(".recording .play").press("Enter")
    page.wait_for_function("document.querySelector('.recording video').currentTime > 0.3")
    page.locator(".recording .play").press("Enter")
    page.locator(".recording .play", has_text="Play").wait_for()
    assert tick_of(page) > 0
    slider = page.locator(".recording .timeline input")
    slider.press("Home")
    slider.press("ArrowRight")
    assert tick_of(page) == int(slider.get_attribute("step"))
    slider.press("End")
    last_phase = page.locator(".recording .phase span").last.text_content()
    assert last_phase in page.locator(".recording .caption").text_content()


def test_pointing_links_a_gauge_to_its_true_patch_and_back(visit):
    world = load_world("D0", seed=load_preset("D0").showcase_seed)
    last = max(n for n, gauge in enumerate(world.wiring.gauges) if not gauge.dead)
    dead = next(n for n, gauge in enumerate(world.wiring.gauges) if gauge.dead)
    row, column = ((place + 0.5) % world.side for place in world.wiring.gauges[last].centre)
    page = visit("worlds/d0/")
    lit = page.locator(".recording .screen .lit circle")

    page.locator(f'.rows [data-port="gauge {last}"]').hover()
    centres = [(float(c.get_attribute("cy")), float(c.get_attribute("cx"))) for c in lit.all()]
    assert pytest.approx((row, column), abs=0.01) in centres

    page.locator(".recording .pointer").select_option(f"gauge {dead}")
    assert lit.count() == 0 and "dead" in page.locator(".recording .truth").text_content()

    screen = page.locator(".recording .screen")
    cell = screen.bounding_box()["width"] / world.side
    screen.hover(position={"x": column * cell, "y": row * cell})
    assert page.locator(".rows .lit").get_attribute("data-port") == f"gauge {last}"


def test_the_reading_on_show_is_that_of_the_tick_on_show(visit, site_folder):
    world = load_world("C4", seed=load_preset("C4").showcase_seed)
    program = json.loads((site_folder / "media" / "world-c4" / "story.json").read_text())
    gauges = world.run(world.start(0), program).gauges
    page = visit("worlds/c4/")
    page.locator(".pointer").select_option("gauge 6")
    slider, reading = page.locator(".timeline input"), page.locator(".recording .reading")
    stride = int(slider.get_attribute("step"))
    # Where the reading moves fastest, a neighbouring tick is furthest off.
    for frame in abs(gauges[1:, 6] - gauges[:-1, 6])[stride - 1 :: stride].argsort()[-3:] + 1:
        slider.fill(str(frame * stride))
        expected = f"{gauges[frame * stride - 1, 6]:z.2f}".replace("-", "−")
        reading.get_by_text(expected, exact=True).wait_for()


def test_a_trace_that_fails_to_load_is_blank_and_is_asked_for_again(visit):
    page = visit("worlds/d0/")
    pointer, line = page.locator(".pointer"), page.locator(".recording .trace path")
    page.route("**/samples.json", lambda route: route.abort(), times=1)
    pointer.select_option("dial 0")
    page.locator(".recording .reading", has_text="could not load").wait_for()
    assert line.get_attribute("d") == ""
    page.problems.clear()
    pointer.select_option("dial 1")
    page.locator('.recording .trace path:not([d=""])').wait_for(state="attached")


def test_a_clicked_port_stays_chosen_with_its_trace_beside_it_and_keys_reach_the_next(visit):
    page = visit("worlds/d2/")
    page.route("**/widgets/*plot.js", lambda route: route.fulfill(**IDLE_WIDGET))
    page.locator(".wiring").scroll_into_view_if_needed()
    settle(page)
    first, second = page.locator(".map .gauge-marker").all()[:2]
    first.click()
    second.hover()
    assert page.locator(".pointer").input_value() == first.get_attribute("data-port")
    page.keyboard.press("ArrowRight")
    assert page.locator(".pointer").input_value() == second.get_attribute("data-port")
    page.wait_for_function(
        "new Set([...document.querySelectorAll('.trace path')].map((p) => p.outerHTML)).size === 1"
    )
    assert page.locator(".map .region").all_text_contents() == ["R1", "R2", "R3"]


def test_a_films_caption_and_its_failure_are_on_the_first_screen_of_a_laptop(visit):
    page = visit("worlds/d0/", viewport={"width": 1280, "height": 800})
    page.route("**/film.mp4", lambda route: route.abort())
    page.locator(".recording .play").click()
    for words in (page.get_by_text("The film could not load"), page.locator(".screen .caption")):
        words.wait_for()
        assert words.bounding_box()["y"] < 750
    page.problems.clear()


def test_touch_scrubs_and_points_on_a_phone(visit):
    page = visit("worlds/d0/", phone=True)
    scroll_through(page)
    press(page.locator(".strip.gauges"), 0.3, touch=True)
    page.wait_for_function(FILM_IS_AT, arg=0.3)
    page.locator(".phases button").first.tap()
    page.wait_for_function(FILM_IS_AT, arg=0)
    page.locator(".footprints > div").nth(2).tap()
    assert page.locator(".recording .pointer").input_value() == "dial 2"
    page.locator(".recording .play").tap()
    page.locator(".recording .play", has_text="Pause").wait_for()


def test_figures_follow_the_theme_and_survive_leaving_and_coming_back(visit):
    page = visit("worlds/d0/")
    scroll_through(page)
    label = page.locator(".plot .xtick text").first
    light = label.get_attribute("style")
    page.get_by_title("Switch to dark mode").click()
    page.wait_for_function(
        "(light) => document.querySelector('.plot .xtick text').getAttribute('style') !== light",
        arg=light,
    )
    page.locator(".world-nav .track-name").first.click()
    settle(page)
    page.go_back()
    scroll_through(page)
    assert page.locator(".plot .main-svg .cartesianlayer").count() == page.locator(".plot").count()
    assert label.get_attribute("style") != light


def test_without_javascript_a_page_has_its_text_poster_and_film(visit):
    page = visit("worlds/d0/", java_script_enabled=False)
    video = page.locator(".recording video")
    assert video.is_visible() and video.get_attribute("controls") is not None
    assert page.request.get(page.url + video.get_attribute("poster")).ok
    assert page.locator(".strip.gauges img").is_visible()
    assert (
        page.locator(".statement").is_visible() and page.locator(".plot-words").first.is_visible()
    )
    assert not page.locator(".transport").is_visible()


def test_the_gallery_has_a_film_of_every_world_and_each_plays(visit):
    page = visit("")
    films = page.locator(".gallery .still")
    assert films.count() == len(builtin_presets()) + len(example_presets())
    for film in films.all():
        assert page.evaluate(PLAYS, film.get_attribute("data-film")) >= 256
    films.first.scroll_into_view_if_needed()
    settle(page)
    films.first.hover()
    page.wait_for_function("document.querySelector('.gallery video')?.currentTime > 0")


def test_search_loads_its_index_only_when_used_and_finds_a_world(visit):
    page = visit("worlds/d0/")
    loaded = page.evaluate("performance.getEntriesByType('resource').map(({name}) => name).join()")
    assert "bundle" in loaded and "search_index" not in loaded
    page.get_by_role("textbox", name="Search").press_sequentially("hysteresis")
    page.locator('.md-search-result__link[href*="worlds/d0"]').first.wait_for()
