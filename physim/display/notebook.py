"""How runs and worlds show themselves in a notebook. Libraries load on first use."""

import base64
import html
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Singles
from physim.display.film import write_frames
from physim.display.views import View
from physim.errors import PhysimError, quoted
from physim.host.extras import require

GAUGES_PLOTTED = 5
MOST_POINTS = 10_000


@dataclass(frozen=True)
class Film:
    """An H.264 video, which a notebook plays in place."""

    mp4: bytes = field(repr=False)

    def _repr_html_(self) -> str:
        source = f"data:video/mp4;base64,{base64.b64encode(self.mp4).decode()}"
        options = 'controls loop muted playsinline style="max-width: 100%"'
        return f'<video src="{source}" {options}></video>'


def film_of(frames: Singles, names: Sequence[str], view: View | None, fps: int) -> Film:
    with tempfile.TemporaryDirectory(prefix="physim-") as folder:
        write_frames(path := Path(folder, "film.mp4"), frames, names, view, fps)
        return Film(path.read_bytes())


def figure_of(
    dials: Singles,
    gauges: Singles,
    shown: Iterable[int] | int | None,
    modes: Mapping[str, Singles],
    mode_ticks: NDArray[np.int64],
) -> Any:
    from plotly.subplots import make_subplots

    stride = max(1, -(-len(gauges) // MOST_POINTS))
    ticks = np.arange(1, len(gauges) + 1)[::stride]
    settings = {f"dial {n}": column[::stride] for n, column in enumerate(dials.T)}
    readings = {f"gauge {n}": gauges[::stride, n] for n in _chosen(gauges, shown)}
    panels = {"dials": (ticks, settings), "gauges": (ticks, readings)}
    for name, values in modes.items():
        group, _, label = name.partition(": ")
        panels.setdefault(f"{group} (hidden)", (mode_ticks, {}))[1][label or group] = values
    figure = make_subplots(len(panels), shared_xaxes=True, vertical_spacing=0.15 / len(panels))
    for row, (title, (x, lines)) in enumerate(panels.items(), 1):
        for name, y in lines.items():
            look = {"mode": "lines", "line_width": 1.5, "legend": f"legend{row}"}
            figure.add_scatter(x=x, y=y, name=html.escape(name), row=row, col=1, **look)
        axis = figure.layout[f"yaxis{row}"].update(title=html.escape(title))
        top = axis.domain[1]
        figure.update_layout({f"legend{row}": {"y": top, "yanchor": "top", "font_size": 10}})
    figure.update_xaxes(title="tick", row=len(panels))
    margin = {"t": 10, "r": 10, "b": 40, "l": 60}
    return figure.update_layout(
        height=190 * len(panels) + 50, margin=margin, template="simple_white"
    )


def _chosen(gauges: Singles, shown: Iterable[int] | int | None) -> list[int]:
    count = gauges.shape[1]
    if shown is None:
        spreads = gauges.std(axis=0) if len(gauges) else np.zeros(count)
        return sorted(np.argsort(-spreads)[:GAUGES_PLOTTED].tolist())
    chosen = list(shown) if isinstance(shown, Iterable) else [shown]
    for gauge in chosen:
        if not isinstance(gauge, int | np.integer) or not 0 <= gauge < count:
            raise PhysimError(f"gauges: there is no gauge {quoted(gauge)}. Use 0 to {count - 1}.")
    return chosen


def frame_of(
    tables: Mapping[str, Singles], modes: Mapping[str, Singles], mode_ticks: NDArray[np.int64]
) -> Any:
    require("pandas", "notebook")
    import pandas

    columns = {f"{kind}_{n}": x for kind, table in tables.items() for n, x in enumerate(table.T)}
    frame = pandas.DataFrame(columns, pandas.RangeIndex(1, len(tables["dial"]) + 1, name="tick"))
    return frame.join(pandas.DataFrame(modes, mode_ticks))


def html_of(world: object) -> str:
    """Its wiring, equations and constants."""
    from jinja2 import Template
    from latex2mathml.converter import convert

    text = Path(__file__).with_name("world.html.j2").read_text("utf-8")
    return str(Template(text, autoescape=True, trim_blocks=True).render(world=world, math=convert))
