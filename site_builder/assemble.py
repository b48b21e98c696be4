"""From page modules to HTML: plan, make the scenes, write a Markdown tree, run mkdocs."""

import importlib
import pkgutil
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

import site_builder.pages
from physim.errors import PhysimError
from physim.presets import Preset, builtin_presets, draw_preset, example_presets
from site_builder import titled
from site_builder.mkdocs_site import add_placeholders, navigation, read_settings, run_mkdocs
from site_builder.plan import Page, Site, scenes_of, with_scenes
from site_builder.render import render_page
from site_builder.request import Request
from site_builder.scene_cache import Entry, cache_entries, keep_recent, make_entries
from site_builder.sources import CONTENT, files_under

MODULES = tuple(module.name for module in pkgutil.iter_modules(site_builder.pages.__path__))


def assemble(staging: Path, request: Request) -> tuple[int, tuple[str, ...], tuple[str, ...]]:
    """Writes the site into `staging`. Returns the page count, and the scenes made and reused."""
    site, pages = plan(request, read_settings()["extra"])
    is_partial = bool(request.only) and not site.title
    entries = cache_entries(scenes_of(pages))
    missing = [entry for entry in entries if not entry.is_made]
    console = Console(stderr=True, highlight=False)
    _make_with_progress(missing, console)
    with tempfile.TemporaryDirectory(prefix="physim-site-") as scratch:
        tree = Path(scratch)
        with console.status("Writing pages"):
            if not site.title:
                _write_docs(tree)
            _write_pages(tree, pages, entries)
            menu = navigation(tree, pages, () if site.title else site.settings["reading_order"])
            if is_partial:
                add_placeholders(tree)
            run_mkdocs(tree, staging, menu, request.url, site.title, is_partial)
        count = len(list(tree.rglob("*.md")))
    made = tuple(entry.scene.name for entry in missing)
    return count, made, tuple(entry.scene.name for entry in entries if entry.scene.name not in made)


def plan(request: Request, settings: Mapping[str, Any]) -> tuple[Site, list[Page]]:
    """Worlds alone, or a title, ask for a titled site. Anything else is physim's, or a part."""
    parts = [name for name in request.only if name in (*MODULES, "docs")]
    if parts and request.title:
        raise PhysimError(
            f"--only: {parts[0]} is a part of physim's own site, so leave out --title"
        )
    named = _named_presets([name for name in request.only if name not in parts])
    names = {preset.id: name for name, preset in named.items()}
    site = Site(tuple(named.values()), settings, names, request.results)
    if request.title or (named and not parts):
        site = replace(site, title=request.title or _title_of(site.presets))
        return site, titled.pages(site)
    modules = [name for name in MODULES if name in parts or not parts]
    if modules and not named:
        site = replace(site, presets=(*builtin_presets(), *example_presets()))
    if request.results and "leaderboard" not in modules:
        modules.append("leaderboard")
    return site, [
        page
        for name in modules
        for page in importlib.import_module(f"site_builder.pages.{name}").pages(site)
    ]


def _named_presets(names: list[str]) -> dict[str, Preset]:
    """By the name that asked for each. A world's page is named by its id."""
    found: dict[str, Preset] = {}
    for name in names:
        preset = draw_preset(name, 0, "")
        twin = next((n for n, each in found.items() if each.id.lower() == preset.id.lower()), None)
        if twin is None:
            found[name] = preset
        elif found[twin].source != preset.source:
            raise PhysimError(
                f"--only: {twin} and {name} both have the id {preset.id}. Change one."
            )
    return found


def _title_of(presets: tuple[Preset, ...]) -> str:
    first, *others = presets
    return f"{len(presets)} worlds" if others else first.title or first.id


def _make_with_progress(entries: list[Entry], console: Console) -> None:
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not entries) as progress:
        made = progress.track(make_entries(entries), len(entries), description="Running the worlds")
        for done, entry in enumerate(made, 1):
            console.print(escape(f"[{done}/{len(entries)}] {entry.scene.name}"))


def _write_docs(tree: Path) -> None:
    _copy(CONTENT / "docs", tree)
    # The changelog stands beside docs/ in a clone, and among its pages on the site.
    changelog = (CONTENT / "CHANGELOG.md").read_text("utf-8").replace("](docs/", "](../")
    (tree / "reference" / "changelog.md").write_text(changelog, encoding="utf-8")


def _write_pages(tree: Path, pages: list[Page], entries: list[Entry]) -> None:
    _copy(CONTENT / "assets", tree / "assets")
    if entries:  # Only scenes make figures, and plotly.js is nearly 5 MB.
        plotly = resources.files("plotly") / "package_data" / "plotly.min.js"
        (tree / "assets" / "plotly.min.js").write_bytes(plotly.read_bytes())
    data = {}
    for entry in entries:
        keep_recent(entry)
        _copy(entry.media, tree / "media" / entry.scene.name)
        data[entry.scene.name] = entry.data()
    for page in pages:
        context = with_scenes(page.context, lambda scene: data[scene.name])
        (tree / page.path).parent.mkdir(parents=True, exist_ok=True)
        (tree / page.path).write_text(render_page(page, context), encoding="utf-8")


def _copy(source: Path, target: Path) -> None:
    """Copies contents only: the modes of a read-only install must not come along."""
    for file in files_under(source):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
