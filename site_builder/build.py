"""The whole build. When nothing has changed it imports neither the engine nor mkdocs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from physim.errors import PhysimError, quoted
from site_builder.publish import claimed, is_current, staged
from site_builder.sources import all_sources, digest


@dataclass(frozen=True)
class Built:
    """`made` and `reused` name scenes. `pages` is 0 when the site was already up to date."""

    out: Path
    pages: int = 0
    made: tuple[str, ...] = ()
    reused: tuple[str, ...] = ()


def build_site(out: Path, only: Sequence[str] = (), url: str = "") -> Built:
    """Writes the site into `out`. `only` lists world ids, preset files or page modules."""
    if url and not re.fullmatch(r"https?://[\w.:-]+(/[\w.~%/-]*)?", url):
        raise PhysimError(f"--url: must be like https://example.org/physim/, not {quoted(url)}")
    out = out.expanduser().resolve()
    key = digest(all_sources(), url, *only)
    # A user's preset may name a family anywhere, which the digest above cannot see.
    has_own_files = any(Path(name).is_file() for name in only)
    with claimed(out):
        if is_current(out, key) and not has_own_files:
            return Built(out)
        from site_builder.assemble import assemble

        with staged(out, key) as staging:
            return Built(out, *assemble(staging, only, url))
