"""Trying submitted code on made-up readings. Nothing here can see a world."""

import numpy as np
from numpy.typing import NDArray

from physim.interface.contracts import HISTORY_TICKS
from physim.interface.lenient import Refusal
from physim.sandbox import CodeError, Sandbox


def try_policy(sandbox: Sandbox, code: str, ticks: int, dials: int, gauges: int) -> str:
    """What the policy printed."""
    try:
        with sandbox.policy(code, dials) as policy:
            for tick, reading in enumerate(_made_up(ticks, gauges)):
                policy.act(tick, reading)
    except CodeError as error:
        raise _refusal(error) from None
    return policy.output


def try_theory(sandbox: Sandbox, code: str, dials: NDArray[np.float32], gauges: int) -> str:
    """What the theory printed."""
    try:
        return sandbox.replay(code, _made_up(HISTORY_TICKS, gauges), dials).output
    except CodeError as error:
        raise _refusal(error) from None


def _made_up(ticks: int, gauges: int) -> NDArray[np.float64]:
    rng = np.random.default_rng(0)
    return rng.normal(0, 0.5, gauges) + rng.normal(0, 0.1, (ticks, gauges))


def _refusal(error: CodeError) -> Refusal:
    printed = f" It printed: {error.output}" if error.output else ""
    return Refusal(
        f"code: failed on made-up readings, and was not kept: {error}.{printed}", "code_failed"
    )
