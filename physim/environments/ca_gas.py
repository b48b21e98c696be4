"""CA Gas. An agent plays a copy of the game, and the evaluator's own follows its flips."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from physim.agents.llm.conversation import play_directly
from physim.agents.llm.dialogue import Dialogue, Json, ToolReply
from physim.agents.llm.journal import Checkpoint
from physim.agents.llm.options import ModelOptions
from physim.environments.protocol import Agent, Environment, Result, Send, Session, digest
from physim.environments.story import Story
from physim.errors import PhysimError, quoted
from physim.life import BASELINES, VERSION, CAGas, Settings, system_prompt, trim_viewports
from physim.life.prompt import FLIP_TOOL


class GasEnvironment(Environment):
    title, id, version = "CA Gas", "ca-gas", VERSION
    Settings = Settings
    metrics = ("changes", "area", "population", "flips")
    step_unit = "generations"
    explanation = (
        "The reward of CA Gas is its formula at the last generation: by default, every change of "
        "a cell, divided by the area of the box around all cells that ever lived."
    )

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        self.system_prompt, self.tools = system_prompt(settings), GasDialogue.tools
        CAGas(settings)  # A start that cannot be read is refused now, and not in every episode.

    @cached_property
    def digest(self) -> str:
        return digest([self.settings.model_dump(exclude={"seed"}), self.opening(0)])

    @classmethod
    def baselines(cls) -> Mapping[str, Agent]:
        return {name: partial(_scripted, name) for name in BASELINES}

    @classmethod
    def agents(cls) -> Mapping[str, Agent]:
        return {"llm": llm}

    def begin(
        self, seed: int, salt: str | None = None, transcript: Path | None = None, threads: int = 1
    ) -> Session:
        return GasSession(CAGas(self.settings, seed=seed))

    def opening(self, seed: int) -> str:
        return CAGas(self.settings, seed=seed).observation()

    def dialogue(self, client: CAGas, max_turns: int | None, max_tokens: int | None) -> Dialogue:
        return GasDialogue(client, max_turns, max_tokens)


class GasSession(Session):
    def __init__(self, game: CAGas) -> None:
        self.client = partial(FollowedGame, game.settings.model_dump())
        self._game = game
        self._flips: list[tuple[int, int, int]] = []

    def handle(self, message: Any) -> Json:
        try:
            generation, x, y = message["flip"]
            self._game.wait(generation - self._game.universe.generation)
            self._game.flip(x, y)
        except (KeyError, TypeError, ValueError) as error:
            return {
                "error": {"code": "bad_input", "message": f"the flip breaks the rules: {error}"}
            }
        self._flips.append((generation, x, y))
        return {}

    def conclude(self) -> Result:
        game = self._game
        game.wait()  # The generations that are left run unattended: stopping early never pays.
        figures = game.figures() | {"reward": game.reward, "ticks_used": game.universe.generation}
        caption = f"The last generation, after {game.flips} flips"
        story = Story(board=game.observation(), caption=caption, flips=self._flips)
        return Result(figures, story, {"version": VERSION})


class FollowedGame(CAGas):
    """The agent's copy, which sends each flip to the evaluator."""

    def __init__(self, settings: Json, send: Send) -> None:
        super().__init__(**settings)
        self._send = send

    def flip(self, x: int, y: int) -> bool:
        alive = super().flip(x, y)
        if error := self._send({"flip": [self.universe.generation, int(x), int(y)]}).get("error"):
            raise PhysimError(error["message"])
        return alive


class GasDialogue(Dialogue):
    """Each reply is one generation, with or without flips."""

    tools = [FLIP_TOOL.spec]  # noqa: RUF012

    def __init__(self, game: CAGas, max_turns: int | None, max_tokens: int | None) -> None:
        super().__init__(max_turns, max_tokens)
        self.game = game
        self._least_viewports = game.settings.keep_viewports
        # Each trim makes a server read the rest of the prompt again, so trims are rare.
        self._turns_per_trim = 2 * (self._least_viewports or 0)

    def trimmed(self, messages: Sequence[Json]) -> list[Json]:
        return trim_viewports(messages, self._viewports_shown())

    def make_room(self, messages: Sequence[Json]) -> None:
        """Old viewports go first, half of them at a time."""
        if most := self._viewports_shown() // 2:
            self._least_viewports = (most + 1) // 2
            self._turns_per_trim = most - self._least_viewports + 1
        else:
            super().make_room(messages)

    def _viewports_shown(self) -> int:
        seen, least = self.turns + 1, self._least_viewports
        if least is None or seen <= least:
            return seen
        return least + (seen - least) % self._turns_per_trim

    def _answer(self, name: str, arguments: Any) -> ToolReply:
        try:
            if name != FLIP_TOOL.name:
                raise PhysimError(f"there is no tool {quoted(name)}, only {FLIP_TOOL.name}")
            cell = FLIP_TOOL.parse(arguments)
        except PhysimError as refusal:
            return ToolReply(f"Refused: {str(refusal).rstrip('.')}. Nothing changed.", failed=True)
        flips_before = self.game.flips
        return ToolReply(self.game.flip_cell(**cell), failed=self.game.flips == flips_before)

    def _follow_up(self, tokens: int) -> str | None:
        self.game.step()
        if self.game.done:
            self.stopped = "finished"
        return None if self.stopped else self.game.observation()


def _scripted(name: str, game: CAGas) -> None:
    while name != "idle" and not game.done:
        game.step(BASELINES[name](game))


def llm(game: CAGas, *, model: str, checkpoint: Checkpoint = None, **options: Any) -> Json:
    """Let a language model play the game to its end, under `ModelOptions`."""
    given = ModelOptions.checked(model=model, **options)
    dialogue = GasDialogue(game, given.max_turns, given.max_tokens)
    prompts = system_prompt(game.settings), game.observation()
    record = play_directly(dialogue, *prompts, given, checkpoint)
    game.wait()
    return record


ENVIRONMENT = GasEnvironment
