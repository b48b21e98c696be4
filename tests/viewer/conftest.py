import pytest


@pytest.fixture
def from_disk(browser):
    """Opens a viewer's file, and fails if it logs an error or asks for anything else."""
    pages, problems = [], []

    def open_(path, width=1280):
        page = browser.new_context(viewport={"width": width, "height": 900}).new_page()
        pages.append(page)
        allowed = (path.as_uri(), "data:", "blob:")
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda note: note.type == "error" and problems.append(note.text))
        page.on("request", lambda sent: sent.url.startswith(allowed) or problems.append(sent.url))
        page.goto(path.as_uri())
        page.wait_for_selector("[data-state=ready]", timeout=90_000)
        return page

    yield open_
    for page in pages:
        page.context.close()
    assert not problems
