"""Whatever a visitor to the challenge has paid for or typed is kept."""

import pytest

from tests.live.harness import Widget, number
from tests.live.test_challenge import BULK, close_the_world, read

LONG = "hold 5000 0=1"
# Holds back each request to run ticks, until the page calls `letGo()`.
HOLD_THE_WORKER = """{
  const { postMessage } = Worker.prototype;
  const held = new Promise((resolve) => { window.letGo = resolve; });
  let queue = Promise.resolve();
  Worker.prototype.postMessage = function (message) {
    const waits = message.argument?.dials?.length;
    queue = queue.then(() => waits && held).then(() => postMessage.call(this, message));
  };
}"""


def rows(blind):
    found = blind.root.locator(".programs tbody tr")
    return [row.locator("th, td").all_text_contents() for row in found.all()]


def wait_for_rows(blind, count):
    blind.root.locator(".programs tbody tr").nth(count - 1).wait_for(state="attached")
    return rows(blind)


def enter(blind, program):
    blind.typed.fill(program)
    blind.typed.press("Enter")


def begin_a_long_run(blind):
    blind.speed.select_option("0.25")
    enter(blind, LONG)
    blind.tick.filter(has_not_text="tick 0").wait_for()
    blind.pause()


def test_a_program_that_is_entered_during_the_replay_waits_for_it(still):
    blind = still(BULK)
    page = blind.page
    blind.speed.select_option("Infinity")
    for count, level in enumerate((1, -1, 0.3), 1):
        enter(blind, f"hold 200 all={level}")
        before = wait_for_rows(blind, count)
    page.add_init_script(HOLD_THE_WORKER)
    page.reload()
    blind.wait_for_caption("Repeating your experiments")
    assert blind.typed.input_value() == "hold 200 all=0.3"
    looks = "(button) => [getComputedStyle(button).borderStyle, button.inert]"
    assert blind.play.evaluate(looks) == ["dashed", True]
    enter(blind, "wait 150")
    assert "waits its turn" in blind.waiting.text_content()
    page.evaluate("letGo()")
    newest, *earlier = wait_for_rows(blind, 4)
    assert earlier == before and newest[:2] == ["wait 150", "4"] and blind.ticks == 750


def test_a_double_click_runs_once_and_a_second_program_follows_the_first(still, site_folder):
    blind, task = still(BULK), read(site_folder, "bulk", "questions.json")
    blind.typed.fill("hold 200 0=1")
    blind.runProgram.dblclick()
    enter(blind, "wait 150")
    blind.speed.select_option("Infinity")
    found = wait_for_rows(blind, 2)
    assert [row[:2] for row in found] == [["wait 150", "2"], ["hold 200 0=1", "1"]]
    assert all(number(cell) < 5 for row in found for cell in row[2:])
    assert number(blind.left.text_content()) == task["budget"] - 350 - task["resetCost"]


@pytest.mark.parametrize("end", ["reload", "dial", "fresh start", "questions"])
def test_a_run_that_ends_early_is_kept_as_cut_short(still, end):
    blind = still(BULK)
    begin_a_long_run(blind)
    ticks = blind.ticks
    {
        "reload": blind.page.reload,
        "dial": lambda: blind.all.fill("1"),
        "fresh start": blind.fresh.click,
        "questions": lambda: close_the_world(blind),
    }[end]()
    assert wait_for_rows(blind, 1) == [[LONG, "1", f"cut short after {ticks:,} of 5,000 ticks"]]


def test_a_forecast_outlasts_a_reload_while_it_is_typed_and_a_limit_is_named(still):
    blind = still(BULK, viewport={"width": 1280, "height": 800})
    close_the_world(blind)
    box = blind.next.bounding_box()
    assert box["y"] + box["height"] <= 800
    blind.next.click()
    guess = blind.pad.get_by_label("Best guess")
    guess.select_text()
    guess.press_sequentially("0.05")
    blind.page.reload()
    blind = Widget(blind.page)
    assert blind.heading.text_content() == "Question 2 of 3" and guess.input_value() == "0.05"

    guess.fill("9")
    most = blind.pad.get_by_role("slider", name="Forecast: centre").get_attribute("aria-valuemax")
    assert blind.pad.get_by_role("status").text_content().endswith(f"so it counts as {most}.")
    guess.press("Tab")
    assert guess.input_value() == most
