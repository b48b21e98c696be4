"""From page modules to HTML: plan, make the scenes, write a Markdown tree, run mkdocs."""

import importlib
import pkgutil
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

import site_builder.pages
from physim.presets import Preset, builtin_presets, draw_preset, example_presets
from site_builder.mkdocs_site import add_placeholders, navigation, read_settings, run_mkdocs
from site_builder.plan import Page, Site, scenes_of, with_scenes
from site_builder.render import render_page
from site_builder.scene_cache import Entry, cache_entries, keep_recent, make_entries
from site_builder.sources import CONTENT, files_under

# The modules that show whichever worlds a build holds.
WORLD_MODULES = ("home", "how", "worlds")


def assemble(
    staging: Path, only: Sequence[str], url: str
) -> tuple[int, tuple[str, ...], tuple[str, ...]]:
    """Writes the site into `staging`. Returns the page count, and the scenes made and reused."""
    settings = read_settings()
    pages = plan_pages(only, settings["extra"])
    entries = cache_entries(scenes_of(pages))
    missing = [entry for entry in entries if not entry.is_made]
    console = Console(stderr=True, highlight=False)
    _make_with_progress(missing, console)
    with tempfile.TemporaryDirectory(prefix="physim-site-") as scratch:
        tree = Path(scratch)
        with console.status("Writing pages"):
            _write_tree(tree, pages, entries)
            menu = navigation(tree, pages, settings["extra"])
            if only:
                add_placeholders(tree)
            run_mkdocs(tree, staging, menu, url, is_partial=bool(only))
        count = len(list(tree.rglob("*.md")))
    made = tuple(entry.scene.name for entry in missing)
    return count, made, tuple(entry.scene.name for entry in entries if entry.scene.name not in made)


def plan_pages(only: Sequence[str], settings: Mapping[str, Any]) -> list[Page]:
    known = [module.name for module in pkgutil.iter_modules(site_builder.pages.__path__)]
    modules = [name for name in known if name in only or not only]
    worlds = [name for name in only if name not in (*known, "docs")]
    if worlds and not modules:
        modules = [name for name in known if name in WORLD_MODULES]
    site = Site(_presets(worlds) if modules else (), settings)
    return [
        page
        for name in modules
        for page in importlib.import_module(f"site_builder.pages.{name}").pages(site)
    ]


def _presets(names: list[str]) -> tuple[Preset, ...]:
    chosen = [draw_preset(name, 0, "") for name in names] or [
        *builtin_presets(),
        *example_presets(),
    ]
    return tuple({preset.id.lower(): preset for preset in chosen}.values())


def _make_with_progress(entries: list[Entry], console: Console) -> None:
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not entries) as progress:
        made = progress.track(make_entries(entries), len(entries), description="Running the worlds")
        for done, entry in enumerate(made, 1):
            console.print(escape(f"[{done}/{len(entries)}] {entry.scene.name}"))


def _write_tree(tree: Path, pages: list[Page], entries: list[Entry]) -> None:
    _copy(CONTENT / "docs", tree)
    # The changelog stands beside docs/ in a clone, and among its pages on the site.
    changelog = (CONTENT / "CHANGELOG.md").read_text("utf-8").replace("](docs/", "](../")
    (tree / "reference" / "changelog.md").write_text(changelog, encoding="utf-8")
    _copy(CONTENT / "assets", tree / "assets")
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
