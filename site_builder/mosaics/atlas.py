"""The atlas's mosaics, and all that their pages show. `generated/atlas.py` stores the draws."""

from dataclasses import asdict
from typing import Any

from physim.engine.state import State
from physim.engine.world import World
from physim.equations.typesetting import typeset_scope
from physim.laws.law import program_of
from physim.presets import Preset, draw_world
from site_builder.generated.atlas import MOSAIC_SEEDS, atlas_entry, kept_preset
from site_builder.live.constants import Mechanism, describe_slider, mechanisms_of
from site_builder.live.scene import export_live_world
from site_builder.media import Media
from site_builder.mosaics.figures import describe_cells, describe_control
from site_builder.mosaics.story import story_of
from site_builder.plan import Site
from site_builder.render import render
from site_builder.scenes.regions import (
    describe_map,
    describe_messengers,
    describe_ties,
    system_of,
)
from site_builder.scenes.story import describe_both_views, film_story
from site_builder.sources import PACKAGE

_LAW_TEMPLATES = ("mosaics/law.html.j2", "viewer/chart.html.j2")
_SLIDERS = ("disorder",)
# A region takes in through the constants whose names begin so, and gives off through the last.
_RECEPTORS, _EMISSION = ("sensitivity_", "loop"), "emission"


def mosaics() -> list[dict[str, Any]]:
    templates = [PACKAGE / "templates" / name for name in _LAW_TEMPLATES]
    return [
        atlas_entry(level, seed, record_draw, *templates)
        for level, seeds in MOSAIC_SEEDS.items()
        for seed in seeds
    ]


def featured_mosaic(site: Site, role: str) -> dict[str, Any]:
    return next(draw for draw in mosaics() if draw["slug"] == site.settings["mosaics"][role])


def record_draw(media: Media, level: str, seed: int) -> dict[str, Any]:
    preset = kept_preset(level, seed)
    world = draw_world(preset, seed, "")
    start, slug = world.start(0), f"{level.lower()}-{seed}"
    assert preset.instance and preset.instance.contracts
    phases, messengers = story_of(preset, world), describe_messengers(preset, world)
    story = describe_both_views(media, film_story(preset, world, phases))
    markers = [dial["marker"] for dial in story["wiring"]["dials"] if "marker" in dial]
    regions = describe_map(preset, world, markers)["regions"]
    for region in regions:
        name = region["name"]
        region |= describe_ties(preset, world, name, messengers)
        region["law_file"] = media.text(f"{name}.txt", _law(preset, world, start, name))
    switches = switches_of(preset, world, messengers)
    alterable = {
        "constants": [describe_slider(preset, world, name, switches) for name in _SLIDERS],
        "mechanisms": list(map(asdict, switches)),
    }
    live = export_live_world(media, preset, world, [start], phases, alterable)
    return {
        "id": level,
        "slug": slug,
        "preset": preset.model_dump(include={"id", "title", "summary", "side", "budget"}),
        "source": media.text(f"{slug}.toml", preset.source),
        "contracts": sum(len(each.asks or ()) for each in preset.instance.contracts.programs),
        "regions": regions,
        "messengers": messengers,
        "equations": typeset_scope(system_of(world), system_of(world)),
        "cells": describe_cells(media, world, start, world.expand(program_of(phases))),
        "story": story,
        # One poster serves both, which keeps the page light.
        "live": live | {"poster": story["film"]["poster"]},
    }


def switches_of(preset: Preset, world: World, messengers: list[dict[str, Any]]) -> list[Mechanism]:
    """In the page's order: one that silences each messenger, then each region's two."""
    switches = [
        Mechanism(
            each["field"],
            each["title"],
            "No region gives it off.",
            {f"{sender}.{_EMISSION}": 0 for sender in each["senders"]},
        )
        for each in messengers
    ]
    for control in mechanisms_of(preset, world):
        own = preset.rules[control.name].parameters
        ports = {
            f"{control.name}.{key}": 0.0 for key in own if key.startswith((*_RECEPTORS, _EMISSION))
        }
        words = "It responds to nothing, and gives off nothing."
        switches += [Mechanism(f"silent_{control.name}", control.title, words, ports), control]
    return switches


def _law(preset: Preset, world: World, start: State, name: str) -> str:
    system, own = system_of(world), preset.rules[name].parameters
    return render(
        _LAW_TEMPLATES[0],
        str,
        dials=world.dials,
        control=describe_control(preset, world, start, name),
        equations=typeset_scope(system, system.rules[name]),
        constants={key: world.parameters[f"{name}.{key}"] for key in own},
    )
