"""One site build for all browser tests, served under a sub-path, and a watched Chromium."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from site_builder.serve import site_server

ROOT = Path(__file__).parents[2]
SUB_PATH = "some/where"
DESKTOP = {"width": 1366, "height": 900}
PHONE = {"width": 390, "height": 844}
PATIENCE_MS = 90_000
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]
IDLE_WIDGET = {"content_type": "text/javascript", "body": "export function mount() {}"}
# The widgets on screen that have neither mounted nor failed to.
UNSETTLED = """[...document.querySelectorAll("[data-widget]")].filter((element) => {
  const { top, bottom, width } = element.getBoundingClientRect();
  const { state } = element.dataset;
  return state ? state === "loading" : width && top < innerHeight && bottom > 0;
}).map((element) => element.cloneNode().outerHTML)"""


def build(out, *only, env=None):
    options = [word for name in only for word in ("--only", str(name))]
    physim = Path(sys.executable).with_name("physim")
    command = [physim, "site", "build", "--out", out, *options]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    return done


@contextmanager
def served(folder):
    """The address of `folder`, which must end in SUB_PATH, on a server of the test's own."""
    with site_server(folder.parents[SUB_PATH.count("/")], 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SUB_PATH}/"
        server.shutdown()


def settle(page):
    from playwright.sync_api import TimeoutError as TimedOut

    try:
        page.wait_for_function(f"{UNSETTLED}.length === 0")
    except TimedOut:
        pytest.fail(f"{page.url} never mounted {page.evaluate(UNSETTLED)}")


def scroll_through(page):
    """Scrolls to every widget in turn, as a reader would, and waits for it to mount."""
    for widget in page.locator("[data-widget]").element_handles():
        widget.evaluate("(element) => element.scrollIntoView({block: 'center'})")
        settle(page)


@pytest.fixture(scope="session")
def site_folder(tmp_path_factory):
    """The built site. PHYSIM_TEST_ONLY="D0 scoring" builds only those parts, for quick runs."""
    base = tmp_path_factory.getbasetemp()
    # Workers share the parent of their folders. The build's own lock lets one of them do it.
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    out = shared / "served" / SUB_PATH
    build(out, *os.environ.get("PHYSIM_TEST_ONLY", "").split())
    return out


@pytest.fixture(scope="session")
def site_url(site_folder):
    with served(site_folder) as address:
        yield address


# Playwright runs an event loop while it is open, which would break other modules' asyncio tests.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("Chromium is not on PATH, so the site was NOT tested in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)


@pytest.fixture
def open_page(browser):
    """open_page(address, phone=False, dark=False, **context_options) gives a loaded page.

    The test fails if a page logs an error, meets a missing file or asks another host for anything.
    A test that provokes a problem checks `page.problems`, then clears it.
    """
    pages = []

    def open_(address, phone=False, dark=False, **options):
        defaults = {
            "viewport": PHONE if phone else DESKTOP,
            "has_touch": phone,
            "color_scheme": "dark" if dark else "light",
        }
        context = browser.new_context(**defaults | options)
        context.set_default_timeout(PATIENCE_MS)
        page = _watched(context.new_page(), address)
        pages.append(page)
        page.goto(address)
        if options.get("java_script_enabled", True):
            settle(page)
        return page

    yield open_
    problems = [problem for page in pages for problem in page.problems]
    for page in pages:
        page.context.close()
    assert not problems


@pytest.fixture
def visit(open_page, site_url):
    """visit("worlds/d0/", ...) is `open_page` for a page of the shared site."""
    return lambda path="", **options: open_page(site_url + path, **options)


def _watched(page, address):
    home = address.split(SUB_PATH)[0] + SUB_PATH
    page.problems = problems = []
    page.on("pageerror", lambda error: problems.append(f"uncaught: {error}"))
    page.on("console", lambda note: note.type == "error" and problems.append(note.text))
    page.on("response", lambda got: got.status >= 400 and problems.append(f"missing: {got.url}"))

    def check_request(request):
        if not request.url.startswith((home, "blob:", "data:")):
            problems.append(f"outside the site: {request.url}")

    page.on("request", check_request)
    return page
