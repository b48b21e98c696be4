"""The whole build. When nothing has changed it imports neither the engine nor mkdocs."""

from dataclasses import dataclass
from pathlib import Path

from physim.errors import PhysimError
from site_builder.publish import claimed, is_current, staged
from site_builder.request import Request
from site_builder.sources import all_sources, digest


@dataclass(frozen=True)
class Built:
    """`made` and `reused` name scenes. `pages` is 0 when the site was already up to date."""

    out: Path
    pages: int = 0
    made: tuple[str, ...] = ()
    reused: tuple[str, ...] = ()


def build_site(out: Path, request: Request) -> Built:
    """Writes the site into `out`."""
    out = out.expanduser().resolve()
    for folder in request.results:
        if folder.resolve().is_relative_to(out):
            raise PhysimError(f"{folder}: is inside {out}, which would publish its truth. Move it.")
    key = digest(all_sources(), repr(request))
    with claimed(out):
        if is_current(out, key) and not request.reads_own_files:
            return Built(out)
        from site_builder.assemble import assemble

        with staged(out, key) as staging:
            return Built(out, *assemble(staging, request))
