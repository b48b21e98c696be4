"""Where a program makes its new files, in the folders that Landlock must keep closed.

The working folder, the home and /tmp often hold a hidden path. The program is then given a copy
of each, made of links, and what it adds there is moved to the real folder when it ends.
"""

import itertools
import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from physim.host.files import MIRROR_VARIABLE, mirrored

_FOLDER_VARIABLES = ("HOME", "PWD", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


class Mirror:
    def __init__(
        self, root: Path, entries: Mapping[Path, Collection[Path]], hidden: Collection[Path]
    ) -> None:
        self.root, self._entries, self._hidden = root, entries, hidden
        for folder, paths in entries.items():
            self._copy_of(folder).mkdir(parents=True, exist_ok=True)
            for path in paths:
                if path not in entries:
                    self._copy_of(path).symlink_to(path)

    def enter(self) -> None:
        os.environ.update({MIRROR_VARIABLE: str(self.root), "TMPDIR": tempfile.gettempdir()})
        for name in _FOLDER_VARIABLES:
            if os.environ.get(name):
                os.environ[name] = str(mirrored(Path(os.environ[name])))
        os.chdir(mirrored(Path.cwd()))

    def move_back(self) -> None:
        try:
            for folder, before in self._entries.items():
                for copy in list(self._copy_of(folder).glob("*")):
                    path = folder / copy.name
                    is_unchanged = copy.is_symlink() and copy.readlink() == path
                    if not (is_unchanged or path in self._entries):
                        is_replaced = path in before and path.is_file() and copy.is_file()
                        is_free = is_replaced and path not in self._hidden
                        shutil.move(copy, path if is_free else _unused(path))
        except OSError as error:
            print(f"The agent's new files stay in {self.root}: {error}", file=sys.stderr)
        else:
            shutil.rmtree(self.root, ignore_errors=True)

    def _copy_of(self, path: Path) -> Path:
        return self.root / path.relative_to("/")


def _unused(path: Path) -> Path:
    """Another episode may have made a file of this name meanwhile."""
    others = (path.with_name(f"{path.name}.{number}") for number in itertools.count(1))
    return next(each for each in itertools.chain([path], others) if not os.path.lexists(each))
