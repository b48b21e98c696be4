"""The Python client. It holds nothing of a world but the replies that it was sent."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from physim.errors import PhysimError
from physim.interface.contracts import Contracts
from physim.interface.lenient import Refusal
from physim.interface.observe import DEFAULT_WINDOW
from physim.interface.process import EvaluatorProcess
from physim.interface.program import Program, Segment
from physim.interface.tools import EpisodePhase, Message, check_tools_off, is_refusal

Transport = Callable[[Message], Message]
Channels = Iterable[int] | int | str


@dataclass(frozen=True)
class Status:
    phase: EpisodePhase
    dials: int
    gauges: int
    budget_left: int
    reset_cost: int
    limits: dict[str, Any]
    experiments: int = 0
    analysis_seconds_left: float = 0.0
    tools_off: Sequence[str] = ()
    sample_contracts: Sequence[Message] = ()
    sample_preparations: Sequence[Message] = ()


@dataclass(frozen=True)
class Readings:
    """What an experiment showed. The last axis of each array follows `channels`."""

    ticks_run: int
    budget_left: int
    channels: list[int]
    tail_mean: NDArray[np.float64]
    tail_sd: NDArray[np.float64]
    series: NDArray[np.float64] | None
    clipped: bool
    printed: str
    experiment: int | None = None
    """Its number, or None if no tick was run."""

    @classmethod
    def from_json(cls, reply: Message) -> Self:
        return cls(
            reply["ticks_run"],
            reply["budget_left"],
            [int(gauge) for gauge in reply["tail_mean"]],
            np.array(list(reply["tail_mean"].values())),
            np.array(list(reply["tail_sd"].values())),
            np.array(list(reply["series"].values())).T if "series" in reply else None,
            "clipped" in reply,
            reply.get("printed", ""),
            reply.get("experiment"),
        )


@dataclass(frozen=True)
class Score:
    prediction: float
    preparation: float | None
    theory: float | None
    answered: int


class PolicyFailed(PhysimError):
    """A policy stopped early. The ticks in `readings` were run and charged."""

    def __init__(self, message: str, line: int | None, readings: Readings) -> None:
        super().__init__(message)
        self.line = line
        self.readings = readings


class CodeFailed(PhysimError):
    """An analysis, or a theory under test, failed."""

    def __init__(self, message: str, line: int | None, printed: str) -> None:
        super().__init__(message)
        self.line = line
        self.printed = printed


@dataclass(frozen=True)
class TheoryErrors:
    """Root mean square errors and noise, each an array by gauge."""

    summary: str
    noise: NDArray[np.float64]
    rmse: NDArray[np.float64]
    rmse_by_experiment: dict[int, NDArray[np.float64]]
    printed: str


class Client(AbstractContextManager["Client"]):
    """The tools as methods, over any function from message to reply.

    A refused call raises `Refusal`, having changed nothing and cost nothing.
    """

    def __init__(self, transport: Transport) -> None:
        self.transport = transport

    def call(self, message: Message) -> Message:
        """Send a message as it stands, and return the reply even if it is a refusal."""
        return self.transport(message)

    def status(self) -> Status:
        reply = self._ask("status")
        return Status(**{key.name: reply[key.name] for key in fields(Status) if key.name in reply})

    def run(
        self,
        program: Program | list[Segment] | Segment,
        *,
        channels: Channels = "all",
        window: int = DEFAULT_WINDOW,
        series: bool = False,
        stride: int = 1,
    ) -> Readings:
        """Play a program from the present state."""
        segments = program.to_json() if isinstance(program, Program) else program
        observe = _observe(channels, window, series, stride)
        return Readings.from_json(self._ask("run", program=segments, observe=observe))

    def run_policy(
        self,
        code: str,
        ticks: int,
        *,
        channels: Channels = "all",
        window: int = DEFAULT_WINDOW,
        series: bool = False,
        stride: int = 1,
    ) -> Readings:
        """Let `policy(t, y, mem)` set the dials. Raises `PolicyFailed` if it stops early."""
        observe = _observe(channels, window, series, stride)
        reply = self._ask("run_policy", code=code, t=ticks, observe=observe)
        readings = Readings.from_json(reply)
        if "error" in reply:
            raise PolicyFailed(reply["error"]["message"], reply["error"]["line"], readings)
        return readings

    def reset(self) -> int:
        """Move to a fresh start, and return the budget left."""
        return int(self._ask("reset")["budget_left"])

    def readings(
        self,
        experiment: int,
        start: int = 0,
        stop: int | None = None,
        *,
        channels: Channels = "all",
        window: int = DEFAULT_WINDOW,
        stride: int = 1,
    ) -> Readings:
        """An experiment again, with its series. It is free, so `ticks_run` is 0."""
        observe = _observe(channels, window, True, stride)
        reply = self._ask(
            "readings", experiment=experiment, start=start, stop=stop, observe=observe
        )
        return Readings.from_json(reply | {"ticks_run": 0})

    def analyse(self, code: str) -> str:
        """What the code printed. If it fails, or a tool refuses its call, that is raised."""
        reply = self._run_code("analyse", code)
        for call in reply.get("calls", []):
            if fault := call.get("error"):
                raise CodeFailed(fault["message"], fault.get("line"), reply["printed"])
        return str(reply["printed"])

    def test_theory(self, code: str) -> TheoryErrors:
        """A theory's errors on the experiments so far. Raises `CodeFailed` if it fails."""
        reply = self._run_code("test_theory", code)
        noise, rmse = (np.array(list(reply[key].values())) for key in ("noise", "rmse"))
        each = {int(number): np.array(row) for number, row in reply["rmse_by_experiment"].items()}
        return TheoryErrors(reply["summary"], noise, rmse, each, reply["printed"])

    def ready(self, confirm: bool = False) -> Contracts:
        """End the experiments for good. If they are over, this gives the contracts again."""
        if (status := self._ask("status"))["phase"] == "answering":
            return Contracts.from_json(status)
        return Contracts.from_json(self._ask("ready", confirm=confirm))

    def answer(
        self, answers: list[Message] | Message | None = None, *, from_theory: bool = False
    ) -> list[int]:
        """Answer prediction contracts, and return the ids that are still open."""
        return list(self._ask("answer", answers=answers, from_theory=from_theory)["open"])

    def answer_prep(self, id: int, code: str) -> None:
        self._ask("answer_prep", id=id, code=code)

    def submit_theory(self, code: str) -> None:
        self._ask("submit_theory", code=code)

    def finish(self) -> Score:
        return Score(**self._ask("finish")["score"])

    def close(self) -> None:
        """End the evaluator's process, if this client started one."""
        if isinstance(self.transport, EvaluatorProcess):
            self.transport.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run_code(self, op: str, code: str) -> Message:
        reply = self._ask(op, code=code)
        if fault := reply.get("error"):
            message = " ".join(filter(None, [fault["message"], reply.get("note")]))
            raise CodeFailed(message, fault["line"], reply["printed"])
        return reply

    def _ask(self, op: str, **arguments: Any) -> Message:
        reply = self.call({"op": op, **arguments})
        if is_refusal(reply):
            raise Refusal(reply["error"]["message"], reply["error"]["code"])
        return reply


def _observe(channels: Channels, window: int, series: bool, stride: int) -> Message:
    is_list = isinstance(channels, Iterable) and not isinstance(channels, str)
    chosen = list(channels) if is_list else channels  # type: ignore[arg-type]
    return {"channels": chosen, "window": window, "series": series, "stride": stride}


def connect(
    world: str | Path,
    seed: int = 0,
    *,
    salt: str | None = None,
    transcript: str | Path | None = None,
    resume: bool = False,
    tools_off: Iterable[str] | str = (),
) -> Client:
    """Start an episode in a process of its own. The salt defaults to PHYSIM_SALT."""
    options = [f"--seed={seed}"]
    options += [] if transcript is None else [f"--transcript={transcript}"]
    options += ["--resume"] if resume else []
    options += [f"--without={name}" for name in check_tools_off(tools_off)]
    client = Client(EvaluatorProcess([*options, "--", str(world)], salt))
    client.status()
    return client
