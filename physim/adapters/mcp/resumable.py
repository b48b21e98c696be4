"""An episode that outlives its connections, and its server's process."""

import json
import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import anyio

from physim.evaluator import Episode
from physim.evaluator.salt import salt_fingerprint
from physim.interface.lenient import is_empty
from physim.interface.tools import Message
from physim.presets import Level, Preset

T = TypeVar("T")
_SWEEP_SECONDS = 0.5


class ResumableEpisode:
    """The one episode of a world, seed and salt. Its transcript is resumed, never begun again.

    It is opened by a call, so it can be closed at any time between calls.
    """

    def __init__(
        self,
        preset: Preset | Level,
        seed: int,
        salt: str,
        folder: Path,
        tools_off: Sequence[str] = (),
    ) -> None:
        self.seed = seed
        drawn = salt_fingerprint(salt) or "practice"
        self.transcript = folder / f"{preset.id}-v{preset.version}-seed{seed}-{drawn}.jsonl"
        self.idle_since: float | None = None
        """When it was last used, by the monotonic clock. None while it is closed."""
        self._preset, self._salt, self._tools_off = preset, salt, tools_off
        self._episode: Episode | None = None
        self._in_use = threading.RLock()
        self._in_order = anyio.Lock()
        self._abandoned: dict[str, str] = {}

    def open(self) -> Episode:
        with self._in_use:
            if self._episode is None:
                self._episode = Episode(
                    self._preset,
                    self.seed,
                    self._salt,
                    transcript=self.transcript,
                    resume=True,
                    tools_off=self._tools_off,
                )
                self.idle_since = time.monotonic()
            return self._episode

    async def data(self) -> str:
        """All that the agent has paid for, as JSON."""

        def export(episode: Episode) -> str:
            return json.dumps(episode.export_data(), separators=(",", ":"))

        return await anyio.to_thread.run_sync(self._using, export)

    async def call(self, message: Message) -> Message:
        """If a client gives up on a call and sends it again, it gets the reply that it missed."""
        key = json.dumps(message, sort_keys=True)
        request_id: Any = message.get("request_id")
        if is_empty(request_id):  # As the episode sees it, where 0 is an id like any other.
            request_id = self._abandoned.get(key) or secrets.token_hex(8)
        if message["op"] != "status":
            self._abandoned.clear()
        try:
            async with self._in_order:
                return await anyio.to_thread.run_sync(
                    self._handle, message | {"request_id": request_id}, abandon_on_cancel=True
                )
        except anyio.get_cancelled_exc_class():
            self._abandoned[key] = request_id
            raise

    def close(self, wait: bool = True) -> None:
        """Frees its processes, memory and lock. Without `wait`, not if a call is under way."""
        if self._in_use.acquire(blocking=wait):
            try:
                episode, self._episode, self.idle_since = self._episode, None, None
                if episode is not None:
                    episode.close()
            finally:
                self._in_use.release()

    def _handle(self, message: Message) -> Message:
        reply = self._using(lambda episode: episode.handle(message))
        if "score" in reply:
            print(f"Seed {self.seed}: {json.dumps(reply['score'])}", file=sys.stderr, flush=True)
        return reply

    def _using(self, use: Callable[[Episode], T]) -> T:
        with self._in_use:
            episode, is_over = self.open(), True  # After a fault, the transcript is what counts.
            try:
                result = use(episode)
                is_over, self.idle_since = episode.phase == "finished", time.monotonic()
                return result
            finally:
                if is_over:
                    self.close()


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
