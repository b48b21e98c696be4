"""The pages about the code name only files that exist, and the layers in their true order."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PATH = re.compile(r"`((?:physim|site_builder|tests|docs|assets|benchmarks)/[\w./]*)`")


def text_of(page):
    return (ROOT / "docs" / page).read_text("utf-8")


def module_of(path):
    return path.removesuffix(".py").strip("/").replace("/", ".")


@pytest.mark.parametrize("page", ["reference/architecture.md", "guides/contributing.md"])
def test_every_path_exists(page):
    paths = PATH.findall(text_of(page))
    assert len(paths) > 3
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_table_of_layers_is_the_order_that_is_enforced():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    depths = {name: at for at, layer in enumerate(layers) for name in re.findall(r"[\w.]+", layer)}
    table = text_of("reference/architecture.md").split("## ")[1]
    rows = [
        {depths[module_of(path)] for path in PATH.findall(cell)}
        for cell in re.findall(r"^\| (`.*?) \|", table, re.M)
    ]
    assert len(rows) > 5 and all(len(row) == 1 for row in rows)
    order = [row.pop() for row in rows]
    assert order == sorted(set(order))
