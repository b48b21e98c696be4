"""The home page: the generated track, a world from both sides, and the teaching set."""

from physim.presets import builtin_ids
from site_builder.catalogue import featured, tracks_of, world_entry
from site_builder.generated.atlas import draws
from site_builder.plan import Page, Site


def pages(site: Site) -> list[Page]:
    world, tracks = world_entry(featured(site, "home")), tracks_of(site)
    # The first draw of each level. A small build does not pay for them.
    levels = {draw["level"].id: draw for draw in reversed(draws()) if site.has_every_world}
    teaching = [track for track in tracks if track["worlds"][0]["id"] in builtin_ids()]
    context = {
        "world": world,
        "levels": [levels[level] for level in sorted(levels)],
        "teaching": teaching,
        "written": [each for track in tracks if track not in teaching for each in track["worlds"]],
    }
    card = f"media/{world['story'].name}/card.jpg"
    return [Page("index.md", "Can an agent do science?", "home.md.j2", context, image=card)]
