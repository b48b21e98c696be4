"""The workshop, where a visitor edits an equation preset and sees its world run."""

from typing import Any

from physim.presets import Preset, example_presets
from site_builder.live.language import export_language, export_starter
from site_builder.plan import Page, Scene, Site


def pages(site: Site) -> list[Page]:
    groups = {"Examples": [_example(preset) for preset in example_presets()]}
    return [
        Page(
            "workshop.md",
            "Workshop",
            "workshop.md.j2",
            {"language": Scene("workshop", export_language), "groups": groups},
            description="Write a world as equations, and watch it run as you type.",
            hide=("navigation", "toc"),
        )
    ]


def _example(preset: Preset) -> dict[str, Any]:
    file = Scene(f"workshop-{preset.id}", export_starter, (preset,))
    return {"slug": preset.id, "title": preset.title, "seed": preset.showcase_seed, "file": file}
