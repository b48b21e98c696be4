"""Answering a repeated request from memory, so that a retry is never charged twice."""

import hashlib
import json
from typing import Any, NamedTuple

from physim.errors import quoted
from physim.interface import lenient
from physim.interface.lenient import Refusal
from physim.interface.tools import Message

MAX_ID_CHARACTERS = 200


class Ticket(NamedTuple):
    """A request's id, and a digest of the rest of its message."""

    id: str
    digest: str


def take_ticket(message: Message) -> Ticket | None:
    """Removes the `request_id` from a message, if it has one."""
    id = message.pop("request_id", None)
    if lenient.is_empty(id):
        return None
    if type(id) is int and abs(id) < 10**30:
        id = str(id)
    if not (isinstance(id, str) and 0 < len(id) <= MAX_ID_CHARACTERS):
        raise Refusal(
            f"request_id: must be a whole number or text of 1 to {MAX_ID_CHARACTERS} characters, "
            f"not {lenient.described(id)}"
        )
    text = json.dumps(json.loads(lenient.as_json(message)), sort_keys=True)
    return Ticket(id, hashlib.sha256(text.encode()).hexdigest()[:16])


class Retries:
    """The reply to every accepted request that had an id."""

    def __init__(self) -> None:
        self._replies: dict[str, tuple[str, Message]] = {}

    def remember(self, ticket: Ticket | None, reply: Message) -> None:
        if ticket:
            self._replies[ticket.id] = ticket.digest, reply

    def recall(self, ticket: Ticket | None) -> dict[str, Any] | None:
        if ticket is None or ticket.id not in self._replies:
            return None
        digest, reply = self._replies[ticket.id]
        if digest != ticket.digest:
            raise Refusal(
                f"request_id: {quoted(ticket.id)} was used for another message. Use a new one."
            )
        return reply
