"""Where this user's runs are, since one run's stories hold the truth of another's episodes."""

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
            link = data_folder("known") / digest(str(path.resolve()))
            link.unlink(missing_ok=True)
            link.symlink_to(path.resolve())


def known_folders() -> list[Path]:
    """The latest of them. One that has gone is forgotten."""
    found = []
    with suppress(PhysimError):
        for link in data_folder("known").iterdir():
            with suppress(OSError):
                path = link.readlink()
                if path.exists() and any(
                    (each / CHECKPOINTS).exists() for each in (path, path.parent)
                ):
                    found.append((link.lstat().st_mtime, path))
                elif not path.exists():
                    link.unlink()
    return [path for _, path in sorted(found)[-MAX_KNOWN:]]
