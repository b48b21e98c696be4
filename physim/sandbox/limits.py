"""What one run of an agent's code may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Limits on one policy, or on one replay of a theory.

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
