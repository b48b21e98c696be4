"""Words, tables and small charts, drawn so that text is never taken for markup."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from physim.arrays import Floats

Cell = str | Text

# The site's two colours.
AGENT, GOD = "cyan", "yellow"


class Screen:
    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console(markup=False, highlight=False, emoji=False)
        has_blocks = self.console.encoding.startswith("utf")
        self._levels = "▁▂▃▄▅▆▇█" if has_blocks else "_.-~=*%#"
        self.has_pictures = has_blocks and self.console.color_system in ("256", "truecolor")

    @property
    def width(self) -> int:
        return min(self.console.width, 110)

    def say(self, words: str = "", style: str = "") -> None:
        self.console.print(Text(self._inert(words), style), width=self.width)

    def hint(self, words: str) -> None:
        self.say(words, "dim")

    def heading(self, words: str, colour: str = AGENT) -> None:
        self.say(f"\n{words}", f"bold {colour}")

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        """A column whose title starts with > is set flush right."""
        has_titles = any(title.lstrip(">") for title in columns)
        table = Table(box=None, header_style="dim", show_header=has_titles, pad_edge=False)
        for title in columns:
            justify: JustifyMethod = "right" if title.startswith(">") else "left"
            table.add_column(Text(title.lstrip(">")), justify=justify, overflow="fold")
        for row in rows:
            table.add_row(*(Text(self._inert(c)) if isinstance(c, str) else c for c in row))
        self.console.print(table, width=self.width)

    def sparkline(self, values: Floats, low: float, high: float, width: int, style: str) -> Text:
        # Seven heights put the middle of the range inside one, and keep lines from touching.
        steps = _heights(resampled(values, width), low, high, len(self._levels) - 1)
        return Text("".join(self._levels[step] for step in steps), style)

    def chart(self, values: Floats, width: int, height: int = 10) -> list[tuple[str, Text]]:
        """Rows of a chart from the top down, each with the value at its middle."""
        columns, per_row = resampled(values, width), len(self._levels)
        low, high = columns.min(), columns.max()
        steps = _heights(columns, low, high, height * per_row)
        rows = []
        for row in reversed(range(height)):
            filled = np.minimum(steps - row * per_row, per_row - 1)
            line = "".join(" " if step < 0 else self._levels[step] for step in filled)
            rows.append((f"{low + (high - low) * (row + 0.5) / height:.2f}", Text(line, AGENT)))
        return rows

    def _inert(self, words: str) -> str:
        """Without control characters, which would command the terminal."""
        plain = "".join(c if c.isprintable() or c in "\n\t" else "?" for c in words)
        return plain.encode(self.console.encoding, "replace").decode(self.console.encoding)


def resampled(values: Floats, width: int) -> Floats:
    """Means over `width` equal stretches. Fewer values than that are repeated."""
    starts = np.arange(width) * len(values) // width
    lengths = np.maximum(1, np.diff(starts, append=len(values)))
    return np.asarray(np.add.reduceat(values, starts) / lengths)


def _heights(values: Floats, low: float, high: float, levels: int) -> NDArray[np.intp]:
    shares = (values - low) / (high - low or 1.0)
    return np.asarray(np.clip(shares * levels, 0, levels - 1), np.intp)
