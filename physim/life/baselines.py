"""Scripted players to compare a model with, and their scores."""

import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from physim.errors import PhysimError, quoted
from physim.life.game import CAGas
from physim.life.planner import plan
from physim.life.settings import Settings
from physim.life.starts import SOUP_SIDE
from physim.life.universe import whole_number

Player = Callable[[CAGas], Sequence[Sequence[int]]]


def idle(game: CAGas) -> list[tuple[int, int]]:
    """Never flips."""
    return []


def _random_flips(game: CAGas, side: int) -> list[tuple[int, int]]:
    draw = random.Random(f"{game.settings.seed} {game.universe.generation}").random
    corner = (game.settings.grid_size - side) // 2
    return [
        (corner + int(draw() * side), corner + int(draw() * side)) for _ in range(game.flips_left)
    ]


def anywhere(game: CAGas) -> list[tuple[int, int]]:
    """Spends every flip on a random cell of the viewport."""
    return _random_flips(game, game.settings.grid_size)


def stir(game: CAGas) -> list[tuple[int, int]]:
    """Spends every flip on a random cell of the central 8×8."""
    return _random_flips(game, min(SOUP_SIDE, game.settings.grid_size))


def toggle(game: CAGas) -> list[tuple[int, int]]:
    """Flips the central cell once in every generation."""
    centre = game.settings.grid_size // 2
    return [(centre, centre)][: game.flips_left]


BASELINES: dict[str, Player] = {
    "idle": idle,
    "random": anywhere,
    "stir": stir,
    "toggle": toggle,
    "planner": plan,
}


def play(player: str | Player, settings: Settings | None = None) -> CAGas:
    """A finished episode. A player is a baseline's name, or a function from a game to its flips."""
    if isinstance(player, str):
        if player not in BASELINES:
            raise PhysimError(f"unknown baseline {quoted(player)}: use {', '.join(BASELINES)}")
        player = BASELINES[player]
    game = CAGas(settings)
    if player is idle:
        game.wait()
    while not game.done:
        game.step(player(game))
    return game


@dataclass(frozen=True)
class Score:
    """A player's rewards on a set of tasks, their mean, and its 95% interval by Student's t."""

    rewards: tuple[float, ...]
    mean: float
    low: float
    high: float


def score(player: str | Player, settings: Settings | None = None, tasks: int = 50) -> Score:
    """Play a set of tasks, of which task i uses `seed` + i."""
    from scipy.special import stdtrit

    first, tasks = settings or Settings(), whole_number("tasks", tasks, 2, 1_000_000)
    rewards = tuple(play(player, first.for_task(index)).reward for index in range(tasks))
    mean = statistics.fmean(rewards)
    margin = float(stdtrit(tasks - 1, 0.975)) * statistics.stdev(rewards) / tasks**0.5
    return Score(rewards, mean, mean - margin, mean + margin)
