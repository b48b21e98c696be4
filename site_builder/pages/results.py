"""The baselines' scores, and some episodes to look at. Every sentence is computed from them."""

from collections import Counter
from typing import Any

from physim.generator.levels import LEVELS, level_ids
from physim.presets import builtin_ids
from physim.runs.suites import SUITES
from site_builder.plan import Page, Scene, Site
from site_builder.results import check_world_unchanged
from site_builder.results.baselines import BASELINES, CLEAR_LEAD, SOLVED, verdict
from site_builder.results.episodes import FOLDER, kept_episodes, show_episode
from site_builder.results.sizes import standing
from site_builder.results.summarise import summarise_headlines, summarise_levels, teaching_set

MENU = ("Results",)
CORE, CLASSIC = SUITES["core-1"], SUITES["classic-1"]
# All levels share the generator, and the others take too long to draw. The tests check those.
CHECKED_LEVELS = ("G1", "G2", "G3")
AXIS = (-0.5, 1.0)


def pages(site: Site) -> list[Page]:
    records, episodes = CORE.baselines(), kept_episodes()
    levels, teaching = summarise_levels(records), teaching_set(site.presets)
    known = [preset for preset in site.presets if preset.id in builtin_ids()]
    context = {
        "standing": standing(),
        "core": CORE,
        "classic": CLASSIC,
        "headlines": summarise_headlines(records),
        "levels": [
            _row(id, LEVELS[id].title, "tracks/generated.md", levels.get(id)) for id in level_ids()
        ],
        "worlds": [
            _row(p.id, p.title, f"worlds/{p.id.lower()}.md", teaching.get(p.id)) for p in known
        ],
        "episodes": episodes,
        "is_partial": any(n < len(CORE) for n in Counter(r.agent for r in records).values()),
        "baselines": BASELINES,
        "place": _place,
        "solved": SOLVED,
        "clear_lead": CLEAR_LEAD,
        "checked": [
            Scene(f"unchanged-{id.lower()}", check_world_unchanged, (id,))
            for id in [
                *(id for id in levels if id in CHECKED_LEVELS),
                *(preset.id for preset in known),
            ]
        ],
    }
    description = (
        "What scripted agents score on mosaics, on the levels G1 to G5, and on the teaching set."
    )
    page = Page("results.md", "The baselines", "results.md.j2", context, MENU, description, hide=())
    return [page, *map(_episode_page, episodes)]


def _row(id: str, title: str, path: str, measured: dict[str, Any] | None) -> dict[str, Any]:
    measured = measured or {"agents": {}, "lead": None}
    seeds = max((agent["seeds"] for agent in measured["agents"].values()), default=0)
    facts = {"id": id, "title": title, "path": path, "seeds": seeds}
    return measured | facts | {"verdict": verdict(measured)}


def _place(score: float) -> str:
    """Where a score lies on the chart's axis."""
    low, high = AXIS
    return f"{3 + 94 * (min(max(score, low), high) - low) / (high - low):.1f}%"


def _episode_page(kept: dict[str, Any]) -> Page:
    name, title = kept["name"], f"{kept['agent']} on {kept['world']}"
    scene = Scene(f"episode-{name.removesuffix('.json')}", show_episode, (name,), (FOLDER / name,))
    return Page(
        kept["path"],
        title,
        "results-episode.md.j2",
        {"kept": kept, "episode": scene, "told": BASELINES[kept["agent"]].told},
        menu=MENU,
        description=f"One episode of {title}: its experiments, and its answers beside the truth.",
        boost=0.3,
    )
