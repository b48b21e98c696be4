"""Whatever the stored scores are, the results page says only what they show."""

import json
import re

import pytest

from physim.environments.worlds import WorldEnvironment
from physim.environments.worlds.references import FOR_MOSAICS
from physim.errors import PhysimError
from physim.evaluator.replays.playback import ReadingsDiffer
from physim.fingerprints import read_pins
from physim.presets import builtin_presets, load_preset
from physim.runs.suites import Suite
from physim.scoring import SCORING_VERSION
from site_builder.media import Media
from site_builder.pages import results
from site_builder.plan import Site
from site_builder.render import render_page
from site_builder.results import episodes, read_summary, sizes
from site_builder.results.baselines import BASELINES
from site_builder.results.summarise import summarise, write_summary
from tests.runs.support import MARKUP, made_up

CORE = results.CORE
WOBBLE = [-0.01, 0.01] * 5


def records_of(scores, **conditions):
    """A number stands for ten seeds that score about that."""
    return [
        made_up(
            agent=agent, entry=agent, world=world, seed=seed, prediction=score, **conditions
        ).model_copy(update={"world_digest": digest, "scoring_version": SCORING_VERSION})
        for world, by_agent in scores.items()
        for digest in [WorldEnvironment.of(world).digest]
        for agent, given in by_agent.items()
        for seed, score in enumerate(given if type(given) is list else [given + x for x in WOBBLE])
    ]


@pytest.fixture
def page(monkeypatch, tmp_path):
    def page_of(levels=None, teaching=None, classic=None, mosaics=None):
        write_summary(tmp_path / "summary.json", summarise(records_of(teaching or {}), "salt"))
        stored = {
            "core-1": records_of(levels or {}, suite=CORE.name, salt_fingerprint=CORE.fingerprint),
            "core-2": records_of(
                mosaics or {}, suite=sizes.SUITE.name, salt_fingerprint=sizes.SUITE.fingerprint
            ),
            "classic-1": records_of(classic or {}),
        }
        monkeypatch.setattr(Suite, "baselines", lambda suite: stored[suite.name])
        monkeypatch.setattr(
            "site_builder.results.summarise.read_summary",
            lambda p: read_summary(p, tmp_path / "summary.json"),
        )
        first, *_ = results.pages(Site(tuple(map(load_preset, [*(teaching or ()), "E2"])), {}))
        return render_page(first, first.context)

    return page_of


def test_the_stored_scores_are_of_todays_worlds_and_each_world_is_pinned():
    first, *_ = results.pages(Site(tuple(builtin_presets()), {}))
    played = {
        row["id"] for row in first.context["levels"] + first.context["worlds"] if row["agents"]
    }
    assert len(played) >= 18 and played <= read_pins().keys()


def test_every_baseline_has_its_words():
    assert {*WorldEnvironment.ladder(), *FOR_MOSAICS} == BASELINES.keys()


def test_the_page_is_not_built_once_a_world_has_moved_on(monkeypatch):
    preset = load_preset("D0")
    newer = preset.model_copy(update={"version": preset.version + 1})
    with pytest.raises(PhysimError, match="of D0, which is now at version"):
        results.pages(Site((newer,), {}))
    monkeypatch.setattr(Suite, "baselines", lambda suite: [made_up(world="G2")])
    with pytest.raises(PhysimError, match="G2: has changed"):
        results.pages(Site((), {}))


def test_a_claim_must_hold_over_its_whole_interval(page):
    text = page(
        teaching={
            "D1": {"theorist": 0.9, "lookup": 0.2},
            "D2": {"theorist": 0.9, "lookup": 0.95},
            "D3": {"theorist": 0.3, "lookup": 0.1, "true-distribution": 1},
            "D4": {"theorist": [0.9], "lookup": [0.1]},
            "B0": {"theorist": [0.2, 0.3, 0.9, 0.95, 0.4], "lookup": [0.3] * 5},
            "C1": {"lookup": 0.1},
        }
    )
    assert "**`theorist` is clearly ahead of `lookup`** on D1." in text
    assert "or better,** on D2." in text
    assert "**No clear lead is shown** on D4 and B0." in text
    assert "**D3 stays open.**" in text
    assert "**`theorist` has not been set against `lookup`** on C1 and E2," in text


