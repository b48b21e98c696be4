"""Replies as text for language models, short enough that no harness cuts them."""

import json
from typing import Any

from physim.interface.grouping import group_by
from physim.interface.limits import MAX_REPLY_BYTES
from physim.interface.tools import Message

_SERIES_DECIMALS = 3
_TEXT_BYTES_BESIDE_A_SERIES = 3_000
# The rest of a reply to `status`, besides the contracts and their open ids.
_STATUS_BYTES = 800
_COLUMNS = ("id", "channel", "stat", "window", "threshold")
_ROWS_NOTE = f"Each program has questions of its own, as rows of [{', '.join(_COLUMNS)} if any]."
_PAGE_NOTE = " This is page {} of {} of the contracts. Call status with page to get each other one."


def for_model(reply: Message) -> str:
    """The reply as one line of JSON, and below it any printed text of several lines.

    Contracts are grouped by program, and what is long is cut to fit.
    """
    if "contracts" in reply:
        reply = reply | {"contracts": contract_pages(reply)[reply.get("page", 1) - 1]}
    if reply.get("series"):
        return _thinned(_within(reply, _TEXT_BYTES_BESIDE_A_SERIES))
    room = MAX_REPLY_BYTES
    while not _fits(text := _shown(_within(reply, room))) and room > 50:
        room = room * 3 // 4
    return text


def contract_pages(listing: Message) -> list[Message]:
    """The contracts of a reply as a model is shown them, in as few pages as will fit."""
    contracts = listing["contracts"]
    ids = [contract["id"] for contract in contracts]
    beside = len(_text(ids)) + len(_text(listing.get("preparation_contracts", [])))
    room = MAX_REPLY_BYTES - _STATUS_BYTES - beside
    if (table := _with_shared_questions(contracts)) and len(_text(table)) <= room:
        return [table]
    pages: list[list[Message]] = [[]]
    room -= len(_text(_page([], 99, 99)))
    for group in group_by(contracts, lambda contract: _text(contract["program"])).values():
        rows = [[contract[key] for key in _COLUMNS if key in contract] for contract in group]
        entry = {"program": group[0]["program"], "questions": rows}
        if pages[-1] and len(_text([*pages[-1], entry])) > room:
            pages.append([])
        pages[-1].append(entry)
    return [_page(programs, number, len(pages)) for number, programs in enumerate(pages, 1)]


def page_count(text: str) -> int:
    """Of the contracts, from a reply as `for_model` gave it."""
    return int(json.loads(text).get("contracts", {}).get("pages", 1))


def _page(programs: list[Message], number: int, count: int) -> Message:
    if count == 1:
        return {"note": _ROWS_NOTE, "programs": programs}
    note = _ROWS_NOTE + _PAGE_NOTE.format(number, count)
    return {"note": note, "page": number, "pages": count, "programs": programs}


def _within(reply: Message, room: int) -> Message:
    """A copy in which no text or table of errors takes more than about `room` bytes."""
    reply = dict(reply)
    for key in reply.keys() & {"printed", "warning"}:
        reply[key] = _shortened(reply[key], room)
    if "error" in reply:
        reply["error"] = reply["error"] | {"message": _shortened(reply["error"]["message"], room)}
    if "calls" in reply:
        reply["calls"] = [_within(call, room // len(reply["calls"])) for call in reply["calls"]]
    while len(_text(samples := reply.get("sample_contracts", []))) > room:
        reply["sample_contracts"] = samples[:-1]
    if len(_text(rows := reply.get("rmse_by_experiment", {}))) > room:
        worst = sorted(rows, key=lambda number: -sum(rows[number]))
        kept = sorted(worst[: len(rows) * room // len(_text(rows))], key=int)
        reply["rmse_by_experiment"] = {number: rows[number] for number in kept}
        reply["thinned"] = "Only the experiments with the largest errors are listed."
        if not kept:
            del reply["rmse"], reply["noise"]
    return reply


def _with_shared_questions(contracts: list[Message]) -> Message | None:
    """Each program once and each question once, if every program is asked the same ones."""
    asked = [{k: v for k, v in each.items() if k not in ("id", "program")} for each in contracts]
    size = next((at for at, question in enumerate(asked) if question in asked[:at]), len(asked))
    groups = [contracts[at : at + size] for at in range(0, len(contracts), size or 1)]
    is_mixed = any(each["program"] != group[0]["program"] for group in groups for each in group)
    if is_mixed or asked != asked[:size] * len(groups):
        return None
    programs = [
        {"ids": [contract["id"] for contract in group], "program": group[0]["program"]}
        for group in groups
    ]
    return {
        "note": "Every program is asked the same questions. Its ids follow their order.",
        "questions": asked[:size],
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
        if _fits(text := _shown(reply)) or step >= length:
            return text
        step += 1 + step // 8


def _shortened(text: str, room: int) -> str:
    if len(json.dumps(text)) <= room:
        return text
    keep = room // 2 + 1
    while keep > 1 and len(json.dumps(text[:keep] + text[-keep:])) > room:
        keep = keep * 3 // 4
    return f"{text[:keep]}\n[...]\n{text[-keep:]}"


def _fits(text: str) -> bool:
    return len(text.encode()) < MAX_REPLY_BYTES


def _shown(reply: Message) -> str:
    """In JSON, a table or a plot would be one line, with its line breaks escaped."""
    below = []

    def without_lines(part: Message, heading: str) -> Message:
        if "\n" not in (printed := part.get("printed", "").rstrip("\n")):
            return part
        below.append(f"{heading}:\n{printed}")
        return {key: value for key, value in part.items() if key != "printed"}

    reply = without_lines(reply, "Printed")
    if "calls" in reply:
        calls = [without_lines(c, f"Printed in calls[{n}]") for n, c in enumerate(reply["calls"])]
        reply = reply | {"calls": calls}
    return "\n\n".join([_text(reply), *below]).encode(errors="replace").decode()


def _text(value: Any) -> str:
    return json.dumps(_plain(value), separators=(",", ":"))


def _plain(value: Any) -> Any:
    """Whole numbers without their '.0': most dials in a program are at rest."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
