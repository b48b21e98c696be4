"""The site's main paths in Firefox and WebKit. The other browser tests use Chromium."""

import pytest

from physim.interface.program import hold
from tests.browsers.drivers import firefox, webkit
from tests.live.harness import link_to, number
from tests.live.test_live_page import showcase

pytestmark = pytest.mark.slow

LIVE = """const part = (name) => find(`.live [data-part=${name}]`);
const ticks = () => Number(part("tick").textContent.replace(/\\D/g, ""));
"""


@pytest.fixture(scope="module", params=[firefox, webkit])
def other_browser(request, tmp_path_factory, site_url):
    with request.param(tmp_path_factory.mktemp("home")) as browser:
        yield browser


def test_a_film_seeks_to_the_frame_of_a_tick(other_browser, site_url):
    other_browser.open(site_url + "worlds/d0/")
    down, up = other_browser.run(
        """await until(() => find(".recording").dataset.state === "ready");
        const [video, slider, colours] = [find("video"), find(".timeline input"), []];
        const pen = document.createElement("canvas").getContext("2d");
        for (const tick of argument) {
          const arrived = new Promise((done) => video.addEventListener("seeked", done));
          slider.value = tick;
          slider.dispatchEvent(new Event("input"));
          await arrived;
          await until(() => video.readyState >= video.HAVE_CURRENT_DATA);
          pen.drawImage(video, 0, 0, 1, 1);
          const [red, , blue] = pen.getImageData(0, 0, 1, 1).data;
          colours.push(red - blue);
        }
        return colours;""",
        [160, 560],
    )
    assert down < -60 and up > 60


def test_a_live_world_runs_and_gives_a_link(other_browser, site_url):
    other_browser.open(site_url)
    link = other_browser.run(
        LIVE
        + """await until(() => find(".live").dataset.state === "ready" && ticks() > 20);
        part("share").click();
        await until(() => part("link").value);
        return part("link").value;"""
    )
    assert link.startswith(site_url + "#run=1.")


def test_a_share_link_opens_and_ends_on_pythons_reading(other_browser, site_url):
    world, changes = showcase("C4"), {"diffusion": 0.5}
    first, second = [hold(10, [1, -1] * 4)], [hold(40, [0] * 8)]
    parts = [{"constants": {}, "program": first}, {"constants": changes, "program": second}]
    run = {"world": world.id, "laws": world.fingerprint[:12], "parts": parts}
    other_browser.open(site_url + "worlds/c4/" + link_to(run, version=2))
    readings = other_browser.run(
        LIVE
        + """await until(() => part("caption").textContent.startsWith("That was the shared run"));
        return [...part("gauge").options].map((option) => {
          option.selected = true;
          part("gauge").dispatchEvent(new Event("change"));
          return part("reading").textContent;
        });"""
    )
    gauges = world.altered(**changes).run(world.run(world.start(0), first).state, second).gauges
    assert list(map(number, readings)) == pytest.approx(gauges[-1], abs=0.006)


def test_the_workshop_compiles_an_example_and_runs_it(other_browser, site_url):
    other_browser.open(site_url + "workshop/#example=fisher")
    outcome = other_browser.run(
        LIVE
        + """find(".workshop").scrollIntoView();
        await until(() => ["yes", "no"].includes(find(".workshop").dataset.compiled));
        if (find(".workshop").dataset.compiled !== "yes") return find(".workshop").textContent;
        find(".live").scrollIntoView();
        await until(() => ticks() > 5);
        return "runs";"""
    )
    assert outcome == "runs"
