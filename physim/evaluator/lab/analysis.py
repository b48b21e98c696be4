"""An episode's analysis: its interpreter, and its allowance of time."""

from collections.abc import Mapping, Sequence

from physim.interface.lenient import Refusal
from physim.interface.tools import Message
from physim.sandbox import Sandbox
from physim.sandbox.interpreter import Evaluation, Interpreter

_VARIABLES_LOST = "The variables of earlier calls are gone, {}. Define them again."


class Analysis:
    def __init__(self, sandbox: Sandbox, seed: int) -> None:
        self._sandbox, self._seed = sandbox, seed
        self._interpreter: Interpreter | None = None
        self._seconds_used = 0.0
        self._was_resumed = False

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._sandbox.limits.analysis_seconds_in_all - self._seconds_used)

    def run(
        self, code: str, data: Mapping[str, Sequence[Message]]
    ) -> tuple[Evaluation, str | None]:
        """What the code did, and a note if variables were lost."""
        limits = self._sandbox.limits
        if not self.seconds_left:
            raise Refusal(
                f"analyse: this episode's {limits.analysis_seconds_in_all:g} s of analysis are "
                "spent. The other tools still work.",
                "over_limit",
            )
        if self._interpreter is None or not self._interpreter.alive:
            self._interpreter = self._sandbox.interpreter(self._seed)
        result = self._interpreter.run(code, data, min(limits.analysis_seconds, self.seconds_left))
        self._seconds_used += result.seconds
        cause = "since the episode was resumed" if self._was_resumed else None
        self._was_resumed = False
        if not self._interpreter.alive:
            cause = "since the code's process had to end"
        return result, cause and _VARIABLES_LOST.format(cause)

    def recall(self, seconds: float) -> None:
        """Count a call that was made before the episode was resumed. It is not run again."""
        self._seconds_used += seconds
        self._was_resumed = True

    def close(self) -> None:
        if self._interpreter is not None:
            self._interpreter.close()
