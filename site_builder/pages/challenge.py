"""The blind challenge: a page that introduces it, and one for each world to try."""

from dataclasses import replace
from typing import Any

from physim.presets import Preset
from site_builder.catalogue import scene_of, tracks_of
from site_builder.generated.atlas import BLIND_MOSAIC, kept_preset
from site_builder.live.challenge import set_challenge
from site_builder.plan import Page, Scene, Site

TITLE = "Try it blind"
DESCRIPTION = "Play as the agent does: dials, gauges, a budget, and then real questions."


def pages(site: Site) -> list[Page]:
    challenges = [*_teaching(site), *_generated(site)]

    def page(path: str, title: str, template: str, **context: Any) -> Page:
        return Page(path, title, template, context, (TITLE,), DESCRIPTION)

    return [page("challenge.md", TITLE, "live/challenges.md.j2", challenges=challenges)] + [
        page(
            challenge["path"],
            f"{challenge['title']}, blind",
            "live/challenge.md.j2",
            challenge=challenge,
            following=following,
        )
        for challenge, following in zip(challenges, [*challenges[1:], None], strict=False)
    ]


def _teaching(site: Site) -> list[dict[str, Any]]:
    """The worlds that mkdocs.yml names or, in a build with none of them, its first."""
    worlds = [(track, world) for track in tracks_of(site) for world in track["worlds"]]
    named = [pair for pair in worlds if pair[1]["id"] in site.settings["challenges"]["teaching"]]
    challenges = []
    for track, world in named or worlds[:1]:
        preset = world["preset"]
        scene = scene_of(preset, f"challenge-{track['id']}", set_challenge)
        challenges.append(
            {
                "path": f"challenges/{track['id']}.md",
                "title": track["title"],
                "is_generated": False,
                "world_name": f"{preset.id}, {preset.title}",
                "world_path": world["path"],
                # Not the seed of the world's own page, which shows the wiring.
                "scene": replace(scene, args=(preset, preset.showcase_seed + 1)),
            }
        )
    return challenges


def _generated(site: Site) -> list[dict[str, Any]]:
    """A build of only some worlds has those of the levels that it names."""
    ids = {preset.id for preset in site.presets}
    challenges = [
        _drawn(level, seed, f"{level}, world {number}", level, "tracks/generated.md")
        for level, seeds in site.settings["challenges"]["generated"].items()
        if level in ids or site.has_every_world
        for number, seed in enumerate(seeds, 1)
    ]
    if site.has_every_world:
        level, seed = BLIND_MOSAIC
        mosaic = kept_preset(level, seed)
        challenges.append(_drawn(level, seed, f"The mosaic {level}", mosaic, "tracks/mosaics.md"))
    return challenges


def _drawn(level: str, seed: int, title: str, kind: Preset | str, track: str) -> dict[str, Any]:
    return {
        "id": level,
        "path": f"challenges/{level.lower()}-{seed}.md",
        "title": title,
        "is_generated": True,
        "world_name": f"a world of level {level}",
        "world_path": track,
        "scene": Scene(f"challenge-{level.lower()}-{seed}", set_challenge, (kind, seed)),
    }
