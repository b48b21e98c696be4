"""The scoring page: what it claims is true of its episode, and its explorer works."""

import json
import time

import numpy as np
import pytest

from physim import scoring
from physim.presets import load_preset
from site_builder.media import Media
from site_builder.scoring.example import WORLD, work_example
from site_builder.scoring.forecasts import branches, has_two_branches
from tests.site.fixtures import settle


@pytest.fixture
def questions(site_folder):
    return json.loads((site_folder / "media" / "scoring" / "explorer.json").read_text())


def open_explorer(visit, **options):
    page = visit("scoring/", **options)
    page.locator(".explorer").evaluate("(element) => element.scrollIntoView({block: 'center'})")
    settle(page)
    return page


def number(locator):
    return float(locator.inner_text().replace("−", "-"))


def reading(page, name):
    return number(page.locator(f'[data-part="{name}"]'))


def value_of(handle):
    return float(handle.get_attribute("aria-valuenow"))


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_page_shows_what_it_says(visit, questions):
    assert [has_two_branches(np.array(question["draws"])) for question in questions] == [
        True,
        False,
    ]
    page = visit("scoring/", java_script_enabled=False)
    honest, *others = map(number, page.locator(".skills tbody td").all())
    assert honest > 0.9
    assert honest > max(others) + 0.05
    for name in ("prediction", "preparation", "theory"):
        assert number(page.locator(f'[data-score="{name}"]')) > 0.8, "the tutorial solves D0"


def test_the_honest_forecasts_odds_are_explained_beside_those_of_the_dots(visit, questions):
    words = visit("scoring/", java_script_enabled=False).locator("[data-part=odds]").inner_text()
    claimed, dots = questions[0]["forecasts"]["Honest"][1]["share"], questions[0]["draws"]
    rare = len(branches(np.array(dots))[1])
    assert f"that branch {claimed:.0%}." in words and f"{rare} of {len(dots)} there" in words


def test_example_forecasts_score_as_their_names_say(visit, questions):
    page, skills = open_explorer(visit), {}
    for question in questions:
        page.get_by_role("button", name=question["name"]).click()
        assert reading(page, "floor") == pytest.approx(scoring.floor(question["draws"]), abs=5e-4)
        assert page.locator(".pad-outcome").count() == len(question["draws"])
        for name in question["forecasts"]:
            page.get_by_role("button", name=name, exact=True).click()
            skills[name] = reading(page, "skill")
            odds = page.locator(".pad-board text", has_text="%").all_text_contents()
            assert sum(int(each[:-1]) for each in odds) in (0, 100)
        assert skills["Honest"] == max(skills.values()) > 0.9
        skills.pop("Honest")
    assert skills["Confident error"] < 0


def test_dragging_onto_the_truth_gives_pythons_score(visit, questions):
    page, question = open_explorer(visit), questions[1]
    page.get_by_role("button", name=question["name"]).click()
    centre, spread = page.get_by_role("slider", name="Forecast:").all()
    before = reading(page, "skill")
    for handle, target in ((centre, page.locator(".pad-outcome").first), (spread, centre)):
        page.mouse.move(*middle_of(handle))
        page.mouse.down()
        page.mouse.move(middle_of(target)[0], middle_of(handle)[1], steps=3)
        page.mouse.up()
    levels = (np.arange(200) + 0.5) / 200
    samples = value_of(centre) + value_of(spread) * np.log(levels / (1 - levels)) / np.log(9)
    forecast = scoring.Forecast.from_samples(samples)
    expected = scoring.skill(forecast, question["draws"], question["scale"])
    assert reading(page, "skill") == pytest.approx(expected, abs=0.005)
    assert expected > 0.8 > before


def test_the_keyboard_reaches_every_control(visit):
    page = open_explorer(visit)
    page.get_by_role("button", name="One branch").focus()
    seen = [reading(page, "crps")]
    typed = (["1", "Enter"], [".", "3", "Enter"])
    for keys in (["Shift+ArrowLeft"], ["PageDown"], *typed, ["Space"], ["End"]):
        for key in ("Tab", *keys):
            page.keyboard.press(key)
        seen.append(reading(page, "crps"))
    assert len(set(seen)) == 7
    assert page.get_by_role("slider", name="Second outcome:").count() == 2


def test_a_finger_drags_and_taps_on_a_phone(visit):
    page = open_explorer(visit, phone=True)
    centre = page.get_by_role("slider", name="Forecast: centre")
    (x, y), before = middle_of(centre), value_of(centre)
    finger = page.context.new_cdp_session(page)
    swipe, began = (("Start", [0]), ("Move", [30]), ("Move", [60]), ("End", [])), time.time()
    for step, (kind, shifts) in enumerate(swipe):
        # Quick enough to be a fling, however busy the machine is.
        touch = {"type": f"touch{kind}", "timestamp": began + 0.008 * step}
        points = [{"x": x + shift, "y": y} for shift in shifts]
        finger.send("Input.dispatchTouchEvent", {**touch, "touchPoints": points})
    moved = "([handle, test, value]) => Math.sign(handle.ariaValueNow - value) === test"
    page.wait_for_function(moved, arg=[centre.element_handle(), 1, before])
    page.touchscreen.tap(x - 110, y + 20)
    page.wait_for_function(moved, arg=[centre.element_handle(), -1, before])
    assert middle_of(centre)[0] == pytest.approx(x - 110, abs=2)


@pytest.mark.slow
def test_the_worked_example_needs_no_fork(monkeypatch, tmp_path):
    monkeypatch.delattr("os.fork")
    result = work_example(Media(tmp_path, "scoring"), load_preset(WORLD))["result"]
    assert min(result["preparation"], result["theory"]) > 0.8
