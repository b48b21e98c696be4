"""Hiding with Landlock: `python -m physim.sandbox.hiding.siblings HIDDEN... -- SHOWN... -- PROGRAM`

Landlock can only allow, and a folder's rights pass to all within it. So the folders above a hidden
path get none, and everything else in them is allowed, entry by entry.
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from physim.host import reaper
from physim.sandbox.hiding import capabilities
from physim.sandbox.hiding.mirror import Mirror
from physim.sandbox.inside import landlock


def main(words: Iterator[str]) -> None:
    hidden, shown = ({Path(word) for word in takewhile("--".__ne__, words)} for _ in range(2))
    above = {folder: _entries(folder) for folder in {up for path in hidden for up in path.parents}}
    closed = hidden | above.keys()
    # A rule for a link would be one for its target.
    siblings = [p for each in above.values() for p in each if not (p in closed or p.is_symlink())]
    mirror = Mirror(Path(tempfile.mkdtemp(prefix="physim-")).resolve(), above, hidden)

    def confine() -> None:
        mirror.enter()
        ruleset = landlock.read_write_ruleset([*siblings, *shown, mirror.root])
        capabilities.drop_the_rest()
        landlock.enforce(ruleset)
        os.close(ruleset)

    reaper.main(list(words), before=confine, after=mirror.move_back)


def _entries(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        return list(folder.iterdir())
    # Such as /home on a cluster, which may be entered but not listed.
    own = (
        place for path in (Path.cwd(), Path.home(), Path(sys.prefix)) for place in _down_to(path)
    )
    return list({place for place in own if place.parent == folder != place})


def _down_to(path: Path) -> list[Path]:
    return [*path.resolve().parents, path.resolve()]


if __name__ == "__main__":
    main(iter(sys.argv[1:]))
