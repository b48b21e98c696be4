"""Swaps a finished site into its folder, so that the folder always holds a whole site."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from physim.errors import PhysimError
from site_builder.sources import CODE, CONTENT, PACKAGE, digest, writable_cache

MANIFEST = ".physim-site.json"
MANIFEST_VERSION = 1


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Holds `out` for one build, after checking that it is ours to replace."""
    if Path.cwd().resolve().is_relative_to(out):
        raise PhysimError(f"{out}: holds the current folder. Give --out a folder of its own.")
    sources = (CODE / "physim", PACKAGE, CONTENT / "docs", CONTENT / "assets", CONTENT / "examples")
    if any(out.is_relative_to(folder.resolve()) for folder in sources):
        raise PhysimError(f"{out}: is among the site's sources. Give --out a folder elsewhere.")
    try:
        with FileLock(writable_cache("locks") / digest([], str(out))):
            _recover(out)
            _refuse_foreign(out)
            yield
    except OSError as error:
        raise PhysimError(f"{error.filename or out}: {error.strerror or error}") from None


def is_current(out: Path, key: str) -> bool:
    """Whether `out` holds, intact, the site built from the sources with this digest."""
    manifest = _manifest(out)
    return manifest.get("key") == key and manifest["files"].items() <= _sizes(out).items()


@contextmanager
def staged(out: Path, key: str) -> Iterator[Path]:
    """An empty folder that takes the place of `out` if the block succeeds."""
    staging, previous = _beside(out, "next"), _beside(out, "previous")
    staging.mkdir(parents=True)
    try:
        yield staging
        manifest = {"version": MANIFEST_VERSION, "key": key, "files": _sizes(staging)}
        (staging / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
        if out.exists():
            _refuse_foreign(out)
            _carry_over(out, staging)
            out.rename(previous)
        staging.rename(out)
    finally:
        _recover(out)


def _beside(out: Path, role: str) -> Path:
    return out.with_name(f".{out.name}.physim-{role}")


def _recover(out: Path) -> None:
    """Undoes whatever a build that was stopped part way left behind."""
    previous = _beside(out, "previous")
    if previous.exists() and not out.exists():
        previous.rename(out)
    for leftover in (previous, _beside(out, "next")):
        shutil.rmtree(leftover, ignore_errors=True)


def _refuse_foreign(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise PhysimError(f"{out}: is a file, not a folder")
    if out.exists() and any(out.iterdir()) and not _manifest(out):
        raise PhysimError(
            f"{out}: holds files that this command did not write, so it was left alone. "
            "Give --out a new or empty folder."
        )


def _carry_over(out: Path, staging: Path) -> None:
    """Keeps what the user added to the old site, such as a CNAME file or a .git folder."""
    ours = {*_manifest(out).get("files", ()), MANIFEST}
    our_folders = {folder.as_posix() for name in ours for folder in Path(name).parents}
    for path in out.rglob("*"):
        name = path.relative_to(out).as_posix()
        if name in ours or name in our_folders or (staging / name).exists():
            continue
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() and not path.is_symlink():
            (staging / name).mkdir()
        else:
            shutil.copy2(path, staging / name, follow_symlinks=False)


def _manifest(out: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((out / MANIFEST).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}
    is_ours = isinstance(manifest, dict) and isinstance(manifest.get("files"), dict)
    return manifest if is_ours and manifest.get("version") == MANIFEST_VERSION else {}


def _sizes(folder: Path) -> dict[str, int]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
