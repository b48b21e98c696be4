"""A page for each track, and one for each of its worlds."""

from typing import Any

from site_builder.catalogue import rule_of, tracks_of
from site_builder.plan import Page, Site
from site_builder.sources import PRESETS


def pages(site: Site) -> list[Page]:
    tracks = tracks_of(site)
    made = []
    for track in tracks:
        made.append(_track_page(track, tracks))
        made += [world_page(world, track, tracks) for world in track["worlds"]]
    return made


def _track_page(track: dict[str, Any], tracks: list[dict[str, Any]]) -> Page:
    rules: dict[str, dict[str, Any]] = {}
    for world in track["worlds"]:
        rule = rule_of(world["preset"])
        rules.setdefault(rule["title"], {**rule, "worlds": []})["worlds"].append(world)
    return Page(
        track["path"],
        track["title"],
        "track.md.j2",
        {"track": track, "tracks": tracks, "rules": list(rules.values())},
        menu=("Worlds", track["title"]),
        description=track["question"],
        hide=("navigation", "toc"),
    )


def world_page(world: dict[str, Any], track: dict[str, Any], tracks: list[Any]) -> Page:
    preset = world["preset"]
    context = {
        "world": world,
        "track": track,
        "tracks": tracks,
        "rule": rule_of(preset),
        "is_builtin": preset.folder == PRESETS,
    }
    return Page(
        world["path"],
        " · ".join(filter(None, (preset.id, preset.title))),
        "world.md.j2",
        context,
        menu=("Worlds", track["title"]),
        description=preset.summary,
        hide=("navigation", "toc"),
        image=f"media/{world['story'].name}/card.jpg",
    )
