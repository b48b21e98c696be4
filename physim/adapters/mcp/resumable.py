"""An episode that outlives its connections, and its server's process."""

import json
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

from physim.adapters.mcp.served import ServedEpisode
from physim.errors import PhysimError
from physim.evaluator import Episode
from physim.host.files import cache_folder, data_folder, replacing
from physim.host.salt import only_salt, salt_fingerprint
from physim.interface.tools import Message
from physim.presets import Level, Preset

T = TypeVar("T")
_SWEEP_SECONDS = 0.5
_TRANSCRIPT_NAME = re.compile(r".+-seed\d+-(practice|(?P<fingerprint>[0-9a-f]{16}))\.jsonl")


class ResumableEpisode(ServedEpisode):
    """The one episode of a world, seed and salt. Its transcript is resumed, never begun again.

    It is opened by a call, so it can be closed at any time between calls.
    """

    def __init__(
        self,
        preset: Preset | Level,
        seed: int,
        salt: str,
        folder: Path | None,
        tools_off: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.world, self.seed = preset.id, seed
        drawn = salt_fingerprint(salt) or "practice"
        name = f"{preset.id}-v{preset.version}-seed{seed}-{drawn}.jsonl"
        self.transcript = folder / name if folder else _with_the_users_data(name)
        self._was_opened = False
        self.idle_since: float | None = None
        """When it was last used, by the monotonic clock. None while it is closed."""
        self._preset, self._salt, self._tools_off = preset, salt, tools_off
        self._episode: Episode | None = None

    @cached_property
    def is_resumed(self) -> bool:
        """Whether an earlier server took calls in it, perhaps from another agent."""
        return _has_calls(self.transcript)

    def open(self) -> Episode:
        with self._in_use:
            if self._episode is None:
                self._episode = self._begin()
                self.idle_since = time.monotonic()
                if self._episode.transcript.entries and not self._was_opened:
                    self._notice = {"resumed": _resumed_in_words(self._episode)}
                self._was_opened = True
            return self._episode

    def close(self, wait: bool = True) -> None:
        """Frees its processes, memory and lock. Without `wait`, not if a call is under way."""
        if self._in_use.acquire(blocking=wait):
            try:
                episode, self._episode, self.idle_since = self._episode, None, None
                if episode is not None:
                    episode.close()
            finally:
                self._in_use.release()

    def _begin(self) -> Episode:
        world = self._preset, self.seed, self._salt
        return Episode(*world, transcript=self.transcript, resume=True, tools_off=self._tools_off)

    def _export(self) -> Message:
        return self._using(Episode.export_data)

    def _handle(self, message: Message) -> Message:
        reply = self._using(lambda episode: episode.handle(message))
        if "score" in reply:
            print(f"Seed {self.seed}: {json.dumps(reply['score'])}", file=sys.stderr, flush=True)
        return reply

    def _finished(self, episode: Episode) -> None:
        """Called before each reply in a finished episode."""

    def _using(self, use: Callable[[Episode], T]) -> T:
        with self._in_use:
            episode, is_over = self.open(), True  # After a fault, the transcript is what counts.
            try:
                result = use(episode)
                if episode.phase == "finished":
                    self._finished(episode)
                is_over, self.idle_since = episode.phase == "finished", time.monotonic()
                return result
            finally:
                if is_over:
                    self.close()


def salt_served(folder: Path) -> str:
    """The salt of the episodes that were served from this folder, or "" if it has none."""
    names = (_TRANSCRIPT_NAME.fullmatch(path.name) for path in folder.glob("*.jsonl"))
    return only_salt({name["fingerprint"] for name in names if name}, folder)


def _with_the_users_data(name: str) -> Path:
    """Releases before 0.3 kept it in the cache, from which it is moved."""
    path = data_folder("served") / name
    try:
        earlier = cache_folder("served") / name
    except PhysimError:  # A cache that cannot be opened holds nothing.
        return path
    if earlier.is_file() and not path.exists():
        with replacing(path) as scratch:
            shutil.copyfile(earlier, scratch)
        with suppress(OSError):
            earlier.unlink()
    return path


def _has_calls(transcript: Path) -> bool:
    """Without taking its lock. A file that cannot be read is refused when it is opened."""
    with suppress(OSError), transcript.open("rb") as file:
        return len(list(islice(file, 2))) == 2
    return False


def _resumed_in_words(episode: Episode) -> str:
    return (
        f"This episode was begun earlier, and was resumed in the phase '{episode.phase}' with "
        f"{episode.ticks_used:,} of its {episode.budget:,} ticks spent. If those calls were not "
        "yours, tell your user: its score will not be yours alone."
    )


def close_idle(episodes: Iterable[ResumableEpisode], idle_seconds: float, max_open: int) -> None:
    """Those unused for so long, and those beyond the `max_open` that were used last."""
    used = {each: since for each in episodes if (since := each.idle_since) is not None}
    for rank, episode in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
        if rank >= max_open or time.monotonic() - used[episode] > idle_seconds:
            episode.close(wait=False)


@contextmanager
def closing_idle(
    episodes: Sequence[ResumableEpisode], idle_seconds: float, max_open: int
) -> Iterator[None]:
    """Keeps calling `close_idle`, on a thread of its own."""
    done = threading.Event()

    def sweep() -> None:
        while not done.wait(_SWEEP_SECONDS):
            close_idle(episodes, idle_seconds, max_open)

    threading.Thread(target=sweep, name="physim idle episodes", daemon=True).start()
    try:
        yield
    finally:
        done.set()
