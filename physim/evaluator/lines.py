"""An episode over a pair of byte streams: one JSON message in a line, one reply in a line."""

import json
from typing import Any, BinaryIO

from physim.evaluator.episode import Episode
from physim.interface.lenient import Refusal, parse_json
from physim.interface.limits import MAX_LINE_BYTES, bounded_lines
from physim.interface.tools import Message, refusal_reply


def serve_lines(episode: Episode, source: BinaryIO, sink: BinaryIO) -> None:
    """Answer every line that is not blank, until the input ends."""
    for line in bounded_lines(source, MAX_LINE_BYTES):
        if len(line) > MAX_LINE_BYTES or line.strip():
            sink.write(json.dumps(_reply(episode, line), allow_nan=False).encode() + b"\n")
            sink.flush()


def parse_line(line: bytes) -> Any:
    if len(line) > MAX_LINE_BYTES:
        raise Refusal(f"message: is over the limit of {MAX_LINE_BYTES:,} bytes", "over_limit")
    try:
        return parse_json(line.decode("utf-8-sig").strip(), "message", loosely=True)
    except UnicodeDecodeError as error:
        raise Refusal(f"message: is not UTF-8 text, at byte {error.start}") from None


def _reply(episode: Episode, line: bytes) -> Message:
    try:
        message = parse_line(line)
    except Refusal as refusal:
        return refusal_reply(refusal)
    return episode.handle(message)
