"""The blind challenge: a page that introduces it, and one world to try on each track."""

from typing import Any

from site_builder.catalogue import scene_of, tracks_of
from site_builder.live.challenge import set_challenge
from site_builder.plan import Page, Site

TITLE = "Try it blind"
HIDDEN = ("navigation", "toc")


def pages(site: Site) -> list[Page]:
    challenges = [
        _challenge(site, track) for track in tracks_of(site) if track["id"] != "equations"
    ]
    description = "Play as the agent does: dials, gauges, a budget, and then real questions."
    context = {"challenges": [{**each, "scene": None} for each in challenges]}
    index = Page(
        "challenge.md", TITLE, "live/challenges.md.j2", context, (TITLE,), description, HIDDEN
    )
    return [index] + [
        Page(
            challenge["path"],
            f"{challenge['track']}, blind",
            "live/challenge.md.j2",
            {**context, "challenge": challenge},
            (TITLE,),
            description,
            HIDDEN,
        )
        for challenge in challenges
    ]


def _challenge(site: Site, track: dict[str, Any]) -> dict[str, Any]:
    """On the world that mkdocs.yml names for the track, or else on its first."""
    named = [world for world in track["worlds"] if world["id"] in site.settings["challenges"]]
    world = (named or track["worlds"])[0]
    return {
        "path": f"challenges/{track['id']}.md",
        "track": track["title"],
        "preset": world["preset"],
        "world_path": world["path"],
        "scene": scene_of(world["preset"], f"challenge-{track['id']}", set_challenge),
    }
