"""Where this user's runs and their pages are, since these hold the truth of later episodes."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from physim.environments.protocol import digest
from physim.errors import PhysimError
from physim.host.files import data_folder
from physim.runs.records.folder import LOCK, agent_folder, first_files
from physim.runs.records.workspace import CHECKPOINTS

MAX_KNOWN = 1_500


def folders_of_run(folder: Path) -> set[Path]:
    """Those that physim made in it. The rest may be the user's."""
    return {folder / CHECKPOINTS, *(path.parents[1] for path in first_files(folder))}


def make_known(folder: Path, agents: Iterable[str]) -> None:
    """Makes the folders of these agents now, since only what exists can be hidden."""
    made = folders_of_run(folder) | {agent_folder(folder, name) for name in agents}
    if all(path in made or path.name == LOCK for path in folder.iterdir()):
        made.add(folder)  # So that a report which is saved there later is hidden too.
    for path in made:
        with suppress(OSError, PhysimError):
            path.mkdir(exist_ok=True)
            _link_to(path)


def make_page_known(page: Path) -> None:
    """A page that was just written, and shows what its worlds are."""
    with suppress(OSError, PhysimError):
        _link_to(page)


def known_paths() -> list[Path]:
    """The latest of them. One that has gone is forgotten, as is a page that was overwritten."""
    found = []
    with suppress(PhysimError):
        for link in data_folder("known").iterdir():
            with suppress(OSError):
                path = link.readlink()
                if not path.exists() or (path.is_file() and link.name != _link_name(path)):
                    link.unlink()
                elif path.is_file() or any(
                    (each / CHECKPOINTS).exists() for each in (path, path.parent)
                ):
                    found.append((link.lstat().st_mtime, path))
    return [path for _, path in sorted(found)[-MAX_KNOWN:]]


def _link_to(path: Path) -> None:
    link = data_folder("known") / _link_name(path)
    link.unlink(missing_ok=True)
    link.symlink_to(path.resolve())


def _link_name(path: Path) -> str:
    """A page's size tells it from a later file of its name, which an agent may need."""
    place = str(path.resolve())
    return digest([place, path.stat().st_size] if path.is_file() else place)
