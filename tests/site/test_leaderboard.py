"""`--results`: agents are ranked only where that is fair, and nothing private is published."""

import pytest

from physim import load_results
from physim.environments.story import Story
from physim.errors import PhysimError
from physim.runs.records.folder import EpisodeFiles, save
from physim.runs.suites import SUITES
from site_builder.assemble import plan
from site_builder.mkdocs_site import read_settings
from site_builder.request import Request
from tests.runs.support import everything_in, made_up, physim, saved
from tests.site.fixtures import DESKTOP, SUB_PATH, served
from tests.site.test_every_page import AXE, Document, broken_links

NAME = "<img src=x onerror=alert(1)> *a* [b](gone.md) {: #c} `d` $e$ | " + "f" * 60
TITLE = "</title><script>alert(2)</script> & **co**"
SECRET = "u excites itself"
CORE = SUITES["core-1"]
VIOLATIONS = "async () => (await axe.run()).violations.map(({id, nodes}) => id + nodes[0].html)"


def on_core(agent, **changes):
    """The scientist's episodes, as those of another agent."""
    own = (record for record in CORE.baselines() if record.agent == "scientist")
    return [record.model_copy(update={"agent": agent, "entry": agent} | changes) for record in own]


def on_mosaics(agent):
    finding = {"name": "a", "kind": SECRET, "skill": 0.9, "prediction": 0.9, "found": True}
    private = {"findings": [finding | {"explored": True}], "details": {"warning": SECRET}}
    private |= {"status": "agent_failed", "error": SECRET, "track": "mosaic"}
    return [
        made_up(agent=agent, world=world, seed=seed, prediction=score + seed / 50, **private)
        for world, score in (("M4", 0.8), ("M8", 0.6), ("M16", 0.2))
        for seed in range(3)
    ]


def write_runs(folder):
    usage = {"input_tokens": 1000, "output_tokens": 234, "cost": 0.5}
    saved(folder / "a", *on_core(NAME, details=usage), *on_core("idle", prediction=0.0))
    saved(folder / "b", *on_core("coder", shell=True), *on_core(NAME, budget_scale=0.5, suite=None))
    saved(
        folder / "b",
        made_up(agent="idle", entry="idle", world="ca-gas", prediction=None, reward=7.0),
    )
    for record in on_mosaics("mapper"):
        save(folder / "b", EpisodeFiles(record=record, story=Story(theory=SECRET)))
    return folder / "a", folder / "b"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return write_runs(tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def built(runs, tmp_path_factory):
    out = tmp_path_factory.mktemp("www") / SUB_PATH
    physim("site", "build", "--results", *runs, "--title", TITLE, "--out", out)
    return out


def test_each_table_is_of_one_suite_and_one_set_of_conditions(built, runs, open_page):
    with served(built) as address:
        page = open_page(address + "leaderboard/")
    tables = {
        table.get_attribute("aria-label"): table.locator("tbody tr")
        for table in page.locator(".scores").all()
    }
    assert {title: rows.locator("a").all_text_contents() for title, rows in tables.items()} == {
        "On core-1": [NAME, "idle"],
        "On M4, M8, M16": ["mapper"],
        "On core-1, with a shell": ["coder"],
        "On 5 worlds, budget ×0.5": [NAME],
        "Scores on ca-gas": ["idle"],
    }
    assert [rows.count() for rows in tables.values()] == [13, 1, 1, 1, 1]

    reported = {each.agent: each for each in load_results(*runs).headlines if not each.is_scaled}
    score, horizon = reported[NAME].score, reported["mapper"].horizon
    mine = tables["On core-1"].filter(has_text=NAME)
    assert mine.locator(".rank, td:not(.bar)").all_text_contents() == [
        "1",
        f"{score.mean:.2f}{score.low:.2f} to {score.high:.2f}",
        f"{reported[NAME].ticks_used:,.0f}",
        "1,234",
        "0.50",
    ]
    assert f"{horizon.regions:.1f}" in tables["On M4, M8, M16"].inner_text()
    reference = tables["On core-1"].first
    assert not reference.locator(".rank").text_content() and "true world" in reference.inner_text()


def test_it_holds_no_private_text_no_path_and_no_page_but_its_own(built, runs):
    assert SECRET in everything_in(runs[1])
    published = everything_in(built)
    assert SECRET not in published and str(runs[0].parent) not in published
    documents = {file.resolve(): Document(file) for file in built.rglob("index.html")}
    assert len(documents) == 2 + 4 and not broken_links(built, documents)


def assert_sound(page, heading):
    assert page.locator("h1").text_content() == f"{heading}¶" and TITLE in page.title()
    assert page.locator('img[src="x"]').count() == 0
    page.add_script_tag(path=AXE)
    assert page.evaluate(VIOLATIONS) == []


def test_from_disk_and_by_keyboard_its_pages_are_accessible_and_names_stay_text(built, browser):
    if not AXE.exists():
        pytest.skip("axe-core is not installed (it needs npm), so the pages were NOT audited")
    with browser.new_context(viewport=DESKTOP) as context:
        page = context.new_page()
        page.goto((built / "index.html").as_uri())
        assert page.locator(".wordmark").inner_text() == TITLE
        assert_sound(page, TITLE)
        for link, heading in (("The whole leaderboard", "Leaderboard"), (NAME, NAME)):
            with page.expect_navigation():
                page.locator("article").get_by_role("link", name=link).first.press("Enter")
            assert_sound(page, heading)
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_name_stays_text_in_the_results_of_a_search(built, open_page):
    with served(built) as address:
        page = open_page(address)
        page.get_by_role("textbox", name="Search").press_sequentially("onerror")
        page.locator(".md-search-result h1", has_text="<img src=x").wait_for()
        assert page.locator('img[src="x"]').count() == 0


def test_without_a_title_the_leaderboard_joins_physims_own_pages(runs):
    _, pages = plan(Request(results=runs), read_settings()["extra"])
    assert {"index.md", "results.md", "leaderboard.md", "agents/idle.md"} <= {p.path for p in pages}


def test_bad_requests_are_refused_by_their_cause(runs, tmp_path):
    causes = {
        "needs something to show": ["--title", "Mine"],
        "must be one line": ["--title", " ", "--only", "D0"],
        "leave out --title": ["--title", "Mine", "--only", "scoring"],
        "holds no records": ["--title", "Mine", "--results", runs[0], tmp_path],
        "follows no option": ["--only", "D0", "D1"],
        "would publish its truth": ["--results", tmp_path / "site" / "runs"],
    }
    for cause, words in causes.items():
        with pytest.raises(PhysimError, match=cause):
            physim("site", "build", "--out", tmp_path / "site", *words)
    assert not (tmp_path / "site").exists()
