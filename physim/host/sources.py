"""Keys for caches, which change with any edit to the code that made what is cached."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[2]


@cache
def source_digest(module: str) -> str:
    """A digest of the module's source, and of all the project's code that it can import."""
    return digest_files(source_files(module))


def source_files(module: str, with_plugins: bool = True) -> set[Path]:
    """The project's Python files that importing this module can run.

    Plugins are the modules that a registry, such as that of the families, finds by their names.
    """
    graph = _import_graph(module.partition(".")[0])
    reached: dict[str, Path] = {}
    pending = {module}
    while pending:
        name = pending.pop()
        place = ROOT.joinpath(*name.split("."))
        file = reached[name] = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
        needed = graph.find_modules_directly_imported_by(name) | {name.rpartition(".")[0] or name}
        if with_plugins and place.is_dir() and b"iter_modules(" in file.read_bytes():
            needed |= graph.find_children(name)
        pending |= needed - reached.keys()
    return set(reached.values())


def digest_files(files: Iterable[Path], *facts: object) -> str:
    """A key that changes with the files' names and contents, and with the facts."""
    digest = hashlib.sha256(repr(facts).encode())
    for file in sorted(set(files)):
        name = file.relative_to(ROOT).as_posix() if file.is_relative_to(ROOT) else file.name
        digest.update(name.encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:20]


@cache
def _import_graph(package: str) -> grimp.ImportGraph:
    return grimp.build_graph(
        *{"physim", package}, exclude_type_checking_imports=True, cache_dir=None
    )
