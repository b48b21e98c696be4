"""What the caption of a film's phase says of the run, in a form that can be checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from physim.arrays import Floats


@dataclass(frozen=True)
class Claim:
    """`test` gets one quantity through the phase, and `words` say what it should do.

    The quantity is a mode, a group of modes (each of which must pass), "gauge N" or "device N".
    """

    quantity: str
    words: str
    test: Callable[[Floats], Any]


def stays(quantity: str, above: float = -np.inf, below: float = np.inf) -> Claim:
    return Claim(
        quantity,
        f"stay {_between(above, below)}",
        lambda values: above < values.min() and values.max() < below,
    )


def ends(quantity: str, above: float = -np.inf, below: float = np.inf) -> Claim:
    return Claim(
        quantity, f"end {_between(above, below)}", lambda values: above < values[-1] < below
    )


def averages(quantity: str, above: float = -np.inf, below: float = np.inf) -> Claim:
    return Claim(
        quantity, f"average {_between(above, below)}", lambda values: above < values.mean() < below
    )


def rises(quantity: str, by: float) -> Claim:
    return Claim(quantity, f"rise by {by:g}", lambda values: values[-1] - values[0] >= by)


def falls(quantity: str, by: float) -> Claim:
    return Claim(quantity, f"fall by {by:g}", lambda values: values[0] - values[-1] >= by)


def rises_through(quantity: str, level: float) -> Claim:
    return Claim(quantity, f"rise through {level:g}", lambda values: values[0] < level < values[-1])


def falls_through(quantity: str, level: float) -> Claim:
    """It happens within the phase: a thing that was already gone does not die in it."""
    return Claim(quantity, f"fall through {level:g}", lambda values: values[0] > level > values[-1])


def _between(above: float, below: float) -> str:
    limits = (("above", above), ("below", below))
    return " and ".join(f"{side} {limit:.3g}" for side, limit in limits if np.isfinite(limit))
