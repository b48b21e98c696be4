"""Replies as text for language models, short enough that no harness cuts them."""

import json
from typing import Any

from physim.interface.limits import MAX_REPLY_BYTES
from physim.interface.tools import Message

_SERIES_DECIMALS = 3
_TEXT_BYTES_BESIDE_A_SERIES = 3_000


def for_model(reply: Message) -> str:
    """The reply as JSON text, with contracts grouped by program, and what is long cut to fit."""
    if "contracts" in reply:
        reply = reply | {"contracts": grouped(reply["contracts"])}
    if reply.get("series"):
        return _thinned(_within(reply, _TEXT_BYTES_BESIDE_A_SERIES))
    room = MAX_REPLY_BYTES
    while len(text := _text(_within(reply, room))) >= MAX_REPLY_BYTES and room > 50:
        room = room * 3 // 4
    return text


def _within(reply: Message, room: int) -> Message:
    """A copy in which no text or table of errors takes more than about `room` bytes."""
    reply = dict(reply)
    for key in reply.keys() & {"printed", "warning"}:
        reply[key] = _shortened(reply[key], room)
    if "error" in reply:
        reply["error"] = reply["error"] | {"message": _shortened(reply["error"]["message"], room)}
    if "calls" in reply:
        reply["calls"] = [_within(call, room // len(reply["calls"])) for call in reply["calls"]]
    if len(_text(rows := reply.get("rmse_by_experiment", {}))) > room:
        worst = sorted(rows, key=lambda number: -sum(rows[number]))
        kept = sorted(worst[: len(rows) * room // len(_text(rows))], key=int)
        reply["rmse_by_experiment"] = {number: rows[number] for number in kept}
        reply["thinned"] = "Only the experiments with the largest errors are listed."
        if not kept:
            del reply["rmse"], reply["noise"]
    return reply


def grouped(contracts: list[Message]) -> Message:
    """Each program once, each question once, and the id of every pairing of the two."""
    questions: list[Message] = []
    for contract in contracts:
        question = {key: value for key, value in contract.items() if key not in ("id", "program")}
        if question in questions:
            break
        questions.append(question)
    groups = [
        contracts[at : at + len(questions)] for at in range(0, len(contracts), len(questions))
    ]
    programs = [
        {"ids": [contract["id"] for contract in group], "program": group[0]["program"]}
        for group in groups
    ]
    return {
        "note": "Every program is asked the same questions. Its ids follow their order.",
        "questions": questions,
        "programs": programs,
    }


def _thinned(reply: Message) -> str:
    series, stride = reply["series"], reply["stride"]
    length = max(map(len, series.values()))
    # No reading takes under two bytes, so no smaller step can fit.
    step = max(1, 2 * length * len(series) // MAX_REPLY_BYTES)
    while True:
        reply["stride"] = stride * step
        reply["series"] = {
            gauge: [round(value, _SERIES_DECIMALS) for value in values[::step]]
            for gauge, values in series.items()
        }
        if step > 1:
            reply["thinned"] = "The stride was raised to fit. Fewer channels or ticks show more."
        text = _text(reply)
        if len(text) < MAX_REPLY_BYTES or step >= length:
            return text
        step += 1 + step // 8


def _shortened(text: str, room: int) -> str:
    if len(json.dumps(text)) <= room:
        return text
    keep = room // 2 + 1
    while keep > 1 and len(json.dumps(text[:keep] + text[-keep:])) > room:
        keep = keep * 3 // 4
    return f"{text[:keep]}\n[...]\n{text[-keep:]}"


def _text(reply: Message) -> str:
    return json.dumps(_plain(reply), separators=(",", ":"))


def _plain(value: Any) -> Any:
    """Whole numbers without their '.0': most dials in a program are at rest."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
