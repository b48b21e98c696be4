"""A policy in closed loop with a world."""

from dataclasses import dataclass

import numpy as np

from physim.arrays import Singles
from physim.engine.state import State
from physim.engine.world import World
from physim.errors import ExplodedError
from physim.sandbox import CodeError, Sandbox

# So that a long policy is not charged for all the ticks after an overflow.
_CHECK_PERIOD = 64


class PolicyExploded(ExplodedError):
    def __init__(self, cause: ExplodedError, ticks: int) -> None:
        super().__init__(str(cause))
        self.ticks = ticks
        """How many the policy had run."""


@dataclass(frozen=True)
class PolicyRun:
    """The ticks that were run: all of them, or those before `error`."""

    dials: Singles
    gauges: Singles
    state: State
    clipped: bool
    printed: str
    error: CodeError | None


def steer(
    world: World,
    state: State,
    reading: Singles,
    sandbox: Sandbox,
    code: str,
    ticks: int,
    purpose: str,
) -> PolicyRun:
    """Run `code` from a state, whose latest `reading` is the first that the policy sees."""
    stepper = world.stepper(state)
    dials = np.empty((ticks, world.dials), np.float32)
    gauges = np.empty((ticks, world.gauges), np.float32)
    apparatus = np.empty((1, len(state.apparatus)), np.float32)
    policy, error, done = None, None, 0
    try:
        try:
            with sandbox.policy(code, world.dials, code_seed(world, purpose)) as policy:
                while done < ticks:
                    dials[done] = policy.act(done, reading)
                    stepper.fill(dials[done : done + 1], gauges[done : done + 1], apparatus)
                    reading = gauges[done]
                    done += 1
                    if done % _CHECK_PERIOD == 0:
                        stepper.check_finite()
        except CodeError as fault:
            error = fault
        stepper.check_finite()
    except ExplodedError as cause:  # The guard may raise one in any tick.
        raise PolicyExploded(cause, done) from None
    printed = policy.output if policy else error.output if error else ""
    clipped = policy is not None and policy.clipped
    return PolicyRun(dials[:done], gauges[:done], stepper.state(), clipped, printed, error)


def code_seed(world: World, purpose: str) -> int:
    """A seed for an agent's own random numbers, so that its score can be reproduced."""
    return int(world.stream("agent code", purpose).integers(2**63))
