"""What a user asks of one build."""

import re
from dataclasses import dataclass
from pathlib import Path

from physim.errors import PhysimError, quoted

MAX_TITLE = 200


@dataclass(frozen=True)
class Request:
    """The options of `physim site build`. `only` lists world ids, preset files or page modules."""

    only: tuple[str, ...] = ()
    url: str = ""
    results: tuple[Path, ...] = ()
    title: str | None = None

    def __post_init__(self) -> None:
        if self.url and not re.fullmatch(r"https?://[\w.:-]+(/[\w.~%/-]*)?", self.url):
            example = "https://example.org/physim/"
            raise PhysimError(f"--url: must be like {example}, not {quoted(self.url)}")
        if self.title is None:
            return
        if not re.fullmatch(rf"(?=.*\S)[^\x00-\x1f\ud800-\udfff]{{1,{MAX_TITLE}}}", self.title):
            raise PhysimError(f"--title: must be one line of 1 to {MAX_TITLE} characters")
        if not (self.only or self.results):
            raise PhysimError(
                "--title: needs something to show. Add --only WORLD or --results DIR."
            )

    @property
    def reads_own_files(self) -> bool:
        """No digest of physim's sources shows when these change. A preset may name any family."""
        return bool(self.results) or any(Path(name).is_file() for name in self.only)
