"""The mosaic track, and a page for each of its draws in the atlas."""

from site_builder.generated.atlas import BLIND_MOSAIC, draws
from site_builder.mosaics.atlas import featured_mosaic, mosaics
from site_builder.mosaics.story import LEAST_MOVE
from site_builder.plan import Page, Site

MENU = ("Mosaics",)


def pages(site: Site) -> list[Page]:
    own = mosaics()
    example, emergent = (featured_mosaic(site, role) for role in ("regions", "cells"))
    others = [{key: each[key] for key in ("level", "seed", "path")} for each in [*own, *draws()]]
    blind = "challenges/{}-{}.md".format(*BLIND_MOSAIC).lower()
    track = Page(
        "tracks/mosaics.md",
        "What a mosaic is",
        "mosaics/track.md.j2",
        {"draws": own, "example": example, "emergent": emergent, "blind": blind},
        MENU,
        "Worlds of many regions that signal to each other, with laws that emerge from their cells.",
        image=f"media/{example['world'].name}/card.jpg",
        boost=4,
    )
    return [track] + [
        Page(
            draw["path"],
            f"{draw['level'].id}, seed {draw['seed']}",
            "mosaics/draw.md.j2",
            {"draw": draw, "others": others, "least_move": LEAST_MOVE},
            MENU,
            draw["level"].summary,
            image=f"media/{draw['world'].name}/card.jpg",
        )
        for draw in own
    ]
