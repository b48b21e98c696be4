"""The home page: one world from both sides, the question, the tracks and the gallery."""

from site_builder.catalogue import entry, featured, scene_of, tracks_of
from site_builder.live.scene import live_world
from site_builder.plan import Page, Site


def pages(site: Site) -> list[Page]:
    world = entry(featured(site, "home"))
    context = {"world": world, "tracks": tracks_of(site), "count": len(site.presets)}
    context["live_world"] = scene_of(world["preset"], f"live-{world['id'].lower()}", live_world)
    return [
        Page(
            "index.md",
            "Can an agent do science?",
            "home.md.j2",
            context,
            hide=("navigation", "toc"),
            image=f"media/{world['story'].name}/card.jpg",
        )
    ]
