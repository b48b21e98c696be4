"""What a module of `site_builder.pages` declares: pages, and the scenes that they show."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from physim.presets import Preset, builtin_ids


@dataclass(frozen=True)
class Scene:
    """Costly work, run in a worker process and cached.

    `make(media, *args)` is a module-level function. It writes files through `media` and returns
    JSON data for templates. It runs again only when its arguments, the files in `reads` or the
    code that its module imports have changed. A scene that is handed no preset is taken to
    depend on them all.
    """

    name: str
    make: Callable[..., Mapping[str, Any]]
    args: tuple[Any, ...] = ()
    reads: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Page:
    """One Markdown page. Each Scene in `context`, however nested, becomes its data."""

    path: str
    title: str
    template: str
    context: Mapping[str, Any] = field(default_factory=dict)
    menu: tuple[str, ...] = ()
    description: str = ""
    hide: tuple[str, ...] = ("navigation", "toc")
    """The theme's sidebars to leave out. Most pages need the whole width."""
    image: str = ""
    """The picture in a preview of a link to the page."""
    boost: float = 1
    """A factor on the page's rank in a search."""


@dataclass(frozen=True)
class Site:
    """The worlds in this build, in ladder order, and the `extra` table of mkdocs.yml."""

    presets: tuple[Preset, ...]
    settings: Mapping[str, Any]
    names: Mapping[str, str] = field(default_factory=dict)
    """By id, what the command line called each world that it named."""
    results: tuple[Path, ...] = ()
    """The folders of the runs on its leaderboard."""
    title: str = ""
    """A site with a title holds only its worlds and results, and none of physim's own pages."""

    @property
    def has_every_world(self) -> bool:
        return {preset.id for preset in self.presets}.issuperset(builtin_ids())


def with_scenes(value: Any, replace: Callable[[Scene], Any]) -> Any:
    """A copy of nested dicts and lists in which every Scene has been replaced."""
    if isinstance(value, Scene):
        return replace(value)
    if isinstance(value, dict):
        return {key: with_scenes(item, replace) for key, item in value.items()}
    if isinstance(value, list):
        return [with_scenes(item, replace) for item in value]
    return value


def scenes_of(pages: list[Page]) -> list[Scene]:
    found: dict[str, Scene] = {}
    for page in pages:
        with_scenes(page.context, lambda scene: found.setdefault(scene.name, scene))
    return list(found.values())
