"""The home page: one world from both sides, the question, the tracks and the gallery."""

from site_builder.catalogue import featured, tracks_of, world_entry
from site_builder.plan import Page, Site


def pages(site: Site) -> list[Page]:
    world = world_entry(featured(site, "home"))
    context = {"world": world, "tracks": tracks_of(site), "count": len(site.presets)}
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
