"""Finding one's way: the menu, search, and tables that stay readable."""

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
