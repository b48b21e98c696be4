"""What must hold on every page of the built site, whoever wrote it."""

import json
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest

from tests.site.fixtures import DESKTOP, PHONE, ROOT, scroll_through, settle

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
SHARDS = 4
AUDIT = """async (options) => (await axe.run({resultTypes: ["violations"], ...options})).violations
  .filter(({impact}) => ["serious", "critical"].includes(impact))
  .map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 200)}`)"""
UNDRAWN = """() => [...document.querySelectorAll("[data-widget]")]
  .filter((each) => each.offsetWidth && (each.dataset.state !== "ready" ||
    (each.matches(".plot") && !each.querySelector(".trace path, .heatmaplayer image"))))
  .map((each) => `not drawn: ${each.outerHTML.slice(0, 200)}`)"""
GO_DARK = """() => {
  document.head.insertAdjacentHTML("beforeend", "<style>*{transition:none!important}</style>");
  document.body.dataset.mdColorScheme = "slate";
}"""


class Document(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.elements = []
        self.feed(file.read_text(encoding="utf-8"))
        self.ids = {attributes.get("id") for _, attributes in self.elements}

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def references(self):
        for tag, attributes in self.elements:
            for name in ("href", "src", "poster", "data-src", "data-film"):
                if attributes.get(name):
                    yield tag, urlsplit(attributes[name])


@pytest.fixture(scope="module")
def documents(site_folder):
    return {file.resolve(): Document(file) for file in site_folder.rglob("index.html")}


def test_every_link_and_anchor_leads_somewhere_in_the_site(site_folder, documents):
    broken = []
    for file, document in documents.items():
        for tag, link in document.references():
            if link.scheme == "data" or (link.scheme and tag == "a"):
                continue
            target = (file.parent / unquote(link.path)).resolve()
            target = target / "index.html" if target.is_dir() else target
            found = not link.netloc and target.is_relative_to(site_folder) and target.is_file()
            if not found or (link.fragment and link.fragment not in documents[target].ids):
                broken.append((str(file.relative_to(site_folder)), link.geturl()))
    assert len(documents) > 1 and not broken


def test_every_picture_film_and_figure_has_a_text_alternative(documents):
    for file, document in documents.items():
        for tag, attributes in document.elements:
            if tag == "img":
                assert "alt" in attributes, file
            if tag == "video" or attributes.get("role") == "img":
                assert attributes.get("aria-label") or attributes.get("aria-labelledby"), file


def test_the_site_is_under_60_megabytes(site_folder):
    assert sum(file.stat().st_size for file in site_folder.rglob("*")) < 60e6


def test_the_search_index_holds_words_and_no_figure_data(site_folder):
    index = json.loads((site_folder / "search" / "search_index.json").read_bytes())
    assert not any("data-widget" in entry["text"] for entry in index["docs"])
    assert not any(
        "Point at" in entry["text"] for entry in index["docs"] if "worlds/" in entry["location"]
    )


@pytest.mark.parametrize("shard", range(SHARDS))
def test_pages_are_light_whole_accessible_and_fit_a_phone(visit, site_folder, site_url, shard):
    """Each page is loaded once for all of these checks, since loading is what costs."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed (it needs npm), so the pages were NOT audited")
    files = sorted(site_folder.rglob("index.html"))[shard::SHARDS]
    page = visit("404.html")
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    faults = {}
    for file in files:
        path = file.relative_to(site_folder).as_posix().removesuffix("index.html")
        requested.clear()
        page.goto(site_url + path)
        settle(page)
        weight = _weight(site_folder, site_url, requested)
        faults[path] = [f"{weight:,} bytes before scrolling"] * (weight >= 1e6) + _faults(page)
    assert not {path: found for path, found in faults.items() if found}


def _weight(site_folder, site_url, addresses):
    """Uncompressed, and counting the search index whether or not it has been asked for yet."""
    names = {urlsplit(address.removeprefix(site_url)).path for address in addresses}
    paths = {site_folder / name for name in (*names, "search/search_index.json")}
    files = (path / "index.html" if path.is_dir() else path for path in paths)
    return sum(file.stat().st_size for file in files if file.is_file())


def _faults(page):
    scroll_through(page)
    faults = page.evaluate(UNDRAWN)
    page.evaluate("scrollTo(0, 0)")
    page.add_script_tag(path=AXE)
    faults += page.evaluate(AUDIT, {})
    page.evaluate(GO_DARK)
    page.set_viewport_size(PHONE)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    by_theme_and_width = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
    faults += [
        f"dark phone, {fault}" for fault in page.evaluate(AUDIT, {"runOnly": by_theme_and_width})
    ]
    if overflow := page.evaluate("document.documentElement.scrollWidth - innerWidth"):
        faults.append(f"{overflow} px too wide for a phone")
    page.set_viewport_size(DESKTOP)
    return faults
