"""The blind challenge: its contracts are the evaluator's, and so is the score that it gives."""

import json
from statistics import fmean

import numpy as np
import pytest

from physim.evaluator import Episode
from physim.evaluator.starts import fresh_start
from physim.film import paint
from physim.interface.client import Client
from physim.interface.program import hold
from physim.presets import builtin_presets, load_preset
from site_builder.live.challenge import set_challenge
from site_builder.media import Media
from tests.evaluator.support import reduced
from tests.live.harness import Widget, number
from tests.site.fixtures import ROOT

BULK = "challenges/bulk/"
AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
AUDIT = """async () => (await axe.run(".challenge")).violations
  .filter(({impact}) => ["serious", "critical"].includes(impact)).map(({id}) => id)"""
KEPT = """() => {
  dispatchEvent(new Event("pagehide"));
  const key = Object.keys(sessionStorage).find((key) => key.startsWith("physim challenge"));
  return JSON.parse(sessionStorage[key]);
}"""
SAMPLES = """async (all) => {
  const { samplesOf } = await import("../../assets/js/scoring/bumps.js");
  return all.map(samplesOf);
}"""


def read(site_folder, track, name):
    return json.loads((site_folder / "media" / f"challenge-{track}" / name).read_text())


def close_the_world(blind):
    blind.ready.click()
    blind.page.get_by_role("button", name="Show the questions").click()
    blind.asked.wait_for()


def assert_accessible(page):
    if not AXE.exists():
        pytest.skip("axe-core is not installed (it needs npm), so the challenge was NOT audited")
    page.add_script_tag(path=AXE)
    assert page.evaluate(AUDIT) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.slow
def test_every_track_has_a_challenge_whose_axes_hold_the_truth(site_folder):
    for track in {preset.track for preset in builtin_presets()}:
        assert "This is practice" in (site_folder / "challenges" / track / "index.html").read_text()
        questions = read(site_folder, track, "questions.json")["questions"]
        assert len({json.dumps(each["contract"]["program"]) for each in questions}) == 3
        for each in questions:
            assert each["axis"][0] <= min(each["truth"]) <= max(each["truth"]) <= each["axis"][1]


def test_contracts_truth_and_scale_are_those_of_an_episode(tmp_path):
    preset = reduced("D4", programs=5)
    seed = set_challenge(Media(tmp_path, "any"), preset)["live"]["seed"]
    assert seed != preset.showcase_seed
    with Episode(preset, seed, threads=1) as episode:
        lab = Client(episode.handle)
        lab.ready(confirm=True)
        lab.finish()
    questions = json.loads((tmp_path / "questions.json").read_text())["questions"]
    assert len(questions) == 3
    for question in questions:
        real = episode.report.questions[question["contract"]["id"]]
        assert question["contract"] == real.contract.to_json()
        assert question["truth"] == real.truth.tolist() and question["scale"] == real.scale


def test_a_whole_challenge_on_a_phone_gets_pythons_score_and_the_god_view(still, site_folder):
    blind = still(BULK, phone=True, dark=True)
    page, exam = blind.page, read(site_folder, "bulk", "questions.json")
    assert not page.locator("[data-part=screen], [data-part=answers]").first.is_visible()
    blind.all.fill("1")
    blind.run_for(20)
    blind.fresh.tap()
    blind.root.get_by_label("Dial 2", exact=True).fill("-0.5")
    blind.run_for(20)
    ticks, reading, left = blind.ticks, blind.last_reading, number(blind.left.text_content())
    assert left == exam["budget"] - exam["resetCost"] - ticks
    assert not page.locator("[data-part=screen]").evaluate(
        "(canvas) => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[3]"
    )

    page.reload()
    blind = Widget(page)
    assert (blind.ticks, blind.last_reading) == (ticks, reading)
    close_the_world(blind)
    assert not blind.root.locator("[data-part=play]").is_visible()
    assert_accessible(page)
    for key in ("PageUp", "PageDown", "ArrowLeft"):
        blind.pad.get_by_role("slider", name="Forecast: centre").press(key)
        blind.pad.get_by_role("slider", name="Forecast: spread").press("PageDown")
        blind.next.tap()
    shown = number(blind.score.text_content())
    assert_accessible(page)

    kept = page.evaluate(KEPT)
    preset = load_preset(read(site_folder, "bulk", "world.json")["id"])
    ids = [question["contract"]["id"] for question in exam["questions"]]
    with Episode(preset, preset.showcase_seed + 1, threads=1) as episode:
        lab, (first, second) = Client(episode.handle), kept["experiments"]
        lab.run(first)
        lab.reset()
        readings = lab.run(second, series=True)
        lab.ready(confirm=True)
        forecasts = zip(ids, page.evaluate(SAMPLES, kept["bumps"]), strict=True)
        lab.answer([{"id": id, "samples": samples} for id, samples in forecasts])
        lab.finish()
    gauge = blind.gauge.evaluate("(select) => select.selectedIndex")
    assert readings.budget_left == left
    assert readings.series[-1, gauge] == pytest.approx(reading, abs=0.007)
    assert shown == pytest.approx(
        fmean(episode.report.questions[id].skill for id in ids), abs=0.006
    )

    blind.replay.tap()
    blind.wait_for_caption("That is all that you did")
    blind.pause()
    world = episode.world
    end = world.run(fresh_start(world, "explore/1").state, second).state
    assert blind.ticks == ticks
    assert np.abs(blind.picture - paint(world.family.views[0], world.named(end.fields))).max() <= 1

    with page.expect_navigation():
        blind.again.tap()
    assert number(Widget(page).left.text_content()) == exam["budget"]


def test_the_clock_stops_when_the_budget_is_spent(visit, site_folder):
    page = visit("challenge/")
    exam = read(site_folder, "bulk", "questions.json") | {"budget": 450}
    page.route("**/questions.json", lambda route: route.fulfill(json=exam))
    page.locator(".blind-card").first.click()
    blind = Widget(page)
    blind.fresh.click()
    blind.speed.select_option("Infinity")
    blind.play.click()
    blind.wait_for_caption("The budget is spent")
    blind.pulse.click()
    blind.pause()
    assert blind.ticks == 450 - exam["resetCost"] and blind.fresh.is_disabled()


def test_programs_and_questions_are_put_into_words(engine):
    program = [
        hold(1, [0, 0, 0]),
        {"repeat": 3, "program": [hold(8, [1, 0, 1]), hold(1200, [0.1, -0.25, 0])]},
        {"t": 40, "u_start": [0, 0, 0], "u_end": [-0.5, -0.5, -0.5]},
    ]
    contract = {"stat": "count", "channel": 7, "window": 250, "threshold": -0.3}
    steps, question = engine.page.evaluate(
        """async ([program, contract]) => {
          const { stepsOf, questionOf } = await import("./js/live/challenge/wording.js");
          return [stepsOf(program), questionOf(contract)];
        }""",
        [program, contract],
    )
    assert steps == [
        "rest for 1 tick",
        "3 times: dials 0, 2 at +1 for 8 ticks, "
        "then dial 0 at +0.1; dial 1 at −0.25 for 1,200 ticks",
        "all dials from 0 to −0.5 for 40 ticks",
    ]
    assert question == "How many times does gauge 7 rise through −0.30 in the last 250 ticks?"
