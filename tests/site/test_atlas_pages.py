"""In the browser, what a draw's page says agrees with what it shows."""

import re

import numpy as np
import pytest

from physim.presets import draw_world
from site_builder.generated.atlas import kept_preset
from tests.site.fixtures import PHONE

# For each line of a chart's path, how far each point lies below the top, from 0 to 100.
DEPTHS = """(path) => path.getAttribute("d").split("M").slice(1).map((line) => {
  let height = Number(line.match(/ (\\d+)l/)[1]);
  return [height, ...line.match(/[+-]\\d+/g).map((step) => (height += Number(step)))];
})"""


@pytest.fixture
def read(visit):
    return lambda path, **options: visit(path, java_script_enabled=False, **options)


@pytest.mark.parametrize(("path", "first"), [("atlas/g3-0/", 0), ("worlds/d2/", 1)])
def test_the_map_counts_regions_as_the_rest_of_its_page_does(read, path, first):
    labels = read(path).locator(".map .region")
    assert labels.all_text_contents() == [f"R{first + n}" for n in range(labels.count())]
    if path.startswith("atlas"):
        regions = draw_world(kept_preset("G3", 0), 0, "").partition("region")
        for number, label in enumerate(labels.all()):
            x, y = map(float, re.findall(r"[\d.]+", label.get_attribute("transform"))[:2])
            assert regions[int(y), int(x)] == number


def test_a_trait_is_not_said_to_lower_growth(read):
    words = read("atlas/g5-2/").locator(".law-summary").inner_text()
    assert "Inherited resistance alters Allee effect." in words
    assert "resistance drives" not in words and "inversely" in words


def test_a_controls_caption_gives_the_gap_that_is_drawn_in_each_start(read):
    cards, compared = read("atlas/g2-0/").locator(".controls-compared > div").all(), 0
    for card in cards:
        said = re.search(r"the mean of .* by (.*) in the 3 starts", card.inner_text())
        if not said:
            continue
        chart = card.locator(".line-chart").first
        high, low = (float(x.replace("−", "-")) for x in chart.locator("span").all_text_contents())
        true, off = (
            np.array(chart.locator(f".line-{kind}").evaluate(DEPTHS))
            for kind in ("truth", "without")
        )
        left, width = (
            round(float(chart.locator(".shaded").get_attribute(key)[:-1]) * true.shape[1] / 100)
            for key in ("x", "width")
        )
        drawn = abs((true - off)[:, left : left + width].mean(axis=1)) * (high - low) / 100
        assert drawn == pytest.approx(list(map(float, said[1].split(","))), abs=0.06 * (high - low))
        compared += 1
    assert compared


def test_the_episode_on_the_track_page_is_told_from_the_draw_of_the_same_seed(read):
    links = read("tracks/generated/").locator("article a", has_text="seed 0").all_text_contents()
    assert links == ["practice seed 0 of G2", "G2, seed 0 under the salt “physim suite core-1”"]


def test_no_fields_name_is_cut_short_on_a_phone(visit):
    labels = visit("atlas/g5-0/", viewport=PHONE).locator(".tile-label").all()
    fits = "(label) => label.scrollWidth <= label.clientWidth"
    assert len(labels) == 9 and all(label.evaluate(fits) for label in labels)
