"""The worlds of a build as pages see them: grouped into tracks, each with its scenes."""

import inspect
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from physim.presets import Preset
from site_builder.live.scene import live_world
from site_builder.plan import Scene, Site
from site_builder.scenes.files import publish_files
from site_builder.scenes.law import examine_law
from site_builder.scenes.story import record_story
from site_builder.sources import PACKAGE, PRESETS


def tracks_of(site: Site) -> list[dict[str, Any]]:
    """The tracks that have a world in this build, with any words that tracks.toml has for them."""
    words = tomllib.loads((PACKAGE / "templates" / "tracks.toml").read_text(encoding="utf-8"))
    return [
        {"id": name, "path": f"tracks/{name.lower()}.md", "worlds": worlds}
        | words.get(name, {"title": name.capitalize(), "question": "", "about": ""})
        for name in dict.fromkeys([*words, *(preset.track for preset in site.presets)])
        if (worlds := [world_entry(preset) for preset in site.presets if preset.track == name])
    ]


def world_entry(preset: Preset, slug: str = "") -> dict[str, Any]:
    """A world and its scenes. Only those that a page's context holds are made."""
    slug, is_builtin = slug or preset.id.lower(), preset.folder.is_relative_to(PRESETS)
    return {
        "id": preset.id,
        "slug": slug,
        "preset": preset,
        # What commands call it.
        "name": preset.id if is_builtin else f"{preset.id}.toml",
        "files": {} if is_builtin else scene_of(preset, f"files-{slug}", publish_files),
        "path": f"worlds/{slug}.md",
        "story": scene_of(preset, f"world-{slug}", record_story),
        "law": scene_of(preset, f"law-{slug}", examine_law),
        "live": scene_of(preset, f"live-{slug}", live_world),
    }


def scene_of(preset: Preset, name: str, make: Any) -> Scene:
    """A scene of one world. The family's module counts too, as it may lie outside the package."""
    return Scene(name, make, (preset,), (Path(inspect.getfile(type(preset.physics))),))


def featured(site: Site, role: str) -> Preset:
    """The world that mkdocs.yml names for this role or, in a build without it, the first one."""
    wanted = site.settings["featured"][role]
    return next((preset for preset in site.presets if preset.id == wanted), site.presets[0])


def rule_of(preset: Preset) -> dict[str, Any]:
    """An equation preset has no Python to show: its file is the rule."""
    family = preset.physics
    functions = _with_helpers(rule for rule in family.rules if inspect.isfunction(rule))
    return {
        "title": family.title,
        "description": family.description,
        "equations": list(family.equations),
        "substeps": family.substeps,
        "source": "\n\n".join(map(inspect.getsource, functions)),
    }


def _with_helpers(functions: Iterable[Callable[..., Any]]) -> list[Callable[..., Any]]:
    """Each function after those that it calls, less the engine's own, such as `laplacian`."""
    found = []
    for function in functions:
        known = inspect.getclosurevars(function)
        called = filter(inspect.isfunction, [*known.globals.values(), *known.nonlocals.values()])
        helpers = [each for each in called if _is_physics(each) and each is not function]
        found += [*_with_helpers(helpers), function]
    return list(dict.fromkeys(found))


def _is_physics(function: Callable[..., Any]) -> bool:
    return function.__module__.startswith(("physim.families", "physim_family"))
