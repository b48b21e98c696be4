"""An episode: the tools, over one world, under one budget."""

import shlex
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from physim.errors import PhysimError
from physim.evaluator.handlers import Handlers
from physim.evaluator.lab.session import PolicyDiverged
from physim.evaluator.retries import Retries, take_ticket
from physim.evaluator.scores.report import Report
from physim.evaluator.transcript import Entry, Header, Transcript, salt_for
from physim.evaluator.truth import TruthCache
from physim.host.release import __version__
from physim.host.salt import keep_salt, salt_fingerprint
from physim.interface import lenient, tools
from physim.interface.client import Client
from physim.interface.lenient import Refusal
from physim.interface.observe import DECIMALS
from physim.interface.tools import EpisodePhase, Message
from physim.presets import Level, Preset, draw_preset, draw_world, load_preset
from physim.presets.digests import draw_digest
from physim.sandbox import Sandbox, SandboxUnavailable
from physim.scoring import SCORING_VERSION

MAX_BUDGET_SCALE = 100
MAX_CALLS_FROM_CODE = 16
_CALLABLE_FROM_CODE = ("answer", "answer_prep", "submit_theory", "test_theory")


class EpisodeClosed(PhysimError):
    """The episode takes no more calls: it was closed, or its transcript could not be written."""


