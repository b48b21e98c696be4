"""What a run asks of a guard: a check that its steps still follow the family's equations."""

from typing import Protocol

from physim.arrays import Singles
from physim.engine.state import State

STEPS_BETWEEN_TRIALS = 256
"""A trial costs about as much as five steps."""
SHORTEST_HOLD_TRIED = 32
"""In steps. An instability that a dial brings on may end with the push, so that is tried too."""
LEAST_REVERSAL = 0.5
"""A field flips if a step undoes over this share of the step before."""
LEAST_FLIP = 1e-5
"""As a share of the field. Anything less may be rounding."""


class Guard(Protocol):
    """Each method raises a `StepError` or changes nothing. `dials` are those of the last tick."""

    def next_audit(self, tick: int) -> int:
        """The first tick after this one at which to call `audit`."""

    def audit(self, state: State, dials: Singles) -> None: ...

    @property
    def admits_until(self) -> float:
        """No run that ends by this tick need be shown to `admit`."""

    def admit(self, tick: int, program: Singles) -> None:
        """Called before these rows of dials are run from this tick."""

    def examine_flip(self, state: State, dials: Singles) -> None:
        """Called when two trial steps from this state have made a field flip."""
