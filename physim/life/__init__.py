"""CA Gas, the Game of Life environment, and the exact Life engine under it."""

from physim.life.baselines import BASELINES, play, score
from physim.life.game import VERSION, CAGas
from physim.life.patterns import parse_pattern, read_pattern, write_pattern
from physim.life.prompt import FLIP_CELL, system_prompt, trim_viewports, without_viewport
from physim.life.settings import Settings
from physim.life.universe import Universe

__all__ = [
    "BASELINES",
    "FLIP_CELL",
    "VERSION",
    "CAGas",
    "Settings",
    "Universe",
    "parse_pattern",
    "play",
    "read_pattern",
    "score",
    "system_prompt",
    "trim_viewports",
    "without_viewport",
    "write_pattern",
]
