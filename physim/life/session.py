"""Playing over standard input and output: as lines of JSON, or as a person at a terminal."""

import json
import re
from typing import Any, BinaryIO, TextIO

from physim.errors import PhysimError, quoted, suggestion
from physim.interface.limits import bounded_lines
from physim.life.game import ALIVE, DEAD, CAGas
from physim.life.planner import plan
from physim.life.settings import json_object

MAX_LINE_BYTES = 2**20

_EXAMPLE = '{"flips": [[3, 4]]}'
_MARGIN = 4
_HELP = """\
  X Y [X Y ...]  flip these cells (column, row), then run one generation
  Enter          run one generation with no flips
  wait [N]       run N generations, or all that are left
  hint           show what the planner would flip
  view           show the whole viewport, as a model sees it
  quit           stop here"""


def play_jsonl(game: CAGas, source: BinaryIO, out: TextIO) -> None:
    """Print the first state, then answer each line with the next, until the episode ends."""
    print(json.dumps(game.state()), file=out, flush=True)
    for line in bounded_lines(source, MAX_LINE_BYTES):
        if not line.strip() and len(line) <= MAX_LINE_BYTES:
            continue
        try:
            notes = _take_turn(game, line)
        except PhysimError as error:
            notes = {"error": str(error)}
        print(json.dumps({**game.state(), **notes}), file=out, flush=True)
        if game.done:
            return


def _take_turn(game: CAGas, line: bytes) -> dict[str, Any]:
    """As with a model's reply, a refused flip changes nothing and the generation still runs."""
    refused = []
    for x, y in _flips_in(line):
        try:
            game.flip(x, y)
        except PhysimError as reason:
            refused.append({"flip": [x, y], "reason": str(reason)})
    game.step()
    return {"refused": refused} if refused else {}


def _flips_in(line: bytes) -> list[list[int]]:
    if len(line) > MAX_LINE_BYTES:
        raise PhysimError(f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
    message = json_object(line.decode(errors="replace"), "a line", _EXAMPLE)
    flips = message.pop("flips", None)
    for key in message:
        raise PhysimError(f"unknown key {quoted(key)}: a line is like {_EXAMPLE}")
    if not isinstance(flips, list | None):
        raise PhysimError(f"flips must be a list, as in {_EXAMPLE}, not {quoted(flips)}")
    for flip in flips or []:
        if not isinstance(flip, list) or [type(part) for part in flip] != [int, int]:
            raise PhysimError(f"a flip must be [x, y] in whole numbers, not {quoted(flip)}")
    return flips or []


def play_by_hand(game: CAGas, source: BinaryIO, out: TextIO) -> None:
    """Show the board and obey typed commands, until the episode or the input ends."""
    settings, lines = game.settings, bounded_lines(source, MAX_LINE_BYTES)
    print(f"CA Gas: reward = {settings.reward_formula}\n{_HELP}\n\n{_board(game)}", file=out)
    while not game.done:
        print(f"flips (up to {game.flips_left})> ", end="", file=out, flush=True)
        words = next(lines, b"quit").decode("utf-8-sig", errors="replace").lower().split()
        if words in (["quit"], ["q"], ["exit"]):
            break
        try:
            print(_obey(game, words), file=out)
        except PhysimError as error:
            print(f"Refused: {error}", file=out)
    universe = game.universe
    print(
        f"\n{'Finished' if game.done else 'Stopped'} at generation {universe.generation:,}: "
        f"{universe.changes:,} changes in an area of {universe.area:,}. Reward: {game.reward:.6g}",
        file=out,
    )


def _obey(game: CAGas, words: list[str]) -> str:
    match words:
        case ["help" | "?"]:
            return _HELP
        case ["view"]:
            return game.observation()
        case ["hint"]:
            flips = "  ".join(f"{x} {y}" for x, y in plan(game))
            return f"The planner would flip: {flips or 'nothing'}"
        case ["wait"]:
            game.wait()
        case ["wait", count]:
            game.wait(_number(count.replace(",", "")))
        case _:
            numbers = [_number(word) for word in re.findall(r"[^\s,;()\[\]]+", " ".join(words))]
            if len(numbers) % 2:
                raise PhysimError("each flip needs both an x and a y")
            game.step(list(zip(numbers[::2], numbers[1::2], strict=True)))
    return f"\n{_board(game)}"


def _number(word: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,18}", word):
        advice = (
            suggestion(word, ("wait", "hint", "view", "quit")) or " Type help for the commands."
        )
        raise PhysimError(f"{quoted(word)} is not a whole number.{advice}")
    return int(word)


def _board(game: CAGas) -> str:
    """The figures, and the part of the viewport around the live cells, with rulers."""
    figures = game.observation().partition("\n\n")[0]
    alive, side = game.viewport(), game.settings.grid_size
    rows, columns = (
        range(max(0, min(seen) - _MARGIN), min(side, max(seen) + _MARGIN + 1))
        for seen in (axis.tolist() or [side // 2] for axis in alive.nonzero())
    )
    width = len(str(side - 1))
    labels = [str(x).rjust(width) for x in columns]
    ruler = [" " * (width + 1) + " ".join(digits) for digits in zip(*labels, strict=True)]
    picture = [
        f"{y:>{width}} " + " ".join(ALIVE if alive[y, x] else DEAD for x in columns) for y in rows
    ]
    return "\n".join([f"{figures} | Reward: {game.reward:.6g}", "", *ruler, *picture])
