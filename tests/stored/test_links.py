"""The share links and workshop drafts of each release still open, in the same worlds."""

from pathlib import Path

import pytest

import physim
from site_builder.live.laws import known_laws
from tests.live.conftest import arrive, engine  # noqa: F401
from tests.live.harness import Widget
from tests.stored.release import since

pytestmark = pytest.mark.usefixtures("results")
READ_WORKSHOP = """async ({ workshop_link, local_storage }) => {
  for (const entry of Object.entries(local_storage)) localStorage.setItem(...entry);
  const { readLink } = await import("./js/workshop/link.js");
  const { drafts } = await import("./js/workshop/drafts.js");
  return [await readLink(workshop_link), drafts()];
}"""


@since("0.2")
def test_worlds_have_the_fingerprints_that_links_hold(results):
    """Among them are a generated world, worlds with devices, and one with a single dial."""
    released = results["world_fingerprints"]
    for name, fingerprint in released.items():
        assert fingerprint[:12] in known_laws(physim.load_world(name, 1, ""))


@since("0.1")
def test_share_links_replay_without_a_warning(results, arrive):  # noqa: F811
    for link in filter(None, (results["link"], results.get("altered_link"))):
        live = Widget(arrive("worlds/d0/" + link["fragment"]), scroll=False)
        live.wait_for_caption("That was the shared run")
        live.pause()
        gauge = live.gauge.evaluate("(select) => select.selectedIndex")
        assert live.ticks == link["ticks"] and "changed" not in live.caption.text_content()
        assert live.last_reading == pytest.approx(link["last_readings"][gauge], abs=0.006)


@since("0.2")
def test_a_workshop_link_and_a_draft_give_their_text_and_seed(results, engine):  # noqa: F811
    linked, drafts = engine.page.evaluate(READ_WORKSHOP, results)
    assert linked == {"text": Path("workshop.toml").read_text("utf-8"), "seed": 3}
    assert drafts == [{"id": "mine", "title": "My front", **linked}]
    assert physim.load_world("workshop.toml", 3, "").id == "fisher"
