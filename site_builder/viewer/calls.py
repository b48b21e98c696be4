"""An agent's calls in order, in words, with their code and what it printed."""

import json
from collections.abc import Sequence
from typing import Any

from physim.environments.worlds.story import in_words
from physim.evaluator.transcript import Entry
from physim.interface.tools import Message

MAX_CALLS = 4000
MAX_LISTING = 20_000
MAX_TEXT = 2_000_000
_SHORTEST_LISTING = 200
_LONGEST_TITLE = 110
_EXPERIMENTS = ("run", "run_policy")
_TITLES = {
    "reset": "A fresh start",
    "ready": "Ended the experiments, and got the contracts",
    "analyse": "Analysed its data",
    "test_theory": "Tested a theory on its own experiments",
    "submit_theory": "Submitted a theory",
    "finish": "Finished",
}


def describe_calls(entries: Sequence[Entry], longest: int = MAX_LISTING) -> dict[str, Any]:
    """Each experiment has its stretch of the player's clock. Long texts are cut, and say so."""
    calls, experiments, tick, room = [], 0, 0, MAX_TEXT
    for entry in entries[:MAX_CALLS]:
        request, reply = entry.request or {}, entry.reply
        op, error = request.get("op", "refused"), reply.get("error")
        is_experiment = _ticks(entry) > 0  # A policy that failed at once was given no number.
        title, listings = _title(entry), _listings(request, reply)
        if len(title) > _LONGEST_TITLE:
            listings["More"], title = title, title[:_LONGEST_TITLE] + "…"
        for name, text in listings.items():
            listings[name] = _cut(str(text), max(_SHORTEST_LISTING, min(longest, room)))
            room -= len(listings[name])
        calls.append(
            {
                "op": op,
                "experiment": experiments if is_experiment else None,
                "title": title,
                "observed": _observed(request.get("observe") or {}) if is_experiment else "",
                "start": tick,
                "end": (tick := tick + _ticks(entry)),
                "error": _cut(str(error.get("message")), 400) if isinstance(error, dict) else "",
                "listings": listings,
            }
        )
        experiments += is_experiment
    return {
        "listed": calls,
        "left_out": len(entries) - len(calls),
        "ticks": sum(map(_ticks, entries)),
    }


def _ticks(entry: Entry) -> int:
    is_experiment = (entry.request or {}).get("op") in _EXPERIMENTS
    return int(entry.reply.get("ticks_run", 0)) if is_experiment else 0


def _title(entry: Entry) -> str:
    request = entry.request
    if request is None:
        return f"Refused: {entry.refused}"
    match request["op"]:
        case "run":
            return in_words(request["program"])
        case "run_policy":
            return "A policy"
        case "readings":
            return f"Read experiment {request.get('experiment')} again"
        case "answer":
            source = ", from its theory" if request.get("from_theory") else ""
            return f"Answered {len(entry.reply.get('accepted', ()))} of the predictions{source}"
        case "answer_prep":
            return f"Submitted a policy for preparation {request['id']}"
    return _TITLES.get(request["op"], str(request["op"]))


def _observed(observe: Message) -> str:
    """The traces show every reading, but the agent may have asked for few of them."""
    channels, stride = observe.get("channels", ()), observe.get("stride", 1)
    gauges = f"{len(channels)} gauges"
    if 0 < len(channels) <= 6:
        gauges = f"gauge{'s' * (len(channels) > 1)} {', '.join(map(str, channels))}"
    if observe.get("series"):
        return f"{gauges}, " + ("every tick" if stride == 1 else f"every {stride} ticks")
    return f"{gauges}, last {observe.get('window')} ticks only"


def _listings(request: Message, reply: Message) -> dict[str, Any]:
    texts = {"Code": request.get("code"), "Printed": reply.get("printed")}
    texts |= {key.capitalize(): reply.get(key) for key in ("note", "warning")}
    if request.get("op") == "test_theory":
        texts["Reply"] = json.dumps({k: v for k, v in reply.items() if k != "printed"})
    return {title: text for title, text in texts.items() if text}


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"
