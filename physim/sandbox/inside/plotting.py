"""Charts in plain ASCII, which reach a model through any endpoint."""

from typing import Any

import numpy as np

_MARKS = "*o+x%@&="
_OVERLAP = "#"


def plot(x: Any, y: Any = None, *, width: int = 72, height: int = 14, title: str = "") -> None:
    """Prints `y` against `x`, or one array against its row numbers. Each column has its mark.

    Every point is drawn, and none is averaged away, so a spike of one tick shows.
    """
    values = np.asarray(x if y is None else y, float)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"plot takes an array of 1 or 2 axes, not one shaped {values.shape}")
    values = values.reshape(len(values), -1)
    places = np.arange(len(values)) if y is None else np.asarray(x, float)
    if places.shape != (len(values),):
        raise ValueError(f"plot needs one x for each of {len(values)} rows, not {places.shape}")
    if (count := values.shape[1]) > len(_MARKS):
        raise ValueError(f"plot takes at most {len(_MARKS)} columns, not {count}, as in y[:, :3]")
    if not (10 <= width <= 200 and 3 <= height <= 60):
        raise ValueError("plot takes a width from 10 to 200, and a height from 3 to 60")
    is_drawn = np.isfinite(values) & np.isfinite(places)[:, None]
    if not is_drawn.any():
        raise ValueError("plot was given no finite point")
    across, up = _span(places[is_drawn.any(axis=1)]), _span(values[is_drawn])
    canvas = np.full((height, width), " ")
    for mark, column, kept in zip(_MARKS, values.T, is_drawn.T, strict=False):
        at = _steps(column[kept], up, height), _steps(places[kept], across, width)
        canvas[at] = np.where(canvas[at] == " ", mark, _OVERLAP)
    lines = [title] if title else []
    lines += _framed(canvas, across, up)
    if count > 1:
        key = ", ".join(f"{mark} {number}" for number, mark in enumerate(_MARKS[:count]))
        lines.append(f"columns: {key}, {_OVERLAP} several")
    if missing := np.count_nonzero(~is_drawn):
        lines.append(f"{missing} points are not finite, and are left out")
    print("\n".join(lines))


def _span(values: Any) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    margin = 0.0 if low < high else abs(low) / 2 or 1.0
    return low - margin, high + margin


def _steps(values: Any, span: tuple[float, float], count: int) -> Any:
    return np.rint((values - span[0]) / (span[1] - span[0]) * (count - 1)).astype(int)


def _framed(canvas: Any, across: tuple[float, float], up: tuple[float, float]) -> list[str]:
    """Every row has its value, and the axis below has a few."""
    height, width = canvas.shape
    labels = _labels(np.linspace(*up, height))
    margin = max(map(len, labels))
    rows = [
        f"{n:>{margin}} |{''.join(row)}".rstrip() for n, row in zip(labels, canvas, strict=True)
    ]
    ticks = np.linspace(0, width - 1, max(2, width // 14)).round().astype(int).tolist()
    axis = "".join("+" if at in ticks else "-" for at in range(width))
    below = ""
    for at, label in zip(ticks, _labels(np.linspace(*across, width)[ticks]), strict=True):
        below = f"{below:<{at}}{label} "
    return [*rows[::-1], *(" " * (margin + 2) + line for line in (axis, below.rstrip()))]


def _labels(values: Any) -> list[str]:
    """With as many digits as tell neighbours apart."""
    decimals = 1 - int(np.floor(np.log10(values[1] - values[0])))
    return [f"{round(float(value), decimals):z.10g}" for value in values]
