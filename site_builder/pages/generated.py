"""The generated track: how its laws are drawn, and an atlas with a page for each draw."""

from functools import partial
from typing import Any

from physim.contracts.constants import NUDGE
from physim.generator.levels import LEVELS
from site_builder.generated.atlas import draws
from site_builder.mosaics.atlas import mosaics
from site_builder.plan import Page, Site
from site_builder.results.episodes import kept_episodes

MENU = ("Generated",)
EXAMPLE_LEVEL = "G2"


def pages(site: Site) -> list[Page]:
    atlas = draws()
    context = {
        "draws": atlas,
        "example": next(draw for draw in atlas if draw["level"].id == EXAMPLE_LEVEL),
        "kinds": dict.fromkeys(
            k for each in LEVELS.values() for own in each.kinds.values() for k in own
        ),
        "level": LEVELS[EXAMPLE_LEVEL],
        "nudge": NUDGE,
        "episodes": [
            e for e in kept_episodes() if e["world"] in LEVELS and e["agent"] == "scientist"
        ],
    }
    about = "Worlds whose laws are drawn from the seed, and how each is shown to be fair."
    page = partial(Page, menu=MENU, description=about)
    return [
        page("tracks/generated.md", "How laws are drawn", "generated/track.md.j2", context),
        page(
            "atlas/index.md",
            "The atlas",
            "generated/atlas.md.j2",
            {"draws": atlas, "mosaics": mosaics()},
        ),
        *(_draw_page(draw, [*mosaics(), *atlas]) for draw in atlas),
    ]


def _draw_page(draw: dict[str, Any], atlas: list[dict[str, Any]]) -> Page:
    others = [{key: each[key] for key in ("level", "seed", "path")} for each in atlas]
    return Page(
        draw["path"],
        f"{draw['level'].id}, seed {draw['seed']}",
        "generated/draw.md.j2",
        {"draw": draw, "others": others},
        menu=(*MENU, "Draws"),
        description=draw["level"].summary,
        image=f"media/{draw['world'].name}/card.jpg",
    )
