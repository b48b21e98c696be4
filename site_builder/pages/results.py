"""The ladder on every world, and some episodes to read. All of it comes from the summary."""

from typing import Any

from markupsafe import Markup

from physim.environments.story import Story
from physim.environments.worlds import WorldEnvironment
from physim.presets import Preset, builtin_ids
from physim.runs.reports.page import TEMPLATES, episode_html
from site_builder.media import Media
from site_builder.plan import Page, Scene, Site
from site_builder.results import check_worlds_unchanged, read_summary

RUNGS_IN_WORDS = {
    "guess": "Runs no experiment, and answers with a wide guess",
    "resting": "Answers with what the gauges read when nothing is touched",
    "pooled": "Spends its budget, and answers with all of its outcomes, whatever the program",
    "lookup": "Spends its budget on programs like the contracts’, and answers from the most alike",
    "theorist": "Fits the true form of its track’s rule, from constants near the hidden ones",
    "scientist": "Is told nothing about the world, and searches for its differential equations",
    "mechanism-off": "The evaluator simulates the true world, with the law’s mechanism off",
    "one-replay": "The evaluator plays each program once on the true world",
    "true-distribution": "The evaluator plays each program from 32 starts of its own",
}
CHARTED = ("pooled", "lookup", "theorist", "true-distribution")
AXIS = (-0.5, 1.0)
FOUND = 0.4
CLEAR_LEAD = 0.1


def pages(site: Site) -> list[Page]:
    summary = read_summary(site.presets)
    known = [preset for preset in site.presets if preset.id in builtin_ids()]
    worlds = [_world(p, summary["worlds"][p.id]) for p in known if p.id in summary["worlds"]]
    context = {
        "worlds": worlds,
        "not_run": [preset.id for preset in site.presets if preset.id not in summary["worlds"]],
        "rungs": {name: RUNGS_IN_WORDS[name] for name in WorldEnvironment.ladder()},
        "charted": CHARTED,
        "place": _place,
        "found": FOUND,
        "clear_lead": CLEAR_LEAD,
        "salt": summary["salt"],
        "checked": [Scene(f"unchanged-{p.id.lower()}", _check, (p,)) for p in known],
    }
    description = "From guessing to theory: what scripted agents score on every world."
    return [
        Page("results.md", "The ladder", "results.md.j2", context, ("Results",), description),
        *(_episodes_page(world) for world in worlds if world["episodes"]),
    ]


def _check(media: Media, preset: Preset) -> dict[str, Any]:
    check_worlds_unchanged([preset])
    return {}


def _world(preset: Preset, measured: dict[str, Any]) -> dict[str, Any]:
    slug = preset.id.lower()
    links = {"path": f"worlds/{slug}.md", "episodes_path": f"results/{slug}.md"}
    seeds = max(agent["seeds"] for agent in measured["agents"].values())
    facts = {"id": preset.id, "title": preset.title, "seeds": seeds}
    return measured | links | facts | {"verdict": verdict(measured)}


def verdict(world: dict[str, Any]) -> str:
    """What the ladder shows of a world: "theory", "lookup", "open" or "untried"."""
    theorist, lookup = (world["agents"].get(name, {}) for name in ("theorist", "lookup"))
    if not (theorist.get("prediction") and world["lead"]):
        return "untried"
    if theorist["prediction"]["mean"] >= FOUND and world["lead"]["mean"] >= CLEAR_LEAD:
        return "theory"
    return "lookup" if lookup["prediction"]["mean"] >= FOUND else "open"


def _place(score: float) -> str:
    """Where a score lies on the chart's axis."""
    low, high = AXIS
    return f"{3 + 94 * (min(max(score, low), high) - low) / (high - low):.1f}%"


def _episodes_page(world: dict[str, Any]) -> Page:
    def told(episode: dict[str, Any]) -> dict[str, Any]:
        story = Story.model_validate(episode["story"])
        return episode | {"html": episode_html(story, episode["agent"]), "told": len(story.actions)}

    context = {
        "world": world,
        "episodes": [told(episode) for episode in world["episodes"]],
        "styles": Markup((TEMPLATES / "episode.css").read_text(encoding="utf-8")),
    }
    return Page(
        world["episodes_path"],
        f"Episodes on {world['id']}",
        "results-episodes.md.j2",
        context,
        menu=("Results",),
        description=f"What scripted agents did on {world['id']}, and how near the truth they came.",
        hide=("toc",),
    )
