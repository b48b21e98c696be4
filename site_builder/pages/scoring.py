"""How an episode is scored, worked on the one that the tutorial plays."""

from physim.presets import draw_preset
from site_builder.plan import Page, Scene, Site
from site_builder.scoring.example import TUTORIAL, WORLD, work_example


def pages(site: Site) -> list[Page]:
    scene = Scene("scoring", work_example, args=(draw_preset(WORLD),), reads=(TUTORIAL,))
    description = "Contracts, ensembles and a score that rewards honesty, on a real episode."
    context = {"example": scene}
    return [
        Page(
            "scoring.md",
            "Scoring",
            "scoring.md.j2",
            context,
            description=description,
            hide=("navigation",),
        )
    ]
