"""What must hold on every page of the built site, whoever wrote it."""

import json
import os
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest

from tests.site.fixtures import DESKTOP, PHONE, ROOT, scroll_through, settle

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
SHARDS = 4
RULES_OF_THEME_AND_WIDTH = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
BACK_TO_TOP = """() => new Promise((done) => {
  scrollTo(0, 0);
  requestAnimationFrame(() => requestAnimationFrame(done));
})"""
AUDIT = """async (options) => (await axe.run(
    {exclude: [".plot > .plot-container", ".ports > *"]},  // The insides of labelled pictures.
    {resultTypes: ["violations"], preload: false, ...options})).violations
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


def broken_links(site_folder, documents):
    broken = []
    for file, document in documents.items():
        for tag, link in document.references():
            if link.scheme == "data" or (link.scheme and tag == "a"):
                continue
            target = (file.parent / unquote(link.path)).resolve()
            target = target / "index.html" if target.is_dir() else target
            found = not link.netloc and target.is_relative_to(site_folder) and target.is_file()
            # A fragment with an equals sign is for a widget, and names no anchor.
            anchor = "" if "=" in link.fragment else link.fragment
            if not found or (anchor and anchor not in documents[target].ids):
                broken.append((str(file.relative_to(site_folder)), link.geturl()))
    return broken


def test_every_link_and_anchor_leads_somewhere_in_the_site(site_folder, documents):
    assert len(documents) > 1 and not broken_links(site_folder, documents)


def test_every_picture_film_and_figure_has_a_text_alternative(documents):
    for file, document in documents.items():
        for tag, attributes in document.elements:
            if tag == "img":
                assert "alt" in attributes, file
            if tag == "video" or attributes.get("role") == "img":
                assert attributes.get("aria-label") or attributes.get("aria-labelledby"), file


def test_the_site_is_under_80_megabytes(site_folder):
    assert sum(file.stat().st_size for file in site_folder.rglob("*")) < 80e6


def test_the_search_index_holds_words_and_no_figure_data(site_folder):
    index = json.loads((site_folder / "search" / "search_index.json").read_bytes())
    texts = [entry["text"] for entry in index["docs"] if entry["location"].startswith("worlds/")]
    assert "hysteresis" in " ".join(texts)
    assert max(map(len, texts)) < 3000 and not any("Point at" in text for text in texts)


@pytest.mark.parametrize("shard", range(SHARDS))
def test_pages_are_light_whole_accessible_and_fit_a_phone(visit, site_folder, site_url, shard):
    """Each page is loaded once for all of these checks, since loading is what costs."""
    files = sorted(site_folder.rglob("index.html"))
    audited = _to_audit(files) if AXE.exists() else set()
    page = visit("404.html", reduced_motion="reduce")
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    faults = {}
    for file in files[shard::SHARDS]:
        path = file.relative_to(site_folder).as_posix().removesuffix("index.html")
        requested.clear()
        page.goto(site_url + path)
        settle(page)
        weight = _weight(site_folder, site_url, requested)
        faults[path] = [f"{weight:,} bytes before scrolling"] * (weight >= 1e6)
        faults[path] += _faults(page, is_audited=file in audited)
    assert not {path: found for path, found in faults.items() if found}
    if not audited:
        pytest.skip("axe-core is not installed (it needs npm), so the pages were NOT audited")


def _to_audit(files):
    """An audit takes seconds. By default the longest page of a folder stands for its siblings."""
    if os.environ.get("PHYSIM_AUDIT_ALL"):
        return set(files)
    top = min(files, key=lambda file: len(file.parts)).parent
    by_size = sorted(files, key=lambda file: file.stat().st_size)
    return set({file.relative_to(top).parts[0]: file for file in by_size}.values())


def _weight(site_folder, site_url, addresses):
    """In bytes, as from a server that compresses nothing."""
    names = {urlsplit(address.removeprefix(site_url)).path for address in addresses}
    paths = {site_folder / name for name in names}
    files = (path / "index.html" if path.is_dir() else path for path in paths)
    return sum(file.stat().st_size for file in files if file.is_file())


def _faults(page, is_audited):
    faults = []
    if is_audited:
        scroll_through(page)
        page.add_script_tag(path=AXE)
        faults += _audit(page, "light desktop", {})
    page.evaluate(GO_DARK)
    page.set_viewport_size(PHONE)
    if is_audited:
        scroll_through(page)
        faults += page.evaluate(UNDRAWN)
        faults += _audit(page, "dark phone", {"runOnly": RULES_OF_THEME_AND_WIDTH})
    if overflow := page.evaluate("document.documentElement.scrollWidth - innerWidth"):
        faults.append(f"{overflow} px too wide for a phone")
    page.evaluate("document.querySelector('article').remove()")  # Nothing to lay out again.
    page.set_viewport_size(DESKTOP)
    return faults


def _audit(page, setting, options):
    page.evaluate(BACK_TO_TOP)
    return [f"{setting}, {fault}" for fault in page.evaluate(AUDIT, options)]
