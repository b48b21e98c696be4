"""The blind challenge: its contracts are the evaluator's, and so is the score that it gives."""

import json
from statistics import fmean

import numpy as np
import pytest

from physim import scoring
from physim.cli.terminal.notation import parse_steps
from physim.display.film import paint
from physim.engine.ensemble import fresh_start
from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.interface.contracts import Contract, Measure
from physim.interface.program import hold
from physim.presets import builtin_presets, load_preset, load_world
from site_builder.live.challenge import set_challenge
from site_builder.media import Media
from tests.evaluator.support import reduced
from tests.live.harness import Widget, number
from tests.site.fixtures import ROOT

BULK = "challenges/bulk/"
AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
AUDIT = """async () => (await axe.run(".challenge")).violations.map(({id}) => id)"""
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


def type_forecast(blind, centre, spread):
    for label, value in (("Best guess", centre), ("give or take", spread)):
        blind.pad.get_by_label(label).first.fill(f"{value:.4g}")
    blind.pad.get_by_label("give or take").first.press("Tab")


def test_three_runs_of_each_question_would_win_and_no_sample_gives_one_away(site_folder):
    names = [path.name for path in (site_folder / "challenges").iterdir()]
    assert set(names) >= {preset.track for preset in builtin_presets()} | {
        "g1-101",
        "g2-101",
        "m4-101",
    }
    for name in names:
        task, skills = read(site_folder, name, "questions.json"), []
        programs = [each["contract"]["program"] for each in task["questions"]]
        assert len(programs) == len({json.dumps(program) for program in programs}) >= 3
        assert not any(sample["program"] in programs for sample in task["samples"])
        for each in task["questions"]:
            seen, truth = each["truth"][:3], each["truth"][3:]
            assert each["axis"][0] <= min(truth) <= max(truth) <= each["axis"][1]
            skills.append(scoring.skill(scoring.Forecast.from_samples(seen), truth, each["scale"]))
        assert fmean(skills) > 0.5, name
        tested = {each["mechanism"] for each in task["questions"] if (each["cost"] or 0) >= 0.5}
        assert tested == {m["name"] for m in read(site_folder, name, "world.json")["mechanisms"]}


def test_contracts_truth_and_scale_are_those_of_an_episode(tmp_path):
    preset = reduced("D4", programs=5)
    set_challenge(Media(tmp_path, "any"), preset, 7)
    with Episode(preset, 7, threads=1) as episode:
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
    blind.yes.tap()
    blind.score.wait_for()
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

    blind.again.tap()
    with page.expect_navigation():
        blind.yes.tap()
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


def test_a_typed_program_gives_pythons_results_in_the_table_and_over_a_stretch(still, site_folder):
    blind, task = still(BULK), read(site_folder, "bulk", "questions.json")
    blind.speed.select_option("Infinity")
    for text, fault in (("hold 5 9=1", "no dial 9"), ("wait 999999", "more than you have left")):
        blind.typed.fill(text)
        blind.runProgram.click()
        assert fault in blind.problem.text_content() and blind.ticks == 0
    text = "hold 60 0,1=1 2=-0.5; wait 90"
    blind.typed.fill(text)
    blind.typed.press("Enter")
    blind.wait_for_caption("the table has the result")
    assert number(blind.left.text_content()) == task["budget"] - 150

    world = load_world("D0", load_preset("D0").showcase_seed + 1)
    gauges = world.run(fresh_start(world, "explore/0").state, parse_steps(text, 6)).gauges
    asked = {float(Contract(**each["contract"]).measure(gauges)) for each in task["questions"]}
    shown = map(number, blind.root.locator(".programs td").all_text_contents())
    assert sorted(shown) == pytest.approx(sorted(asked), abs=0.006)

    box = blind.trace.bounding_box()
    mouse, y = blind.page.mouse, box["y"] + 20
    mouse.move(box["x"] + 0.05 * box["width"], y)
    mouse.down()
    mouse.move(box["x"] + 0.9 * box["width"], y)
    mouse.up()
    first, gauge = (
        int(blind.stretchFrom.input_value()),
        blind.gauge.evaluate("e => e.selectedIndex"),
    )
    assert first > 1 and blind.stretchTo.input_value() == "150"
    mean, spread = map(number, blind.average.text_content().split(","))
    stretch = gauges[first - 1 :, gauge]
    assert (mean, spread) == pytest.approx((stretch.mean(), stretch.std()), abs=0.0006)


def test_the_table_names_each_start_and_gives_no_figure_for_too_short_a_run(still):
    blind = still(BULK)
    blind.speed.select_option("Infinity")
    rows = blind.root.locator(".programs tbody tr")
    for count in range(5):
        blind.typed.fill("wait 3")
        blind.runProgram.click()
        rows.nth(count).wait_for()
    assert rows.locator("th:nth-child(2)").all_text_contents() == list("14321")
    assert set(rows.locator("td").all_text_contents()) == {"too short"}


def test_a_program_carries_on_after_the_visitor_declines_to_close_the_world(still):
    blind = still(BULK)
    blind.typed.fill("wait 300")
    blind.root.evaluate(
        """(root) => ["runProgram", "ready"]
          .forEach((part) => root.querySelector(`[data-part=${part}]`).click())"""
    )
    blind.no.click()
    blind.wait_for_caption("the table has the result")
    assert blind.ticks == 300


