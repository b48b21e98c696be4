"""CA Gas: keep a Life pattern busy and contained, with a few flips before each generation."""

from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from physim.errors import PhysimError, quoted
from physim.life.formula import Formula
from physim.life.plane import MAX_GENERATION
from physim.life.settings import Settings
from physim.life.starts import starting_cells
from physim.life.universe import Universe, whole_number

VERSION = 1  # Of the rules, the starts and the reward. Results record it.

DEAD, ALIVE = "·", "█"
_NO_FLIPS = ()


class State(TypedDict):
    observation: str
    generation: int
    population: int
    changes: int
    area: int
    reward: float
    done: bool


class CAGas:
    """One episode, from `Settings`, from keywords, or from both, in which case keywords win.

    Attributes:
        universe: The whole plane, with its `generation`, `population`, `changes` and `area`.
        flips: Flips made in the episode.
        flips_left: Flips still allowed before the next generation.
        last_changes: Changes in the last generation, with the flips made before it.
    """

    def __init__(self, settings: Settings | None = None, /, **changed: Any) -> None:
        if settings is None or changed:
            settings = Settings(**{**dict(settings or {}), **changed})
        self.settings = settings
        self.universe = Universe(starting_cells(settings.start, settings.seed, settings.grid_size))
        self.flips = 0
        self.flips_left = settings.max_flips_per_turn
        self.last_changes = 0
        self._changes_before_turn = 0
        self._formula = Formula(settings.reward_formula)

    @property
    def done(self) -> bool:
        return self.universe.generation >= self.settings.num_generations

    @property
    def reward(self) -> float:
        """What the episode would score if it ended now."""
        figures = self.figures()
        return self._formula(figures) if figures["area"] else 0.0

    def figures(self) -> dict[str, int]:
        """The values that a reward formula may name."""
        return {
            "changes": self.universe.changes,
            "area": self.universe.area,
            "population": self.universe.population,
            "generations": self.universe.generation,
            "flips": self.flips,
        }

    def flip(self, x: int, y: int) -> bool:
        """Flip a cell now, and return whether it lives. A refused flip raises PhysimError."""
        self._check_allowance(1)
        alive = self.universe.flip(*self._checked_cell((x, y)))
        self.flips += 1
        self.flips_left -= 1
        return alive

    def flip_cell(self, x: int, y: int) -> str:
        """The model's tool: `flip`, with the outcome or the reason for refusing it in words."""
        try:
            alive = self.flip(x, y)
        except PhysimError as refusal:
            return f"Refused: {refusal}. Nothing changed."
        outcome = "alive" if alive else "dead"
        return f"Cell ({x}, {y}) is now {outcome}. Flips left this generation: {self.flips_left}."

    def step(self, flips: Iterable[Sequence[int]] = _NO_FLIPS) -> None:
        """Make these flips, then run one generation. If any is refused, nothing changes."""
        universe = self.universe
        if flips is not _NO_FLIPS:
            self._flip_all(flips)
        if self.done:
            raise PhysimError("the episode is over")
        universe.advance(1)
        self.last_changes = universe.changes - self._changes_before_turn
        self._changes_before_turn = universe.changes
        self.flips_left = self.settings.max_flips_per_turn

    def wait(self, generations: int | None = None) -> None:
        """Run many generations with no more flips; by default, all that are left."""
        left = self.settings.num_generations - self.universe.generation
        count = left if generations is None else whole_number("generations", generations, 0, left)
        if count > 1:
            self.universe.advance(count - 1)
            self._changes_before_turn = self.universe.changes
        if count:
            self.step()

    def viewport(self) -> NDArray[np.bool_]:
        """Which cells of the viewport live, indexed [y, x]."""
        return self.universe.window(0, 0, self.settings.grid_size, self.settings.grid_size)

    def observation(self) -> str:
        """What the model sees: two lines of figures, a blank line and the viewport."""
        universe, side = self.universe, self.settings.grid_size
        symbols = np.full((side, side + 1), ord("\n"), dtype="<u2")
        symbols[:, :side] = np.where(self.viewport(), ord(ALIVE), ord(DEAD))
        return (
            f"Generation: {universe.generation}/{self.settings.num_generations}\n"
            f"Population: {universe.population} | Changes: {self.last_changes} | "
            f"Bounds: {universe.area}\n\n{symbols.tobytes().decode('utf-16-le')[:-1]}"
        )

    def state(self) -> State:
        """The observation and the figures, ready for JSON. Here `changes` is the total."""
        return State(
            observation=self.observation(),
            generation=self.universe.generation,
            population=self.universe.population,
            changes=self.universe.changes,
            area=self.universe.area,
            reward=self.reward,
            done=self.done,
        )

    def _flip_all(self, flips: Iterable[Sequence[int]]) -> None:
        if not isinstance(flips, Iterable):
            raise PhysimError(f"flips must be a list of (x, y) pairs, not {quoted(flips)}")
        cells = [self._checked_cell(cell) for cell in flips]
        self._check_allowance(len(cells))
        for cell in cells:
            self.flip(*cell)

    def _check_allowance(self, count: int) -> None:
        if self.done:
            raise PhysimError("the episode is over")
        if count > self.flips_left:
            allowance = self.settings.max_flips_per_turn
            raise PhysimError(f"that is past the allowance of flips, {allowance} per generation")

    def _checked_cell(self, cell: Sequence[int]) -> tuple[int, int]:
        try:
            x, y = cell
        except (TypeError, ValueError):
            raise PhysimError(f"a flip must be an (x, y) pair, not {quoted(cell)}") from None
        x = whole_number("x", x, -MAX_GENERATION, MAX_GENERATION)
        y = whole_number("y", y, -MAX_GENERATION, MAX_GENERATION)
        side = self.settings.grid_size
        if not (0 <= x < side and 0 <= y < side):
            raise PhysimError(
                f"({x}, {y}) is outside the viewport, where x and y run from 0 to {side - 1}"
            )
        return x, y
