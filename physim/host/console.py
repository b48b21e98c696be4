"""Printing in the terminal. What came from a user or an agent is only ever text."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_WIDEST = 2_000
_QUIET_SECONDS = 8


def inert(text: object) -> Text:
    """No markup, and no character that could move a terminal's cursor or change its colours."""
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text)))


def say(text: str) -> None:
    Console(stderr=True, force_jupyter=False).print(inert(text), soft_wrap=True)


def progress_of(task: str) -> Callable[[str], None]:
    """A function that is told each step. Only a task that takes long says anything."""
    said = time.monotonic()

    def progress(step: str) -> None:
        nonlocal said
        if time.monotonic() - said > _QUIET_SECONDS:
            said = time.monotonic()
            say(f"{task}: {step}")

    return progress


def print_table(
    rows: Sequence[Mapping[str, object]], *notes: str, file: TextIO | None = None
) -> None:
    """The first row's keys head the columns. A `file` gets plain text, even in a notebook."""
    # In a file or a pipe, a row stays on one line however long it is.
    if file:
        console = Console(file=file, width=_WIDEST, force_jupyter=False, color_system=None)
    else:
        console = Console(width=None if sys.stdout.isatty() else _WIDEST)
    if rows:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for key, cell in rows[0].items():
            side: Literal["left", "right"] = "left" if isinstance(cell, str) else "right"
            table.add_column(inert(key), justify=side, overflow="fold")
        for row in rows:
            table.add_row(*(inert(f"{c:,}" if isinstance(c, int) else c) for c in row.values()))
        console.print(table)
    for note in filter(None, notes):
        console.print(inert(note), soft_wrap=True)
