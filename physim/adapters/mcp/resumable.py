"""An episode that outlives its connections, and its server's process."""

import json
import secrets
import sys
import threading
from pathlib import Path

import anyio

from physim.evaluator import Episode
from physim.evaluator.salt import salt_fingerprint
from physim.interface.tools import Message
from physim.presets import Preset


class ResumableEpisode:
    """The one episode of a world, seed and salt. Its transcript is resumed, never begun again."""

    def __init__(self, preset: Preset, seed: int, salt: str, folder: Path) -> None:
        self.seed = seed
        drawn = salt_fingerprint(salt) or "practice"
        self.transcript = folder / f"{preset.id}-v{preset.version}-seed{seed}-{drawn}.jsonl"
        self._preset, self._salt = preset, salt
        self._episode: Episode | None = None
        self._opening = threading.Lock()
        self._in_order = anyio.Lock()
        self._abandoned: dict[str, str] = {}

    def open(self) -> Episode:
        with self._opening:
            if self._episode is None:
                self._episode = Episode(
                    self._preset, self.seed, self._salt, transcript=self.transcript, resume=True
                )
            return self._episode

    async def call(self, message: Message) -> Message:
        """If a client gives up on a call and sends it again, it gets the reply that it missed."""
        key = json.dumps(message, sort_keys=True)
        request_id = self._abandoned.get(key) or secrets.token_hex(8)
        if message["op"] != "status":
            self._abandoned.clear()
        try:
            async with self._in_order:
                return await anyio.to_thread.run_sync(
                    self._handle, {"request_id": request_id, **message}, abandon_on_cancel=True
                )
        except anyio.get_cancelled_exc_class():
            self._abandoned[key] = request_id
            raise

    def close(self) -> None:
        with self._opening:
            if self._episode is not None:
                self._episode.close()

    def _handle(self, message: Message) -> Message:
        reply = self.open().handle(message)
        if "score" in reply:
            print(f"Seed {self.seed}: {json.dumps(reply['score'])}", file=sys.stderr, flush=True)
        return reply
