"""CA Gas for the runner. An agent plays a copy, and its flips are played again to score them."""

from collections.abc import Iterable
from typing import Any

from physim.life import BASELINES, CAGas

Move = tuple[int, int, int]


class RecordedGame(CAGas):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.moves: list[Move] = []

    def flip(self, x: int, y: int) -> bool:
        alive = super().flip(x, y)
        self.moves.append((self.universe.generation, int(x), int(y)))
        return alive


def baseline_moves(name: str, settings: dict[str, Any]) -> list[Move]:
    game = RecordedGame(**settings)
    while name != "idle" and not game.done:
        game.step(BASELINES[name](game))
    return game.moves


def replayed(settings: dict[str, Any], moves: Iterable[Move]) -> CAGas:
    """The finished game. It runs to the last generation, so that stopping early never pays."""
    game = CAGas(**settings)
    for generation, x, y in moves:
        game.wait(generation - game.universe.generation)
        game.flip(x, y)
    game.wait()
    return game
