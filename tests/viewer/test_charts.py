"""The viewer's charts show what is asked about, on a scale that can be read."""

import re

import numpy as np

from physim.environments.worlds.story import in_words
from physim.interface.contracts import Measure
from physim.interface.program import hold
from site_builder.viewer.answers import measure_chart
from tests.site.test_atlas_pages import DEPTHS


def test_a_rise_of_the_noise_on_the_way_down_is_drawn_and_marked():
    falling = np.linspace(1, -1, 400)
    falling[[203, 207]] = 0.05
    for stat, marked in (("first_crossing", ["203"]), ("count", ["203", "207"])):
        measure = Measure(channel=0, stat=stat, window=300, threshold=0)
        chart = measure_chart(measure, {"truth": [falling]}, [falling])
        assert chart["points"] == 400 and re.findall(r"M(\d+)", chart["rises"]) == marked
    assert Measure(channel=0, stat="count", window=300, threshold=0).measure(falling[:, None]) == 2


def test_the_sites_episodes_mark_rises_where_their_lines_rise(visit):
    for episode, contract in (("g2-scientist", 81), ("d4-theorist", 3)):
        page = visit(f"results/{episode}/")
        card = page.locator(".questions > div", has_text=f"(contract {contract})")
        depths = np.array(card.locator(".line-chart .line-truth").evaluate(DEPTHS))
        dots = re.findall(r"M(\d+) ([\d.]+)", card.locator(".rises").get_attribute("d"))
        assert dots
        for tick, level in dots:
            before, after = depths[:, int(tick) - 1 : int(tick) + 1].T - float(level)
            assert ((before > -0.6) & (after < 0.6)).any()
        assert card.locator(".program-dials span").first.text_content() == "0"


def test_a_runaway_experiment_sets_the_scale_only_when_it_is_looked_at(visit):
    page = visit("results/g2-scientist/")
    plot, note = page.locator("[data-plot=modes]").first, page.locator("[data-part=clipped]")
    usual = plot.get_attribute("data-high")
    assert usual.startswith("↑") and float(usual[1:]) < 2 and note.is_visible()
    tops = set()
    for _ in range(26):
        page.get_by_role("button", name="Next experiment").click()
        tops.add(plot.get_attribute("data-high"))
    assert {usual, "4"} <= tops, "u is clipped at 4"


def test_a_ramp_that_was_sent_tick_by_tick_is_told_as_a_ramp():
    up = [hold(1, [level, 0]) for level in np.linspace(-1, 1, 300).round(3)]
    assert in_words([hold(9, [0, 1]), *up, *up[-2::-1], hold(50, [0, 0])]) == (
        "dial 1 at +1 for 9; from dial 0 at -1 to dial 0 at +1 in 300; "
        "from dial 0 at +0.99 to dial 0 at -1 in 299; rest for 50"
    )
    noise = [hold(1, [level]) for level in np.random.default_rng(0).uniform(-1, 1, 40)]
    assert "from" not in in_words(noise) and in_words(noise).endswith("and 28 more segments")
