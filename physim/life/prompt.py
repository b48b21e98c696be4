"""What a language model is told, in one place for every harness."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from physim.interface.arguments import INDEX, Argument, Record, Tool
from physim.life.game import ALIVE, DEAD
from physim.life.settings import Settings

FLIP_TOOL = Tool(
    "flip_cell",
    "Flip one cell of the viewport before the next generation: a dead cell comes alive, and a live "
    "cell dies.",
    Record(
        x=Argument(INDEX, "The column, from 0 at the left.", required=True),
        y=Argument(INDEX, "The row, from 0 at the top.", required=True),
    ),
)
#: The tool as a JSON Schema. `CAGas.flip_cell` answers it.
FLIP_CELL = FLIP_TOOL.spec

_VIEWPORT = re.compile(rf"(?<=\d\n\n)[{DEAD}{ALIVE}]+(?:\n[{DEAD}{ALIVE}]+)*")


def system_prompt(settings: Settings) -> str:
    side = settings.grid_size
    return f"""\
You are tending a pattern in Conway's Game of Life for {settings.num_generations} generations.

In each generation a live cell survives if 2 or 3 of its 8 neighbours live, and a dead cell comes \
alive if exactly 3 do. The plane has no edges. You see a {side}×{side} viewport, one row per line, \
with {DEAD} for a dead cell and {ALIVE} for a live one. Cells that leave it go on living and \
counting, but you cannot reach them.

Each of your replies is one generation. In a reply you may call flip_cell(x, y) up to \
{settings.max_flips_per_turn} times, or not at all. x is the column and y the row, both from 0 at \
the top left to {side - 1}. Your flips are made first, then the rule runs once.

Make your reward at the end as large as you can:

    reward = {" ".join(settings.reward_formula.split())}

- changes: every change of a cell's state in the episode, by the rule or by a flip
- area: the area of the box around every cell that was ever alive. It never shrinks, and a glider \
that escapes stretches it without end
- population: the live cells at the end
- generations: the generations played
- flips: the flips you made

Above the viewport, Changes is the count for the last generation alone, and Bounds is the area so \
far."""


def without_viewport(text: str) -> str:
    """A message with the figures of its observation, but not the picture."""
    return _VIEWPORT.sub("(viewport omitted)", text)


def trim_viewports(messages: Sequence[Mapping[str, Any]], keep: int | None) -> list[dict[str, Any]]:
    """A copy of a chat in which only the last `keep` observations show their viewport.

    Messages are dicts with a `role` and text `content`. The model's own are never changed.
    """
    trimmed, seen = [dict(message) for message in messages], 0
    for message in reversed(trimmed):
        text = message.get("content")
        if message.get("role") != "assistant" and isinstance(text, str) and _VIEWPORT.search(text):
            seen += 1
            if keep is not None and seen > keep:
                message["content"] = without_viewport(text)
    return trimmed
