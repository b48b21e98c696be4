"""CA Gas as a project of its own, for the Prime Environments Hub.

It cannot depend on physim, since that name on the public index is someone else's. So it carries
a copy of the modules that it needs, as `ca_gas._physim`.
"""

import re
from pathlib import Path

import ca_gas
from physim.errors import PhysimError
from physim.host.files import replacing
from physim.host.release import __version__
from physim.host.sources import ROOT, source_files
from physim.life import Settings, system_prompt

_MODULE = re.compile(r'(?<=from )physim(?:\.\w+)*(?= import )|(?<=")physim(?:\.\w+)+(?=")')

_PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "ca-gas"
version = "{version}"
description = "Keep a Game of Life pattern busy and small, with a few flips before each generation."
readme = "README.md"
requires-python = ">=3.11"
dependencies = [
    "filelock>=3.13",
    "numba>=0.62",
    "numpy>=2.0",
    "platformdirs>=4",
    "pydantic>=2.9",
    "verifiers>=0.3.1,<0.5",
]
tags = ["game-of-life", "multi-turn", "tool-use", "train", "eval"]

[tool.hatch.build]
include = ["ca_gas", "pyproject.toml"]

[tool.verifiers.eval]
num_examples = 5
rollouts_per_example = 1
"""

_README = """\
# ca-gas

A model tends Conway's Game of Life, and is paid for a pattern that stays busy and stays small.
This is physim's independent implementation of the idea in hypergraph/ca-gas. Their scores are not
comparable.

```console
vf-eval ca-gas -m MODEL -n 5 --env.taskset.grid-size 64    # verifiers 0.4
vf-eval ca-gas -m MODEL -n 5 -a '{{"grid_size": 64}}'        # verifiers 0.3.1
```

| Setting | Default |
|---|---|
{settings}

With those defaults, the model is told:

```text
{prompt}
```
"""

# physim's own follows the import graph of a package named physim.
_SOURCES = '''\
"""A key for caches, which changes with any edit to this package."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def source_digest(module: str) -> str:
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
'''


def write_project(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise PhysimError(f"{folder}: exists already. Name a new or empty folder.")
    defaults = Settings()
    rows = "\n".join(f"| `{name}` | `{value}` |" for name, value in defaults)
    files = {
        Path("pyproject.toml"): _PYPROJECT.format(version=__version__),
        Path("README.md"): _README.format(settings=rows, prompt=system_prompt(defaults)),
        **_modules(),
        Path("ca_gas/_physim/__init__.py"): '"""The parts of physim that CA Gas needs."""\n',
        Path("ca_gas/_physim/host/sources.py"): _SOURCES,
    }
    for path, text in files.items():
        with replacing(folder / path) as scratch:
            scratch.write_text(text, "utf-8")


def _modules() -> dict[Path, str]:
    """`ca_gas` and all of physim that it imports, under their new names."""
    copies = {}
    for module in ("ca_gas", *ca_gas.HOMES.values()):
        for file in source_files(module, with_plugins=False):
            target = re.sub("^physim/", "ca_gas/_physim/", file.relative_to(ROOT).as_posix())
            copies[Path(target)] = _MODULE.sub(r"ca_gas._\g<0>", file.read_text("utf-8"))
    return copies
