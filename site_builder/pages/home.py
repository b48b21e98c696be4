"""The home page: a live mosaic, the benchmark, the levels to begin on, and the teaching set."""

from physim.presets import builtin_ids
from site_builder.catalogue import featured, tracks_of, world_entry
from site_builder.generated.atlas import draws
from site_builder.mosaics.atlas import featured_mosaic, mosaics
from site_builder.plan import Page, Site
from site_builder.results.sizes import standing


def pages(site: Site) -> list[Page]:
    # A small build does not pay for any draw.
    opening = featured_mosaic(site, "home") if site.has_every_world else None
    world, tracks = world_entry(featured(site, "home")), tracks_of(site)
    levels = {draw["level"].id: draw for draw in reversed(draws()) if site.has_every_world}
    teaching = [track for track in tracks if track["worlds"][0]["id"] in builtin_ids()]
    context = {
        "world": {key: world[key] for key in ("id", "path")} if opening else world,
        "opening": opening,
        "mosaics": mosaics() if opening else [],
        "standing": standing() if opening else None,
        "levels": [levels[level] for level in sorted(levels)],
        "teaching": teaching,
        "written": [each for track in tracks if track not in teaching for each in track["worlds"]],
    }
    card = f"media/{(opening['world'] if opening else world['story']).name}/card.jpg"
    return [Page("index.md", "Can an agent do science?", "home.md.j2", context, image=card)]
