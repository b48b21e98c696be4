"""A page for each track, and one for each of its worlds."""

import math
from typing import Any

from site_builder.catalogue import rule_of, tracks_of
from site_builder.plan import Page, Site
from site_builder.results import read_summary
from site_builder.sources import PRESETS


def pages(site: Site) -> list[Page]:
    tracks, measured = tracks_of(site), read_summary(site.presets)["worlds"]
    made = []
    for track in tracks:
        track["ranked"] = rank(track["worlds"], measured)
        made.append(_track_page(track, tracks))
        made += [
            world_page(world, track, tracks, ("Worlds", track["title"]))
            for world in track["worlds"]
        ]
    return made


def rank(worlds: list[dict[str, Any]], measured: dict[str, Any]) -> list[dict[str, Any]]:
    """Easiest first, by the prediction score of `lookup`. Worlds with no score come last."""

    def scores(world: dict[str, Any]) -> dict[str, Any]:
        is_measured = world["id"] in measured and world["preset"].folder == PRESETS
        agents = measured[world["id"]]["agents"] if is_measured else {}
        return {name: each["prediction"] for name, each in agents.items() if each["prediction"]}

    def ease(world: dict[str, Any]) -> float:
        return float(world["scores"].get("lookup", {"mean": -math.inf})["mean"])

    return sorted(({**world, "scores": scores(world)} for world in worlds), key=ease, reverse=True)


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
    )


def world_page(
    world: dict[str, Any],
    track: dict[str, Any],
    tracks: list[Any],
    menu: tuple[str, ...],
    has_workshop: bool = True,
) -> Page:
    preset = world["preset"]
    context = {
        "world": world,
        "track": track,
        "tracks": tracks,
        "rule": rule_of(preset),
        "ranking": [each["id"] for each in track.get("ranked", []) if "lookup" in each["scores"]],
        "is_in_workshop": has_workshop and preset.system and not world["files"],
    }
    return Page(
        world["path"],
        " · ".join(filter(None, (preset.id, preset.title))),
        "world.md.j2",
        context,
        menu=menu,
        description=preset.summary,
        image=f"media/{world['story'].name}/card.jpg",
        boost=4,
    )
