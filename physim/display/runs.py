"""A run as a figure, a film or a table."""

import base64
import html
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from physim.engine.family import View
from physim.engine.run import Run
from physim.errors import PhysimError, quoted
from physim.extras import require
from physim.film import write_film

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


def film_of(run: Run, view: View | None, fps: int) -> Film:
    with tempfile.TemporaryDirectory(prefix="physim-") as folder:
        write_film(path := Path(folder, "film.mp4"), run, view=view, fps=fps)
        return Film(path.read_bytes())


def figure_of(run: Run, gauges: Iterable[int] | int | None) -> Any:
    from plotly.subplots import make_subplots

    stride = max(1, -(-len(run.gauges) // MOST_POINTS))
    ticks = np.arange(1, len(run.gauges) + 1)[::stride]
    dials = {f"dial {n}": column[::stride] for n, column in enumerate(run.dials.T)}
    readings = {f"gauge {n}": run.gauges[::stride, n] for n in _chosen(run, gauges)}
    panels = {"dials": (ticks, dials), "gauges": (ticks, readings)}
    for name, values in zip(run.mode_names, run.modes.T, strict=True):
        group, _, label = name.partition(": ")
        panels.setdefault(f"{group} (hidden)", (run.mode_ticks, {}))[1][label or group] = values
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


def _chosen(run: Run, gauges: Iterable[int] | int | None) -> list[int]:
    count = run.gauges.shape[1]
    if gauges is None:
        spreads = run.gauges.std(axis=0) if len(run.gauges) else np.zeros(count)
        return sorted(np.argsort(-spreads)[:GAUGES_PLOTTED].tolist())
    chosen = list(gauges) if isinstance(gauges, Iterable) else [gauges]
    for gauge in chosen:
        if not isinstance(gauge, int | np.integer) or not 0 <= gauge < count:
            raise PhysimError(f"gauges: there is no gauge {quoted(gauge)}. Use 0 to {count - 1}.")
    return chosen


def frame_of(run: Run) -> Any:
    require("pandas", "notebook")
    import pandas

    tables = {"dial": run.dials, "gauge": run.gauges, "device": run.apparatus}
    columns = {f"{kind}_{n}": x for kind, table in tables.items() for n, x in enumerate(table.T)}
    frame = pandas.DataFrame(columns, pandas.RangeIndex(1, len(run.dials) + 1, name="tick"))
    return frame.join(pandas.DataFrame(run.modes, run.mode_ticks, run.mode_names))
