"""Templates to Markdown. Whatever a template prints stays text unless it is marked `safe`."""

import html
import json
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import jinja2
from latex2mathml.converter import convert
from markupsafe import Markup

from site_builder.plan import Page
from site_builder.sources import PACKAGE

# What HTML or Markdown would act on. Both read a character reference as plain text.
_ACTIVE = re.compile(r"""[&<>"'`*\[\]{}|#\\\n\r]|(?<![^\W_])_|_(?![^\W_])|^[-+!?=]""")


def render_page(page: Page, context: Mapping[str, Any]) -> str:
    path = PurePosixPath(page.path)
    depth = len(path.parts) - (path.stem == "index")

    def url(target: str) -> str:
        """The address from this page, for raw HTML, of a file or .md page of the site."""
        return "../" * depth + re.sub(r"(^|/)index\.md$", r"\1", target).replace(".md", "/") or "."

    # The theme prints these unescaped.
    meta = {"title": html.escape(page.title), "description": html.escape(page.description)}
    options = {"hide": page.hide, "image": page.image, "search": {"boost": page.boost}}
    front = json.dumps(meta | options, ensure_ascii=False)
    return f"---\n{front}\n---\n{render(page.template, url, **context, page=page)}"


def render(template: str, url: Callable[[str], str], /, **context: Any) -> str:
    """Every template has `url`, and the macros of parts.html.j2 as `parts`."""
    parts = environment().get_template("parts.html.j2").make_module({"url": url})
    return environment().get_template(template).render(context, url=url, parts=parts)


def inert(value: Any) -> Markup:
    if isinstance(value, Markup):
        return value
    return Markup(_ACTIVE.sub(lambda found: f"&#{ord(found[0])};", str(value)))


def code(source: str, language: str = "text", title: str = "") -> Markup:
    """A highlighted block, with a fence longer than any run of backticks inside it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", source)), default=0))
    label = f' title="{inert(title)}"' if title else ""
    return Markup(f"\n{fence}{language}{label}\n{source.strip()}\n{fence}\n")


def maths(latex: str) -> Markup:
    """One line of LaTeX as MathML, in a box that scrolls when the screen is too narrow."""
    box = '<div class="maths" tabindex="0" role="group" aria-label="Equation">{}</div>'
    return Markup(box.format(convert(latex, display="block")))


@cache
def environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PACKAGE / "templates"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        finalize=inert,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(code=code, maths=maths, thousands="{:,}".format)
    return environment