class Episode(AbstractContextManager["Episode"]):
    """One agent's visit to one world. Everything that the agent may know comes out of `handle`.

    The contracts and their truth are prepared in the background from the first moment. Close
    the episode, or use it in a `with` block, to stop that work and end its sandbox.

    The salt is PHYSIM_SALT unless one is given, and "" asks for the public practice world. With
    neither, a resumed episode carries on under the salt that it began with.
    """

    def __init__(
        self,
        preset: Preset | Level | str | Path,
        seed: int = 0,
        salt: str | None = None,
        *,
        transcript: str | Path | None = None,
        resume: bool = False,
        threads: int | None = None,
        sandbox: Sandbox | None = None,
        tools_off: Iterable[str] | str = (),
        budget_scale: float = 1.0,
        is_guarded: bool = True,
    ) -> None:
        path = None if transcript is None else Path(transcript)
        salt = salt_for(path if resume else None, salt)
        kind = preset if isinstance(preset, Preset | Level) else load_preset(preset)
        self.preset = draw_preset(kind, seed, salt)
        world = draw_world(self.preset, seed, salt)
        self.world = world if is_guarded else world.unguarded()
        self.draw_digest = draw_digest(kind, self.preset, self.world)
        self.truth_cache = TruthCache(self.world, self.preset, threads)
        self._sandbox, self._owns_sandbox = sandbox or Sandbox(), sandbox is None
        if not 0 < budget_scale <= MAX_BUDGET_SCALE:
            raise PhysimError(f"budget_scale: must be above 0, and at most {MAX_BUDGET_SCALE}")
        self.budget = max(1, round(self.preset.budget * budget_scale))
        name = preset.id if isinstance(preset, Preset | Level) else shlex.quote(str(preset))
        self.reveal_command = f"physim reveal {name} --seed {seed}"
        self._retries = Retries()
        self._turn = threading.Lock()
        self._closed_because: str | None = None
        if path:
            keep_salt(salt)
        self.transcript = Transcript(self._header(salt, tools_off, budget_scale), path, resume)
        self.tools_off = self.transcript.header.tools_off
        """A resumed episode also goes without the tools that it went without before."""
        self._handlers = Handlers(
            self.truth_cache,
            self._sandbox,
            self.budget,
            self.tools_off,
            self._call_from_code,
        )
        try:
            self.truth_cache.prepare_in_background()
            self.restore(self.transcript.entries, f"{path}")
        except BaseException:
            self.close()
            raise

    @property
    def phase(self) -> EpisodePhase:
        return self._handlers.phase

    @property
    def report(self) -> Report | None:
        """The full result, once `finish` has been called."""
        return self._handlers.report

    @property
    def ticks_used(self) -> int:
        return self.budget - self._handlers.session.budget_left

    def handle(self, message: Any) -> Message:
        """The reply to a message. Bad input is refused in the reply, and never raises."""
        with self._turn:
            if self._closed_because:
                raise EpisodeClosed(self._closed_because)
            reply = self._reply(message)
            if self.phase == "finished":
                self._end_processes()
            return reply

    def export_data(self) -> Message:
        """As plain data, every experiment at full resolution and, after `ready`, the contracts."""
        with self._turn:
            data = self._handlers.data()
        lists = {name: list(map(_plain, items)) for name, items in data.items()}
        return {"format": "physim-data", "version": 1, **lists}

    def conclude(self) -> Report:
        """End the episode in whatever phase it is, and grade it as it stands."""
        lab = Client(self.handle)
        if self.phase == "exploring":
            lab.ready(confirm=True)
        if self.phase == "answering":
            lab.finish()
        if self.report is None:  # It was resumed after its end.
            self._handlers.finish()
            self._end_processes()
        assert self.report is not None
        return self.report

    def close(self) -> None:
        with self._turn:
            self._closed_because = "The episode is closed."
            self.truth_cache.stop_background()
            self.transcript.close()
            self._end_processes()

    def __exit__(self, *_: object) -> None:
        self.close()

    def restore(self, entries: list[Entry], source: str) -> None:
        """Come to where recorded entries left off, checking that the world still does the same."""
        for number, entry in enumerate(entries, 1):
            try:
                if entry.request is not None:
                    self._retries.remember(entry.ticket, self._redo(dict(entry.request), entry))
                elif entry.charged:
                    self._handlers.session.forfeit(entry.charged)
                    self._retries.remember(entry.ticket, entry.reply)
            except PhysimError as error:
                raise PhysimError(f"{source}: entry {number}: {error}") from None

    def _reply(self, message: Any) -> Message:
        try:
            return self._accept(lenient.mapping(message, "message"))
        except SandboxUnavailable as obstacle:
            reply = tools.refusal_reply(Refusal(str(obstacle), "no_sandbox"))
        except Refusal as refusal:
            reply = tools.refusal_reply(refusal)
        self._record(Entry(refused=lenient.preview(message), reply=reply))
        return reply

    def _accept(self, message: Message) -> Message:
        ticket = take_ticket(message)
        if (earlier := self._retries.recall(ticket)) is not None:
            return earlier
        name, arguments = tools.parse_call(message, self.phase, self.tools_off)
        try:
            entry: Entry = getattr(self._handlers, name)(**arguments)
        except PolicyDiverged as undone:
            reply, begun = tools.refusal_reply(undone), lenient.preview(message)
            self._record(Entry(refused=begun, reply=reply, ticket=ticket, charged=undone.ticks))
            self._retries.remember(ticket, reply)
            return reply
        if name == "finish" and self.transcript.header.practice:
            entry.reply["reveal"] = f"A practice world. To see its laws: {self.reveal_command}"
        if entry.request is not None:
            request = {"op": name, **entry.request}
            self._record(entry.model_copy(update={"request": request, "ticket": ticket}))
            self._retries.remember(ticket, entry.reply)
        return entry.reply

    def _call_from_code(self, calls: list[Message]) -> list[Message]:
        """Each has its own entry in the transcript, so that resuming need not run the code."""
        if len(calls) > MAX_CALLS_FROM_CODE or any(
            call.get("op") not in _CALLABLE_FROM_CODE for call in calls
        ):
            limit = f"at most {MAX_CALLS_FROM_CODE} calls of {', '.join(_CALLABLE_FROM_CODE)}"
            refusal = Refusal(f"code: may make {limit}. None was made.", "over_limit")
            return [tools.refusal_reply(refusal)]
        return [{"op": call["op"], **self._reply(call)} for call in calls]

    def _record(self, entry: Entry) -> None:
        try:
            self.transcript.append(entry)
        except PhysimError as error:
            # The world has moved on but the record has not, so no later call could be replayed.
            self._closed_because = f"{error}. Make room, and resume the episode from this file."
            raise EpisodeClosed(self._closed_because) from None

    def _redo(self, request: Message, recorded: Entry) -> Message:
        name, arguments = tools.parse_call(request, self.phase, self.tools_off)
        reply = recorded.reply | self._handlers.redo(name, arguments, recorded)
        for key in ("budget_left", "tail_mean", "contracts", "preparation_contracts"):
            if reply.get(key) != recorded.reply.get(key):
                raise PhysimError(
                    f"{key} differs from the record. The file was edited, or was written by "
                    "another version of physim or on another kind of processor."
                )
        return reply

    def _end_processes(self) -> None:
        self._handlers.analysis.close()
        if self._owns_sandbox:
            self._sandbox.close()

    def _header(self, salt: str, tools_off: Iterable[str] | str, budget_scale: float) -> Header:
        return Header(
            package_version=__version__,
            scoring_version=SCORING_VERSION,
            world=self.preset.id,
            world_version=self.preset.version,
            seed=self.world.seed,
            practice=not salt,
            salt_fingerprint=salt_fingerprint(salt),
            confined=self._sandbox.confined,
            budget=self.budget,
            budget_scale=budget_scale,
            tools_off=list(tools.check_tools_off(tools_off)),
        )


def _plain(item: Message) -> Message:
    return {
        key: value.astype(float).round(DECIMALS).tolist()
        if isinstance(value, np.ndarray)
        else value
        for key, value in item.items()
    }
