import json

import pytest

from physim.environments.story import Action, Story
from physim.environments.worlds import WorldEnvironment
from physim.errors import PhysimError
from physim.presets import builtin_presets, load_preset
from site_builder.pages import results
from site_builder.plan import Site
from site_builder.render import render_page
from site_builder.results import read_summary
from site_builder.results.summarise import summarise, write_summary
from tests.runs.support import MARKUP, made_up


def rendered(monkeypatch, summary, *worlds):
    monkeypatch.setattr(results, "read_summary", lambda presets: summary)
    pages = results.pages(Site(tuple(map(load_preset, worlds)), {}))
    return [render_page(page, page.context) for page in pages]


def summary_of(tmp_path, scores):
    records = [
        made_up(agent=agent, world=world, world_digest=digest, prediction=score)
        for world, by_agent in scores.items()
        for digest in [WorldEnvironment.of(world).digest]
        for agent, score in by_agent.items()
    ]
    summary = summarise({tmp_path / f"{n}.json": each for n, each in enumerate(records)}, "salt")
    write_summary(tmp_path / "summary.json", summary)
    return json.loads((tmp_path / "summary.json").read_text())


def test_the_committed_summary_is_of_todays_worlds():
    assert read_summary(tuple(builtin_presets()))["worlds"]


def test_the_page_is_not_built_once_a_world_has_moved_on():
    preset = load_preset("D0")
    newer = preset.model_copy(update={"version": preset.version + 1})
    with pytest.raises(PhysimError, match="of D0, which is now at version"):
        results.pages(Site((newer,), {}))


def test_records_of_an_edited_world_are_not_summarised(tmp_path):
    with pytest.raises(PhysimError, match="D0: has changed"):
        summarise({tmp_path / "0.json": made_up()}, "salt")


def test_the_page_says_only_what_was_measured(tmp_path, monkeypatch):
    scores = {
        "D1": {"theorist": 0.9, "lookup": 0.2},
        "D2": {"theorist": 0.9, "lookup": 0.95},
        "D3": {"theorist": 0.3, "lookup": 0.1},
        "C1": {"lookup": 0.1},
    }
    (page,) = rendered(monkeypatch, summary_of(tmp_path, scores), *scores, "C2")
    assert "**A theory pays** on [D1](worlds/d1.md)." in page
    assert "or better,** on [D2](worlds/d2.md)." in page
    assert "**No scripted agent finds the law yet** on [D3](worlds/d3.md)." in page
    assert "against the lookup** on [C1](worlds/c1.md)," in page
    assert "**The ladder has not been run** on C2." in page


def test_markup_in_an_episode_stays_text(tmp_path, monkeypatch):
    summary = summary_of(tmp_path, {"D0": {"lookup": 0.9}})
    story = Story(actions=[Action(what=MARKUP, code=f"\n\n{MARKUP}")], theory=MARKUP)
    episode = made_up().model_dump() | {"actions": 1, "story": story.model_dump()}
    summary["worlds"]["D0"]["episodes"] = [episode]
    _, page = rendered(monkeypatch, summary, "D0")
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 3
