"""From a Markdown tree to HTML: the menu, placeholder pages and the strict run."""

import html
import logging
import posixpath
import re
from collections.abc import Sequence
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import yaml
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import MkDocsException

from physim.errors import PhysimError
from site_builder.plan import Page
from site_builder.sources import CONTENT, PACKAGE

Menu = list[dict[str, Any]]

LINK_TO_PAGE = re.compile(r"\]\((?!\w+:)([^()\s#]+\.md)[#)]")
TITLED = {
    "site_description": "Lattice worlds with hidden laws, and what agents make of them.",
    "copyright": "Made with physim.",
}
PLACEHOLDER = """---
search: {exclude: true}
hide: [toc]
---
# Not in this build

This site was built with `--only`. Run `physim site build` without it to get every page.
"""


def read_settings() -> dict[str, Any]:
    settings: dict[str, Any] = yaml.safe_load((CONTENT / "mkdocs.yml").read_bytes())
    return settings


def navigation(tree: Path, pages: list[Page], order: Sequence[str]) -> Menu:
    """Generated pages sit where they ask to, and a page of docs/ sits under its folder's name."""
    entries = {page.path: (*page.menu, page.title) for page in pages}
    for file in sorted(tree.rglob("*.md")):
        place = file.relative_to(tree)
        folders = [name.replace("-", " ").capitalize() for name in place.parts[:-1]]
        entries.setdefault(place.as_posix(), (*folders, _heading(file)))

    def rank(path: str) -> int:
        places = [order.index(name) for name in (path, path.split("/")[0] + "/") if name in order]
        return places[0] if places else len(order)

    menu: Menu = []
    for path in sorted(entries, key=rank):
        *sections, title = (html.escape(name) for name in entries[path])
        _section(menu, sections).append({title: path})
    return menu


def add_placeholders(tree: Path) -> None:
    """Gives every page that a partial build links to, but leaves out, a page that says so."""
    wanted = {"index.md"}
    for file in tree.rglob("*.md"):
        folder = file.parent.relative_to(tree).as_posix()
        links = LINK_TO_PAGE.findall(file.read_text(encoding="utf-8-sig"))
        wanted |= {posixpath.normpath(posixpath.join(folder, link)) for link in links}
    for name in wanted:
        if not name.startswith(("..", "/")) and not (tree / name).exists():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(PLACEHOLDER, encoding="utf-8")


def run_mkdocs(tree: Path, out: Path, menu: Menu, url: str, title: str, is_partial: bool) -> None:
    """Builds strictly: a broken link or anchor, or any other warning, fails the build."""
    settings = read_settings()
    theme = {**settings["theme"], "custom_dir": str(PACKAGE / "theme")}
    overrides: dict[str, Any] = {"theme": theme, "site_url": url or None}
    if title:  # The theme prints it unescaped.
        overrides |= TITLED | {"site_name": html.escape(title)}
    if is_partial:
        overrides["validation"] = {"anchors": "ignore", "omitted_files": "ignore"}
    warnings = BufferingHandler(capacity=10_000)
    warnings.setLevel(logging.WARNING)
    logger = logging.getLogger("mkdocs")
    logger.addHandler(warnings)
    try:
        places = {"docs_dir": str(tree), "site_dir": str(out)}
        config = load_config(str(CONTENT / "mkdocs.yml"), nav=menu, **places, **overrides)
        config.plugins.on_startup(command="build", dirty=False)
        build(config)
    except MkDocsException as error:
        causes = "; ".join(record.getMessage() for record in warnings.buffer) or error
        raise PhysimError(f"the pages did not build: {causes}") from None
    finally:
        logger.removeHandler(warnings)


def _heading(file: Path) -> str:
    found = re.search(r"^# (.+)$", file.read_text(encoding="utf-8-sig"), re.MULTILINE)
    return found[1].replace("`", "").strip() if found else file.stem


def _section(menu: Menu, names: list[str]) -> Menu:
    for name in names:
        inner = next((item[name] for item in menu if isinstance(item.get(name), list)), None)
        if inner is None:
            inner = []
            menu.append({name: inner})
        menu = inner
    return menu
