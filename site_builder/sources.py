"""Where the site's sources are, and digests of what a piece of work depends on."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).parent
CODE = PACKAGE.parent
# A wheel carries docs, assets, examples and mkdocs.yml inside the package.
CONTENT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else CODE
PRESETS = CODE / "physim" / "presets"

LIBRARIES = (
    "imageio-ffmpeg",
    "latex2mathml",
    "mkdocs",
    "mkdocs-material",
    "numba",
    "numpy",
    "pillow",
    "plotly",
    "pymdown-extensions",
    "scipy",
)


def files_under(path: Path) -> list[Path]:
    """The file itself, or a folder's files, less bytecode and editors' hidden files."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    children = sorted(path.iterdir())
    wanted = (child for child in children if not child.name.startswith((".", "__pycache__")))
    return [file for child in wanted for file in files_under(child)]


def digest(files: Iterable[Path], *facts: str) -> str:
    """A key that changes with the files' contents, the facts, and the libraries that draw."""
    state = hashlib.sha256(repr((facts, _library_versions())).encode())
    for file in sorted(set(files)):
        name = file.relative_to(CODE).as_posix() if file.is_relative_to(CODE) else file.name
        state.update(name.encode() + hashlib.sha256(file.read_bytes()).digest())
    return state.hexdigest()[:20]


def all_sources() -> list[Path]:
    """Every file that can change the site."""
    content = [CONTENT / name for name in ("assets", "docs", "examples", "mkdocs.yml")]
    return [file for path in [CODE / "physim", PACKAGE, *content] for file in files_under(path)]


def code_behind(module: str) -> set[Path]:
    """The project files that a module can reach by imports, and the data kept beside them."""
    reached: set[Path] = set()
    waiting = list(_files_of(module))
    while waiting:
        file = waiting.pop()
        if file not in reached:
            reached.add(file)
            waiting.extend(_imported_by(file, file.read_bytes()))
    folders = {file.parent for file in reached} - {PRESETS, PACKAGE}
    return reached | {file for folder in folders for file in _data_in(folder)}


@cache
def _library_versions() -> tuple[str, ...]:
    return (sys.version, *(metadata.version(name) for name in LIBRARIES))


def _files_of(module: str) -> Iterator[Path]:
    """The project files that importing this dotted name runs."""
    place = CODE
    if module.startswith(("physim", "site_builder")):
        for part in module.split("."):
            place /= part
            yield from filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py")))


@cache
def _imported_by(file: Path, source: bytes) -> tuple[Path, ...]:
    package = file.parent.relative_to(CODE).parts
    names: list[str] = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = package[: len(package) + 1 - node.level] if node.level else ()
            base = ".".join(filter(None, (*parent, node.module)))
            names += [f"{base}.{alias.name}" for alias in node.names]
    found = [path for name in names for path in _files_of(name)]
    # A registry, such as that of the families, imports its siblings by computed names.
    if b"iter_modules(" in source:
        found += file.parent.glob("*.py")
    return tuple(found)


def _data_in(folder: Path) -> Iterator[Path]:
    for child in folder.iterdir():
        is_code = child.suffix == ".py" or (child / "__init__.py").exists()
        if not is_code and not child.name.startswith((".", "__pycache__")):
            yield from files_under(child)
