"""The game on the site, held to the Python one."""

import json

import numpy as np
import pytest

from physim.life import CAGas, Settings, play
from physim.life.starts import NAMED_PATTERNS
from tests.life.formulas import REFUSED, VALUES, WORKED
from tests.site.fixtures import settle

PLAY = """async ([root, episodes]) => {
  const { Episode } = await import(`${root}assets/js/life/episode.js`);
  const { figures, observation } = await import(`${root}assets/js/life/rules.js`);
  const { patterns } = await (await fetch(document.querySelector(".gas").dataset.src)).json();
  return episodes.map(([settings, turns]) => {
    const episode = new Episode(settings, patterns);
    return turns.map((flips) => {
      const refusals = flips.map(([x, y]) => episode.flip(x, y) ?? null);
      episode.step();
      return [refusals, figures(episode.state), observation(episode.state)];
    });
  });
}"""
WORK_OUT = """async ([root, formulas, values]) => {
  const { rewardFunction } = await import(`${root}assets/js/life/formula.js`);
  return formulas.map((text) => {
    try { return rewardFunction(text)(values); } catch (error) { return error.message; }
  });
}"""


@pytest.fixture
def page(visit):
    return visit("ca-gas/")


def part(page, name):
    return page.locator(f'[data-part="{name}"]')


def assert_shows(page, game):
    part(page, "text").evaluate("(details) => { details.open = true; }")
    page.wait_for_function(
        """(text) => document.querySelector('[data-part="observation"]').textContent === text""",
        arg=game.observation(),
    )
    assert number(page, "reward") == pytest.approx(game.reward, abs=0.00501)


def number(page, name):
    return float(part(page, name).text_content().replace(",", ""))


def enter(page, name, text):
    """Key by key, as a person types."""
    field = page.locator(f'[name="{name}"]')
    field.select_text()
    field.press_sequentially(text)
    field.press("Enter")


def python_turn(game, flips):
    answers = [game.flip_cell(x, y) for x, y in flips]
    game.step()
    refusals = [
        answer.removeprefix("Refused: ").removesuffix(". Nothing changed.")
        if "Refused" in answer
        else None
        for answer in answers
    ]
    return [refusals, game.figures(), game.observation()]


def test_the_browser_plays_as_python_does(page, site_url):
    chance = np.random.default_rng(5)
    chosen = [Settings(start=start, grid_size=15) for start in (*NAMED_PATTERNS, "empty")]
    chosen += [
        Settings(seed=seed, grid_size=side) for seed, side in ((2, 64), (9, 5), (2**53 - 1, 13))
    ]
    episodes = [
        (
            settings,
            [
                chance.integers(-1, 16, (count, 2)).tolist()
                for count in chance.integers(4, size=150)
            ],
        )
        for settings in chosen
    ]
    played = page.evaluate(PLAY, [site_url, [(s.model_dump(), turns) for s, turns in episodes]])
    for (settings, turns), theirs in zip(episodes, played, strict=True):
        game = CAGas(settings)
        assert theirs == [python_turn(game, flips) for flips in turns]


def test_the_browser_reads_formulas_as_python_does(page, site_url):
    assert page.evaluate(WORK_OUT, [site_url, list(WORKED), VALUES]) == list(WORKED.values())
    messages = page.evaluate(WORK_OUT, [site_url, list(REFUSED), VALUES])
    for cause, message in zip(REFUSED.values(), messages, strict=True):
        assert cause in message


def test_playing_by_keyboard_to_the_end(page):
    game = CAGas()
    part(page, "board").focus()
    for key in ("ArrowLeft", "ArrowUp", "ArrowUp", "Space", "Enter", "Space", "u", "Enter"):
        page.keyboard.press(key)
    game.step([(31, 30)])
    game.step()
    assert_shows(page, game)
    part(page, "speed").select_option("Fast")
    part(page, "run").click()
    game.wait()
    assert_shows(page, game)
    assert "episode is over" in part(page, "status").text_content()


def test_playing_by_touch_on_a_phone(visit):
    page, game = visit("ca-gas/", phone=True), CAGas()
    part(page, "board").scroll_into_view_if_needed()
    settle(page)
    cell = part(page, "board").bounding_box()["width"] / 16  # The view is cells 24 to 39.
    assert cell >= 19
    for x, y in ((29, 33), (36, 28), (30, 30)):
        part(page, "board").tap(position={"x": (x - 23.5) * cell, "y": (y - 23.5) * cell})
    assert "past the allowance" in part(page, "status").text_content()
    part(page, "step").tap()
    game.step([(29, 33), (36, 28)])
    assert_shows(page, game)


