"""What a kind of mechanism says about itself."""

from collections.abc import Callable
from dataclasses import dataclass

from physim.generator.draft import Part
from physim.interface.recipes import Stratum

NOISE = 0.07
"""Gives a cell a spread of about a fiftieth of a field's range, whatever the field's speed."""
POSITIVE = (0.0, 3.0)
"""The limits of a field that cannot be negative."""


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    write: Callable[[Part], str]
    """Writes its equations in one of several forms, and returns them in words."""
    fields: int
    signals: int = 1
    remembers: bool = False
    """Whether settled starts still differ in its level or branch, as a test of feedback needs."""
    has_fixed_size: bool = False
    """Whether its output's range is part of its form. Otherwise a constant sets it."""
    can_be_dormant: bool = False
    """Whether it lies still under a signal of 0, and acts under 1."""
    shown_by: tuple[Stratum, ...] = ("sustained", "pulse", "history", "law")
    """The sorts of program that test it while it is awake."""
