"""The viewer as one file, which opens from disk and asks for nothing else."""

import base64
import json
import mimetypes
import posixpath
import re
import tempfile
from pathlib import Path

from markupsafe import Markup

from physim.evaluator.replays.playback import Playback
from physim.evaluator.replays.rescoring import Replayed
from physim.host.files import replacing
from site_builder.media import Media
from site_builder.render import render
from site_builder.scenes.composition import describe_composition, is_well_mixed
from site_builder.sources import CONTENT
from site_builder.viewer.answers import describe_answers
from site_builder.viewer.calls import describe_calls
from site_builder.viewer.player import describe_player

_STYLES = ("palette", "parts", "recording", "episode", "generated", "regions", "episode-page")
_WIDGET = "js/widgets/episode.js"
_IMPORT = re.compile(r'(?<=from ")\.[^"]+')


def write_viewer(path: Path, replayed: Replayed, playback: Playback, agent: str = "") -> None:
    with replacing(path) as scratch, tempfile.TemporaryDirectory(prefix="physim-") as folder:

        def url(address: str) -> str:
            file = Path(folder, posixpath.basename(address))
            return _data_url(file.read_bytes(), mimetypes.guess_type(file)[0])

        preset, world = replayed.preset, replayed.world
        episode = {
            "player": describe_player(
                Media(Path(folder), "episode"), playback, has_diagram=is_well_mixed(preset)
            ),
            "dials": world.dials,
            "calls": describe_calls(replayed.entries),
            "composition": describe_composition(preset, world) if preset.instance else None,
            "answers": describe_answers(world, replayed.entries, replayed.report),
        }
        styles = "".join(_asset(f"css/{name}.css") for name in _STYLES)
        html = render(
            "viewer/standalone.html.j2",
            url,
            episode=episode,
            replayed=replayed,
            agent=agent,
            styles=Markup(styles),
            modules=Markup(json.dumps({"imports": _modules(_WIDGET)})),
            widget=_WIDGET,
        )
        scratch.write_text(html, "utf-8", errors="replace")


def _modules(name: str) -> dict[str, str]:
    """An import map of a module and all that it imports, since a file cannot import a file."""
    needed = []

    def resolve(found: re.Match[str]) -> str:
        needed.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), found[0])))
        return needed[-1]

    source = _IMPORT.sub(resolve, _asset(name))
    modules: dict[str, str] = {name: _data_url(source.encode(), "text/javascript")}
    for other in needed:
        modules |= _modules(other)
    return modules


def _asset(name: str) -> str:
    return (CONTENT / "assets" / name).read_text("utf-8")


def _data_url(content: bytes, kind: str | None) -> Markup:
    encoded = base64.b64encode(content).decode()
    return Markup(f"data:{kind or 'application/octet-stream'};base64,{encoded}")
