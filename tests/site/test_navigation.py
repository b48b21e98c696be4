"""Finding one's way: the menu, search, and tables that stay readable."""

from tests.site.fixtures import DESKTOP

FOCUSED = "document.activeElement.textContent.trim()"
IS_IN_VIEW = """() => {
  const { left, top, width, height } = document.activeElement.getBoundingClientRect();
  const onTop = document.elementFromPoint(left + width / 2, top + height / 2);
  return document.activeElement.contains(onTop);
}"""
BROKEN_WORDS = r"""() => [...document.querySelectorAll("td code")]
  .filter((code) => /^\w+$/.test(code.textContent))
  .filter((code) => code.offsetHeight > 2 * parseFloat(getComputedStyle(code).fontSize))
  .map((code) => code.textContent)"""


def test_the_narrow_menu_works_by_keyboard_and_takes_no_stops_while_closed(visit):
    page = visit("guides/site/", viewport={"width": 1000, "height": 800})
    menu = page.get_by_role("button", name="Menu")
    menu.press("Enter")
    for _ in range(12):
        page.keyboard.press("Tab")
        assert page.evaluate(IS_IN_VIEW), page.evaluate(FOCUSED)
    page.keyboard.press("Escape")
    assert page.evaluate(FOCUSED) == "Menu" and not page.locator("#menu").is_visible()
    assert page.locator(".md-sidebar--primary a:visible, #menu a:visible").count() == 0


def test_code_in_a_table_does_not_break_within_a_word(visit):
    page = visit("reference/protocol/", phone=True)
    assert page.locator("td code").count() > 20 and page.evaluate(BROKEN_WORDS) == []


def test_search_puts_first_the_page_that_a_word_is_about(visit):
    page = visit("guides/site/")
    box, first = (
        page.get_by_role("textbox", name="Search"),
        page.locator(".md-search-result__item").first,
    )
    for word, place in (("D4", "worlds/d4/"), ("salt", "#salt")):
        box.select_text()
        box.press_sequentially(word)
        first.locator(f'a[href*="{place}"]').first.wait_for(state="attached")


def test_a_table_says_when_it_scrolls(visit):
    page = visit("reference/protocol/", phone=True)
    page.locator(".md-typeset__scrollwrap.scrolls").first.wait_for()
    page.set_viewport_size({"width": 2000, "height": 900})
    page.locator(".md-typeset__scrollwrap.scrolls").first.wait_for(state="detached")


def test_from_disk_links_lead_to_pages_and_no_dead_control_shows(browser, site_folder):
    with browser.new_context(viewport=DESKTOP) as context:
        page = context.new_page()
        page.goto((site_folder / "index.html").as_uri())
        assert page.locator(".live-fallback video").is_visible()
        assert not page.locator(".live").is_visible() and page.locator(".disk-note").is_visible()
        page.locator(".sections").get_by_role("link", name="Guides").click()
        page.locator("h1", has_text="Tutorial").wait_for()
        page.locator(".wordmark").click()
        page.locator("h1", has_text="Can an agent do science?").wait_for()
