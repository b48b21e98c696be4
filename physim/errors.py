"""The one kind of error that users are meant to see."""

import difflib
from collections.abc import Iterable


class PhysimError(ValueError):
    """Bad input, explained in one line. Commands print it without a traceback."""


class ExplodedError(PhysimError):
    """A world's fields overflowed."""


class StepError(ExplodedError):
    """A world's steps have stopped following its equations."""


def quoted(value: object, limit: int = 60) -> str:
    """A user's value, made short and inert enough to stand in a one-line message."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """' Did you mean X?' for the known name nearest to a misspelt one, or nothing."""
    spellings = {option.lower(): option for option in known}
    nearest = difflib.get_close_matches(name[:100].lower(), spellings, n=1, cutoff=0.5)
    return f" Did you mean {spellings[nearest[0]]}?" if nearest else ""
