"""Where the site's sources are, and digests of what a piece of work depends on."""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

from physim.host.files import cache_folder, optional_cache
from physim.host.sources import digest_files, source_files

PACKAGE = Path(__file__).parent
CODE = PACKAGE.parent
# A wheel carries docs, assets, examples, the changelog and mkdocs.yml inside the package.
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
    return digest_files(files, facts, _library_versions())


def writable_cache(name: str) -> Path:
    """A folder of the user's cache or, if that is full or read-only, one for this build alone."""
    with optional_cache(), tempfile.TemporaryFile(dir=cache_folder(name), buffering=0) as probe:
        probe.write(bytes(2**20))
        return cache_folder(name)
    folder = tempfile.mkdtemp(prefix=f"physim-{name}-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def all_sources() -> list[Path]:
    """Every file that can change the site."""
    names = ("assets", "docs", "examples", "CHANGELOG.md", "mkdocs.yml")
    content = [CONTENT / name for name in names]
    return [file for path in [CODE / "physim", PACKAGE, *content] for file in files_under(path)]


def code_behind(module: str) -> set[Path]:
    """The project files that a module can reach by imports, and the data kept beside them."""
    reached = source_files(module)
    folders = {file.parent for file in reached} - {PRESETS, PACKAGE}
    return reached | {file for folder in folders for file in _data_in(folder)}


@cache
def _library_versions() -> tuple[str, ...]:
    return (sys.version, *(metadata.version(name) for name in LIBRARIES))


def _data_in(folder: Path) -> Iterator[Path]:
    for child in folder.iterdir():
        is_code = child.suffix == ".py" or (child / "__init__.py").exists()
        if not is_code and not child.name.startswith((".", "__pycache__")):
            yield from files_under(child)
