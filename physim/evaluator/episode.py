"""An episode: the tools, over one world, under one budget."""

import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from physim import __version__
from physim.errors import PhysimError
from physim.evaluator import dry_run
from physim.evaluator.grading import Submissions, grade
from physim.evaluator.report import Report
from physim.evaluator.retries import Retries, take_ticket
from physim.evaluator.salt import salt_fingerprint
from physim.evaluator.scoring import SCORING_VERSION
from physim.evaluator.session import ExperimentSession
from physim.evaluator.starts import Readings
from physim.evaluator.transcript import Entry, Header, Transcript, pack_dials, unpack_dials
from physim.evaluator.truth import TruthCache
from physim.interface import lenient, tools
from physim.interface.answers import check_id, parse_answers
from physim.interface.client import Client
from physim.interface.contracts import Contracts
from physim.interface.lenient import Refusal
from physim.interface.limits import public_limits
from physim.interface.observe import Observe, parse_observe
from physim.interface.program import check_length, parse_program
from physim.interface.tools import EpisodePhase, Message
from physim.presets import Preset, draw_world, load_preset
from physim.sandbox import Sandbox, SandboxUnavailable


class Episode:
    """One agent's visit to one world. Everything that the agent may know comes out of `handle`.

    The contracts and their truth are prepared in the background from the first moment. Close
    the episode, or use it in a `with` block, to stop that work and end its sandbox.
    """

    def __init__(
        self,
        preset: Preset | str | Path,
        seed: int = 0,
        salt: str = "",
        *,
        transcript: str | Path | None = None,
        resume: bool = False,
        threads: int | None = None,
        sandbox: Sandbox | None = None,
    ) -> None:
        self.preset = preset if isinstance(preset, Preset) else load_preset(preset)
        self.world = draw_world(self.preset, seed, salt)
        self.truth_cache = TruthCache(self.world, self.preset.contracts, threads)
        self.phase: EpisodePhase = "exploring"
        self.report: Report | None = None
        """The full result, once `finish` has been called."""
        self._sandbox, self._owns_sandbox = sandbox or Sandbox(), sandbox is None
        self._session = ExperimentSession(self.world, self.preset.budget)
        self._contracts = Contracts([], [])
        self._submissions = Submissions()
        self._retries = Retries()
        self._turn = threading.Lock()
        self._closed = False
        path = None if transcript is None else Path(transcript)
        self.transcript = Transcript(self._header(salt), path, resume)
        try:
            self.truth_cache.prepare_in_background()
            self.restore(self.transcript.entries, f"{path}")
        except BaseException:
            self.close()
            raise

    @property
    def ticks_used(self) -> int:
        return self.preset.budget - self._session.budget_left

    def handle(self, message: Any) -> Message:
        """The reply to a message. Bad input is refused in the reply, and never raises."""
        with self._turn:
            if self._closed:
                raise PhysimError("The episode is closed.")
            try:
                return self._accept(message)
            except SandboxUnavailable as obstacle:
                return self._refuse(Refusal(str(obstacle), "no_sandbox"), message)
            except Refusal as refusal:
                return self._refuse(refusal, message)

    def conclude(self) -> Report:
        """End the episode in whatever phase it is, and grade it as it stands."""
        lab = Client(self.handle)
        if self.phase == "exploring":
            lab.ready(confirm=True)
        if self.phase == "answering":
            lab.finish()
        if self.report is None:  # It was resumed after its end.
            self._finish()
        assert self.report is not None
        return self.report

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self.truth_cache.stop_background()
            self.transcript.close()
            if self._owns_sandbox:
                self._sandbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def restore(self, entries: list[Entry], source: str) -> None:
        """Come to where recorded entries left off, checking that the world still does the same."""
        for number, entry in enumerate(entries, 1):
            if entry.request is not None:
                try:
                    self._retries.remember(entry.ticket, self._redo(entry.request, entry))
                except PhysimError as error:
                    raise PhysimError(f"{source}: entry {number}: {error}") from None

    def _accept(self, message: Any) -> Message:
        given = lenient.mapping(message, "message")
        ticket = take_ticket(given)
        if (earlier := self._retries.recall(ticket)) is not None:
            return earlier
        tool = tools.find_tool(given.pop("op", None), self.phase)
        arguments = tool.parse(given)
        arguments.pop("note", None)
        entry: Entry = getattr(self, f"_{tool.name}")(**arguments)
        if entry.request is not None:
            request = {"op": tool.name, **entry.request}
            self.transcript.append(entry.model_copy(update={"request": request, "ticket": ticket}))
            self._retries.remember(ticket, entry.reply)
        return entry.reply

    def _refuse(self, refusal: Refusal, message: Any) -> Message:
        reply = tools.refusal_reply(refusal)
        self.transcript.append(Entry(refused=lenient.glimpse(message), reply=reply))
        return reply

    def _redo(self, request: Message, recorded: Entry) -> Message:
        """A recorded entry again, without running the agent's code."""
        tool = tools.find_tool(request.get("op"), self.phase)
        given = tool.parse({key: value for key, value in request.items() if key != "op"})
        reply = recorded.reply
        if tool.name == "run_policy":
            rows = unpack_dials(recorded.dials or "", self.world.dials, self._session.budget_left)
            observe = parse_observe(given.get("observe"), self.world.gauges)
            reply = {**reply, **self._readings(self._session.run(rows), observe)}
        elif tool.name == "answer_prep":
            id = check_id(given["id"], "id", [c.id for c in self._contracts.preparations])
            self._submissions.policies[id] = given["code"]
        elif tool.name == "submit_theory":
            self._submissions.theory = given["code"]
        elif tool.name == "finish":
            self.phase = "finished"
        else:
            reply = {**reply, **getattr(self, f"_{tool.name}")(**given).reply}
        for key in ("budget_left", "tail_mean", "contracts", "preparation_contracts"):
            if reply.get(key) != recorded.reply.get(key):
                raise PhysimError(
                    f"{key} differs from the record. The file was edited, or was written by "
                    "another version of physim or on another kind of processor."
                )
        return reply

    def _status(self) -> Entry:
        reply: Message = {
            "phase": self.phase,
            "dials": self.world.dials,
            "gauges": self.world.gauges,
            "budget_left": self._session.budget_left,
            "reset_cost": tools.RESET_COST,
            "limits": public_limits() | {"code": asdict(self._sandbox.limits)},
        }
        if self.phase == "answering":
            reply |= self._contracts.to_json() | {"open": self._open_ids()}
        return Entry(reply=reply)

    def _run(self, program: Any, observe: Any = None) -> Entry:
        checked = parse_program(program, self.world.dials, self._session.budget_left)
        wanted = parse_observe(observe, self.world.gauges)
        reply = self._readings(self._session.run(checked.expand()), wanted, checked.clipped)
        return Entry(request={"program": checked.to_json(), "observe": asdict(wanted)}, reply=reply)

    def _run_policy(self, code: str, t: int, observe: Any = None) -> Entry:
        check_length(t, self._session.budget_left, "t")
        wanted = parse_observe(observe, self.world.gauges)
        run = self._session.steer(self._sandbox, code, t)
        reply = self._readings(run.gauges, wanted, run.clipped) | {"printed": run.printed}
        if error := run.error:
            fault = {"code": "policy_failed", "message": str(error), "line": error.line}
            reply = {"error": fault, **reply}
        request = {"code": code, "t": t, "observe": asdict(wanted)}
        return Entry(request=request, reply=reply, dials=pack_dials(run.dials))

    def _readings(self, gauges: Readings, wanted: Observe, clipped: bool = False) -> Message:
        reply: Message = {"ticks_run": len(gauges), "budget_left": self._session.budget_left}
        if clipped:
            reply["clipped"] = "Some dials were outside [-1, 1], and were clipped."
        return reply | wanted.report(gauges)

    def _reset(self) -> Entry:
        self._session.reset()
        return Entry(request={}, reply={"budget_left": self._session.budget_left})

    def _ready(self, confirm: bool = False) -> Entry:
        if not confirm and self.ticks_used < tools.CONFIRM_BELOW_SHARE * self.preset.budget:
            raise Refusal(
                f"ready: ends the experiments for good, and {self._session.budget_left:,} of "
                f'{self.preset.budget:,} ticks are left. To go on, send "confirm": true.',
                "needs_confirm",
            )
        self._contracts, self.phase = self.truth_cache.contract_set().contracts, "answering"
        return Entry(request={"confirm": confirm}, reply=self._contracts.to_json())

    def _answer(self, answers: Any) -> Entry:
        parsed = parse_answers(answers, range(len(self._contracts.predictions)))
        self._submissions.answers |= parsed
        reply: Message = {"accepted": list(parsed), "open": self._open_ids()}
        if unused := sorted({key for answer in parsed.values() for key in answer.unused_keys}):
            reply["note"] = (
                f"Not scored: {', '.join(unused)}. The first of samples, quantiles and mean counts."
            )
        clean = [{"id": id, **answer.to_json()} for id, answer in parsed.items()]
        return Entry(request={"answers": clean}, reply=reply)

    def _open_ids(self) -> list[int]:
        return [c.id for c in self._contracts.predictions if c.id not in self._submissions.answers]

    def _answer_prep(self, id: int, code: str) -> Entry:
        contracts = {contract.id: contract for contract in self._contracts.preparations}
        ticks, world = contracts[check_id(id, "id", contracts)].ticks, self.world
        printed = dry_run.try_policy(self._sandbox, code, ticks, world.dials, world.gauges)
        self._submissions.policies[id] = code
        still_open = [id for id in contracts if id not in self._submissions.policies]
        reply = {"accepted": [id], "open": still_open, "printed": printed}
        return Entry(request={"id": id, "code": code}, reply=reply)

    def _submit_theory(self, code: str) -> Entry:
        program = self._contracts.predictions[0].program
        dials = parse_program(program, self.world.dials, self.preset.contracts.longest).expand()
        printed = dry_run.try_theory(self._sandbox, code, dials, self.world.gauges)
        self._submissions.theory = code
        return Entry(request={"code": code}, reply={"accepted": True, "printed": printed})

    def _finish(self) -> Entry:
        self.report = grade(self.truth_cache, self._sandbox, self._submissions)
        self.phase = "finished"
        reply = {"score": asdict(self.report.score)}
        return Entry(request={}, reply=reply, result=self.report.summary())

    def _header(self, salt: str) -> Header:
        return Header(
            package_version=__version__,
            scoring_version=SCORING_VERSION,
            world=self.preset.id,
            world_version=self.preset.version,
            seed=self.world.seed,
            practice=not salt,
            salt_fingerprint=salt_fingerprint(salt),
            confined=self._sandbox.confined,
            budget=self.preset.budget,
        )