def test_a_fresh_start_that_does_not_arrive_costs_nothing_and_can_be_tried_again(
    still, site_folder
):
    blind, task = still(BULK), read(site_folder, "bulk", "questions.json")
    blind.page.context.route("**/start1.bin", lambda route: route.abort(), times=1)
    blind.fresh.click()
    blind.wait_for_caption("cost nothing")
    blind.page.problems.clear()
    blind.pause()
    assert number(blind.left.text_content()) == task["budget"]
    blind.fresh.click()
    blind.left.filter(has_text=f"{task['budget'] - task['resetCost']:,}").wait_for()


def test_nothing_is_handed_in_or_erased_without_asking(still):
    blind = still(BULK)
    close_the_world(blind)
    type_forecast(blind, 0.25, 0.1)
    for _ in range(3):
        blind.next.click()
    assert "questions 2, 3" in blind.text.text_content() and not blind.score.is_visible()
    blind.no.click()
    blind.again.click()
    blind.page.keyboard.press("Enter")
    blind.page.reload()
    blind = Widget(blind.page)
    for _ in range(2):
        blind.back.click()
    assert blind.pad.get_by_label("Best guess").input_value() == "0.25"


@pytest.mark.parametrize(("believed", "status"), [("truth", "found"), ("without", "missed")])
def test_the_reveal_names_the_mechanisms_found_and_missed(still, site_folder, believed, status):
    blind, task = still("challenges/g1-101/"), read(site_folder, "g1-101", "questions.json")
    close_the_world(blind)
    for each in task["questions"]:
        draws = each[believed] or each["truth"]
        type_forecast(blind, np.median(draws), 1.3 * np.std(draws))
        blind.next.click()
    blind.yes.click()
    blind.score.wait_for()
    names = [each["name"] for each in read(site_folder, "g1-101", "world.json")["mechanisms"]]
    assert blind.root.locator("[data-mechanism] .badge").all_text_contents() == [status] * len(
        names
    )
    assert (blind.outcome.text_content() == "You won.") == (status == "found")


def test_nudging_each_forecast_finds_nothing_and_the_reveal_shows_a_baseline(still):
    blind = still("challenges/g2-102/")
    close_the_world(blind)
    for _ in range(3):
        blind.pad.get_by_role("slider", name="Forecast: centre").press("ArrowRight")
        blind.next.click()
    blind.yes.click()
    blind.score.wait_for()
    assert blind.root.locator("[data-mechanism] .badge").all_text_contents() == ["missed"] * 3
    assert number(blind.score.text_content()) < number(blind.baseline.text_content()) <= 1


def test_a_mechanism_that_no_question_tests_says_so(arrive, site_folder):
    page, task = arrive("challenge/"), read(site_folder, "bulk", "questions.json")
    task["questions"] = [each | {"cost": 0.1} for each in task["questions"]]
    page.route("**/questions.json", lambda route: route.fulfill(json=task))
    page.locator(".blind-card").first.click()
    close_the_world(blind := Widget(page))
    for _ in range(3):
        blind.next.click()
    blind.yes.click()
    blind.score.wait_for()
    assert "None of your questions" in blind.root.locator("[data-mechanism]").inner_text()


def test_typed_programs_and_statistics_are_those_of_python(engine):
    texts = [
        "hold 50 0=1 2 = −0.5; WAIT 100",
        "repeat 3 (hold 5 all=1 1=0; repeat 2 (wait 4)) ramp 9 0,1=-1 to all=.5",
        *("hold", "hold 0 0=1", "hold 5 3=1", "wait 5 0=1", "ramp 5 0=1", "repeat 2 (wait 1"),
        *("repeat 2 ()", "wait 1)", "push 5", "hold 5 0=1.2.3", "hold 2.5 0=1"),
    ]
    readings = np.random.default_rng(0).normal(size=(40, 1)).astype(np.float32)
    measures = [
        Measure(channel=0, stat=stat, window=30, threshold=threshold)
        for stat in ("mean", "sd", "count", "first_crossing")
        for threshold in (0.5, 9)
    ]
    programs, values = engine.page.evaluate(
        """async ([texts, readings, measures]) => {
          const { parseSteps, written } = await import("./js/live/challenge/notation.js");
          const { measure } = await import("./js/live/measure.js");
          const parse = (text) => {
            try { return parseSteps(written(parseSteps(text, 3)), 3); } catch { return null; }
          };
          const record = { at: (tick) => readings[tick][0] };
          return [texts.map(parse), measures.map((each) => measure(each, record, 10, 40))];
        }""",
        [texts, readings.tolist(), [each.to_json() for each in measures]],
    )
    assert programs[:2] == [parse_steps(text, 3) for text in texts[:2]]
    for text, program in zip(texts[2:], programs[2:], strict=True):
        with pytest.raises(PhysimError):
            parse_steps(text, 3)
        assert program is None, text
    assert values == pytest.approx([float(each.measure(readings)) for each in measures])