def test_mosaics_lead_with_the_score_against_size_and_say_what_informed_is_told(page):
    scientist = {"M4": 0.7, "M8": 0.3, "M16": 0.1, "M32": -0.7}
    text = page(mosaics={id: {"scientist": x, "informed": 0.95} for id, x in scientist.items()})
    assert text.index("## Mosaics") < text.index("## The generated track")
    assert "`scientist` averages from −0.70 on M32 to 0.70 on M4." in text
    heights = re.findall(r'<circle class="scientist" cx="[\d.]+%" cy="([\d.]+)%"', text)
    assert [1 - 2 * (float(y) - 4) / 92 for y in heights] == pytest.approx(
        list(scientist.values()), abs=0.01
    )
    rows = re.findall(r'"row">informed</th>.*', text)
    assert len(rows) == 2 and all("linearised at the true constants" in row for row in rows)
    assert "<td>over 32<" in rows[1] and "<td>5.7<" in text


def test_a_part_of_the_mosaics_is_charted_but_gets_no_horizon(page):
    text = page(mosaics={"M4": {"lookup": 0.1, "guess": -0.5}, "M8": {"lookup": [0.2]}})
    assert len(re.findall(r'<circle class="lookup" cx="[\d.]+%" cy="[\d.]+%"', text)) == 2
    assert "horizon" not in text and "M8<small>1 seed</small>" in text
    assert "None has played this suite yet." in page()


def test_the_generated_track_says_which_levels_stay_open(page):
    scientist = {"G1": 0.9, "G2": 0.7, "G3": 0.5, "G4": 0.2, "G5": [-64.0] + [0.0] * 9}
    levels = {
        level: {"scientist": score, "lookup": 0.1, "nudged": 0.9 + 0.01 * number}
        for number, (level, score) in enumerate(scientist.items())
    }
    levels["G1"]["redrawn"] = -0.5
    text = page(levels)
    assert text.index("## The generated track") < text.index("## The teaching set")
    assert "**`scientist` is clearly ahead of `lookup`** on G1, G2 and G3." in text
    assert "**G4 and G5 stay open.**" in text
    assert "`nudged` averages from 0.90 on G1 to 0.94 on G5." in text
    assert "`redrawn` averages −0.50 on G1." in text
    headlines = text[text.index("### The headline") : text.index("### Level by level")]
    assert re.findall(r'"row">(\w+)</th><td>([\d.]+)', headlines) == [
        ("nudged", "0.92"),
        ("scientist", "0.44"),
        ("lookup", "0.10"),
    ]


def test_a_part_of_the_suite_gets_no_headline_and_each_cell_counts_its_seeds(page):
    some, one = [0.8, 0.9, 0.7], [0.1]
    text = page({"G1": {"scientist": some, "lookup": 0.1}, "G4": {"scientist": one, "lookup": one}})
    assert "headline" not in text and "Not every baseline has played the whole suite" in text
    assert "<small>3 seeds</small>" in text and "G4<small>1 seed</small>" in text
    assert "clearly ahead of `lookup`** on G1." in text and "**G4 stays open.**" in text
    assert "set against `lookup`** on G2, G3 and G5," in text


def test_before_the_generated_track_is_played_the_page_claims_nothing_of_it(page):
    text = page()
    assert "set against `lookup`** on G1, G2, G3, G4 and G5," in text
    assert "headline" not in text and "averages" not in text


def test_further_agents_of_the_classic_suite_join_the_teaching_set(page):
    teaching = {"D1": {"theorist": 0.9, "lookup": 0.2}}
    text = page(teaching=teaching, classic={"D1": {"scientist": 0.8, "lookup": [0.99]}})
    assert "`scientist` averages 0.80 on D1." in text and "0.99" not in text


@pytest.mark.slow
def test_every_kept_episode_plays_back(monkeypatch):
    monkeypatch.setattr(episodes, "describe_player", lambda *_: "a player")
    kept = episodes.kept_episodes()
    assert any(each["agent"] == "scientist" and each["preset"] for each in kept)
    assert all(episodes.show_episode(None, each["name"])["player"] for each in kept)


def test_markup_stays_text_and_a_machine_that_rounds_otherwise_still_builds(monkeypatch, tmp_path):
    def differ(*_):
        raise ReadingsDiffer

    kept = episodes.kept_episodes()[0]
    kept["entries"].append(
        {"request": {"op": "analyse", "code": f"\n\n```\n{MARKUP}"}, "reply": {}}
    )
    (tmp_path / kept["name"]).write_text(json.dumps(kept))
    monkeypatch.setattr(episodes, "FOLDER", tmp_path)
    monkeypatch.setattr(episodes, "play_back", differ)
    shown = episodes.show_episode(Media(tmp_path, "episode"), kept["name"])
    _, episode_page, *_ = results.pages(Site((), {}))
    text = render_page(episode_page, {**episode_page.context, "episode": shown})
    assert "<script" not in text and "```" not in text and "&#60;script&#62;" in text
    assert "cannot be played back" in text
