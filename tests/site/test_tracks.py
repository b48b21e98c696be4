"""A track's page ranks its worlds by the ladder's scores."""

import re

from physim.presets import load_preset
from site_builder.catalogue import world_entry
from site_builder.pages.worlds import rank
from site_builder.results import read_summary


def test_worlds_go_from_the_highest_score_to_the_lowest_and_then_to_none():
    worlds = [world_entry(load_preset(name)) for name in ("D0", "D1", "D2")]
    scores = {"D1": -0.2, "D2": 0.9}
    measured = {id: {"agents": {"lookup": {"prediction": {"mean": scores[id]}}}} for id in scores}
    assert [world["id"] for world in rank(worlds, measured)] == ["D2", "D1", "D0"]


def test_the_page_shows_the_ladders_own_scores_in_that_order(site_folder):
    page = (site_folder / "tracks" / "bulk" / "index.html").read_text(encoding="utf-8")
    shown = re.findall(r'world-id">(\w+)<.*?data-score="lookup">(.*?)<', page, re.DOTALL)
    worlds = read_summary(())["worlds"]
    means = [worlds[name]["agents"]["lookup"]["prediction"]["mean"] for name, _ in shown]
    assert means and means == sorted(means, reverse=True)
    assert [text.replace("−", "-") for _, text in shown] == [f"{mean:z.2f}" for mean in means]
