"""The workshop, where a visitor edits an equation preset and sees its world run."""

from typing import Any

from physim.presets import Preset, draw_preset, example_presets
from site_builder.generated.atlas import draws, kept_preset
from site_builder.live.language import export_language, export_starter
from site_builder.plan import Page, Scene, Site
from site_builder.sources import PACKAGE

BLANK = PACKAGE / "live" / "blank.toml"


def pages(site: Site) -> list[Page]:
    blank = draw_preset(BLANK, 0, "")
    examples = [_starter(preset.id, preset.title, preset) for preset in example_presets()]
    groups = {
        "From nothing": [_starter("blank", blank.title, blank)],
        "Examples": examples,
        "Generated draws": list(map(_draw, draws())),
    }
    return [
        Page(
            "workshop.md",
            "Workshop",
            "workshop.md.j2",
            {"language": Scene("workshop", export_language), "groups": groups},
            description="Write a world as equations, and watch it run as you type.",
        )
    ]


def _draw(draw: dict[str, Any]) -> dict[str, Any]:
    level, seed = draw["level"].id, draw["seed"]
    preset = kept_preset(level, seed)
    return _starter(draw["slug"], f"{level}, seed {seed}: {preset.title}", preset)


def _starter(slug: str, title: str, preset: Preset) -> dict[str, Any]:
    file = Scene(f"workshop-{slug}", export_starter, (preset,))
    return {"slug": slug, "title": title, "seed": preset.showcase_seed, "file": file}