def test_the_panel_rescores_at_once_and_exports_what_the_command_takes(page):
    enter(page, "seed", "12")
    enter(page, "grid_size", "20")
    part(page, "step").click()
    enter(page, "reward_formula", "changes - area ** 0.5")
    with page.expect_download() as download:
        part(page, "save").click()
    saved = download.value.path().read_text()
    assert json.loads(saved) == json.loads(part(page, "json").text_content())
    settings = Settings.from_json(saved)
    assert settings == Settings(seed=12, grid_size=20, reward_formula="changes - area ** 0.5")
    game = CAGas(settings)
    game.step()
    assert_shows(page, game)
    filmed = play("idle", Settings(seed=2, reward_formula=settings.reward_formula))
    assert number(page, "filmed-idle") == pytest.approx(filmed.reward, abs=0.00501)


def test_a_bad_entry_is_named_as_text_and_loses_nothing(page):
    part(page, "step").click()
    exported = part(page, "json").text_content()
    page.fill('[name="reward_formula"]', "<b>area</b>")
    page.fill('[name="grid_size"]', "0")
    problem = part(page, "problem")
    assert "reward_formula: '<' is not arithmetic" in problem.text_content()
    assert "grid_size: It must be a whole number from 1 to 1,024" in problem.text_content()
    assert problem.locator("*").count() == 0
    assert part(page, "copy").is_disabled()
    assert part(page, "json").text_content() == exported
    part(page, "defaults").click()
    assert (problem.text_content(), part(page, "generation").text_content()) == ("", "1 / 500")


def test_the_advertised_keys_work_in_either_case_and_do_not_turn_the_page(page):
    address = page.url
    for run, undo in ("pu", "PU"):
        part(page, "board").press(run)
        assert part(page, "run").get_attribute("aria-pressed") == "true"
        part(page, "board").press(run)
        part(page, "restart").click()
        part(page, "board").press("Enter")
        part(page, "board").press(undo)
        assert part(page, "generation").text_content() == "0 / 500"
    assert page.url == address


def test_the_valid_beginning_of_a_refused_value_is_not_applied(page):
    game = CAGas()
    game.step()
    part(page, "step").click()
    refused = {"grid_size": "2000", "num_generations": "2.5", "reward_formula": "changes / aera"}
    for name, text in refused.items():
        before = page.input_value(f'[name="{name}"]')
        enter(page, name, text)
        assert name in part(page, "problem").text_content()
        assert_shows(page, game)
        enter(page, name, before)


def test_two_clicks_on_one_spot_are_one_cell_and_a_reload_keeps_the_game(page):
    enter(page, "reward_formula", "changes + area")
    cell = part(page, "board").bounding_box()["width"] / 16  # The view is cells 24 to 39.
    for _ in range(2):
        part(page, "board").click(position={"x": 0.5 * cell, "y": 0.5 * cell})
        assert "Cell (24, 24)" in part(page, "status").text_content()
    part(page, "step").click()
    page.reload()
    settle(page)
    game = CAGas(Settings(reward_formula="changes + area"))
    game.flip_cell(24, 24)
    game.flip_cell(24, 24)
    game.step()
    assert_shows(page, game)


def test_the_controls_and_the_whole_board_are_on_the_first_screen_of_a_laptop(visit):
    page = visit("ca-gas/", viewport={"width": 1280, "height": 800})
    for name in ("step", "run", "board"):
        box = part(page, name).bounding_box()
        assert box["y"] + box["height"] <= 800, name


def test_undo_brings_back_a_game_that_a_restart_or_a_setting_ended(page):
    game = CAGas()
    game.step()
    part(page, "step").click()
    part(page, "restart").click()
    part(page, "undo").click()
    assert_shows(page, game)
    enter(page, "grid_size", "20")
    page.reload()
    part(page, "board").scroll_into_view_if_needed()
    settle(page)
    part(page, "undo").click()
    assert_shows(page, game)
    assert page.input_value('[name="grid_size"]') == str(game.settings.grid_size)


def test_a_paused_game_says_so_and_no_key_on_a_button_turns_the_page(page):
    address = page.url
    part(page, "run").click()
    assert part(page, "status").text_content() == "Running."
    for key in "np":
        part(page, "run").press(key)
    part(page, "run").click()
    assert part(page, "status").text_content().startswith("Generation") and page.url == address
