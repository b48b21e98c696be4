"""What one run of an agent's code may use."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Limits:
    """Limits on one policy, on one replay of a theory, and on analysis.

    Time is what the code spends computing or asleep, never what it spends waiting for a busy
    machine. It draws on a reserve of `seconds`, which each finished tick tops up by
    `seconds_per_tick`: so a long run is not punished for its length, and a hang ends as
    quickly on the last tick as on the first.
    """

    seconds: float = 5.0
    seconds_per_tick: float = 0.002
    memory_bytes: int = 512 * 2**20
    code_characters: int = 100_000
    output_characters: int = 2_000
    """Printing more is allowed, but only this much comes back."""
    flood_characters: int = 1_000_000
    """Printing more than this within one tick is an error."""
    analysis_seconds: float = 30.0
    """For one call."""
    analysis_seconds_in_all: float = 600.0
    analysis_memory_bytes: int = 1024 * 2**20
    analysis_output_characters: int = 10_000

    def for_analysis(self) -> "Limits":
        return replace(
            self,
            seconds=self.analysis_seconds,
            seconds_per_tick=0.0,
            memory_bytes=self.analysis_memory_bytes,
            output_characters=self.analysis_output_characters,
        )
