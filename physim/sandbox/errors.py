"""The two ways in which running an agent's code can fail."""

from physim.errors import PhysimError

KINDS = ("syntax", "exception", "result", "time", "memory", "output", "crash")
MAX_REASON_CHARACTERS = 400


class SandboxUnavailable(PhysimError):
    """The machine's fault: no code ran."""


class CodeError(PhysimError):
    """The code's fault, in one line that the agent may read. `kind` is one of KINDS."""

    def __init__(
        self,
        kind: str,
        reason: str,
        line: int | None = None,
        tick: int | None = None,
        output: str = "",
    ) -> None:
        super().__init__(kind, reason, line, tick, output)
        self.kind = kind
        self.reason = _one_line(reason)
        self.line = line
        self.tick = tick
        self.output = output

    def __str__(self) -> str:
        places = {"line": self.line, "tick": self.tick}
        place = ", ".join(f"{name} {value}" for name, value in places.items() if value is not None)
        return f"{place}: {self.reason}" if place else self.reason


def _one_line(text: str) -> str:
    if len(text) > MAX_REASON_CHARACTERS:
        text = text[: MAX_REASON_CHARACTERS - 3] + "..."
    return "".join(character if character.isprintable() else " " for character in text)
