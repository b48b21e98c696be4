"""A small, whole site of a user's own worlds and results, which links to nothing that it lacks."""

from typing import Any

from site_builder.catalogue import world_entry
from site_builder.pages import leaderboard
from site_builder.pages.worlds import rank, world_page
from site_builder.plan import Page, Site


def pages(site: Site) -> list[Page]:
    worlds, results = rank(list(map(world_entry, site.presets)), {}), leaderboard.pages(site)
    # The home page lists the worlds, and so stands for their track.
    track = {"title": "Worlds", "path": "index.md", "worlds": worlds}
    context: dict[str, Any] = {"worlds": worlds, "results": results and results[0].context}
    card = f"media/{worlds[0]['story'].name}/card.jpg" if worlds else ""
    return [
        Page("index.md", site.title, "titled-home.md.j2", context, image=card),
        *results,
        *(world_page(world, track, [track], ("Worlds",), has_workshop=False) for world in worlds),
    ]
