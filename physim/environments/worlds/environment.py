"""A preset as an environment."""

import copy
import secrets
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, Field, field_validator

from physim.agents.llm.dialogue import Dialogue, Json
from physim.agents.llm.world import DEFAULT_TURNS, WorldDialogue, llm, opening, tool_specs
from physim.environments.protocol import (
    Agent,
    Environment,
    Result,
    Session,
    bounded_reward,
    cached_copy,
    check_weights,
    digest,
)
from physim.environments.worlds import references
from physim.environments.worlds.session import WorldSession
from physim.errors import PhysimError, quoted
from physim.evaluator import Episode
from physim.evaluator.episode import MAX_BUDGET_SCALE
from physim.families import MAX_MODULE_BYTES
from physim.host.files import read_text
from physim.interface.client import Client
from physim.interface.tools import CODE_TOOLS, check_tools_off, system_prompt
from physim.presets import Level, Preset, draw_preset, draw_world, load_preset
from physim.presets.digests import draw_digest
from physim.sandbox import Sandbox
from physim.schema.preset import Track
from physim.scoring import SCORING_VERSION

DEFAULT_WEIGHTS = {"prediction": 0.6, "preparation": 0.2, "theory": 0.2}
_PROSE = {"title", "summary", "showcase_seed", "source", "folder"}


class WorldSettings(BaseModel, frozen=True):
    world: str = Field("D0", description="A world or a preset file; several, with commas between.")
    seed: int = Field(0, ge=0, description="The seed of each world's first task.")
    max_turns: int = Field(DEFAULT_TURNS, ge=2, description="Replies of the model.")
    max_tokens: int | None = Field(None, ge=1, description="Tokens in and out, over all replies.")
    transcripts: str | None = Field(None, description="A folder for `physim replay` transcripts.")
    tools_off: str = Field("", description="Tools to go without, or 'code' for all that run code.")
    budget_scale: float = Field(
        1, gt=0, le=MAX_BUDGET_SCALE, description="Multiplies the budget of ticks."
    )
    reward: Literal["prediction", "bounded"] = Field(
        "prediction", description="The prediction score, or a reward from 0 to 1 for training."
    )
    weights: dict[str, float] | None = Field(
        None, description="Of prediction, preparation and theory in the bounded reward."
    )

    @field_validator("world", "tools_off", mode="before")
    @classmethod
    def _joined(cls, names: Any) -> str:
        return ",".join(map(str, names)) if isinstance(names, list | tuple) else str(names)


class WorldEnvironment(Environment):
    title = "the worlds"
    Settings = WorldSettings
    scores = ("prediction", "preparation", "theory")
    metrics = ("answered", "questions", "coverage", "ticks_used")
    step_unit = "ticks"
    is_salted = is_briefed = True
    scoring_version = SCORING_VERSION
    references = tuple(references.REFERENCES)
    explanation = (
        "A prediction score of 1 is the true distribution, and 0 is knowing the gauge but nothing "
        "about the dials."
    )

    def __init__(self, settings: WorldSettings) -> None:
        super().__init__(settings)
        self.tools_off = check_tools_off(settings.tools_off)
        self.system_prompt, self.tools = system_prompt(self.tools_off), tool_specs(self.tools_off)
        if settings.weights is not None:
            check_weights(type(self), settings.weights)
            if settings.reward != "bounded":
                raise PhysimError("weights: apply only where reward is 'bounded'")
        self.preset: Preset | Level = load_preset(settings.world)
        self.id, self.version = self.preset.id, self.preset.version
        self._family_source = None
        if isinstance(self.preset, Preset):
            names = Path(settings.world).name, self.preset.family
            self.secret_files = tuple(filter(Path.is_file, map(self.preset.folder.joinpath, names)))
        if isinstance(self.preset, Preset) and self.preset.family.endswith(".py"):
            file = Path(self.preset.folder, self.preset.family)
            self._family_source = read_text(file, MAX_MODULE_BYTES)

    @classmethod
    def of(cls, world: str, **settings: Any) -> Self:
        return cls(WorldSettings.model_validate({"world": world, **settings}))

    @classmethod
    def named_by(cls, settings: WorldSettings) -> list[Self]:
        names = filter(None, map(str.strip, settings.world.split(",")))
        worlds = [cls(settings.model_copy(update={"world": name})) for name in names]
        if not worlds or len({world.id for world in worlds}) < len(worlds):
            raise PhysimError(
                f"world: must name one world or more, each once, not {quoted(settings.world)}"
            )
        return worlds

    @cached_property
    def digest(self) -> str:
        if isinstance(self.preset, Level):
            return digest({"level": self.id, "version": self.version})
        content = self.preset.model_dump(exclude=_PROSE, warnings=False)
        return digest(content | {"family": self._family_source or self.preset.family})

    @classmethod
    def baselines(cls) -> Mapping[str, Agent]:
        from physim.agents.registry import BASELINES  # Harnesses have no need of SciPy.

        return BASELINES

    @classmethod
    def ladder(cls) -> list[str]:
        return [name for name in super().ladder() if name not in references.FOR_MOSAICS]

    @classmethod
    def agents(cls) -> Mapping[str, Agent]:
        return {"llm": llm}

    @classmethod
    def disclosure(cls, agent: str, track: str) -> tuple[str, str] | None:
        if agent == references.INFORMED:
            return "form and layout", (
                "informed is told the form of a mosaic's equations and its layout, and estimates "
                "the constants from one budget of experiments. It is linearised at the true "
                "constants, so it is optimistic. It shows that the budget is enough, and not that "
                "the form can be found."
            )
        if agent in cls.references:
            return "true world", "References are computed from the true world. They are not agents."
        if agent != "theorist":
            return None
        if track not in get_args(Track):
            return "bulk model", "On a track that it does not know, theorist fits its bulk model."
        return "form of law", (
            "theorist holds the true form of the rule of each fixed world, and constants "
            "near the hidden ones. It shows that a known form can be fitted, not discovered."
        )

    def begin(
        self, seed: int, salt: str | None = None, transcript: Path | None = None, threads: int = 1
    ) -> Session:
        if folder := self.settings.transcripts:
            transcript = Path(folder, f"{self.id}-{seed}-{secrets.token_hex(4)}.jsonl")
        episode = Episode(
            self.preset,
            seed,
            salt,
            transcript=transcript,
            resume=True,
            threads=threads,
            tools_off=self.tools_off,
            budget_scale=self.settings.budget_scale,
        )
        return WorldSession(episode)

    @property
    def conditions(self) -> Json:
        changes = {"tools_off": list(self.tools_off), "budget_scale": self.settings.budget_scale}
        return {"track": self.preset.track, **changes}

    def check(self) -> None:
        if set(CODE_TOOLS).difference(self.tools_off):
            with closing(Sandbox()) as sandbox:
                sandbox.check()

    def reward(self, result: Result) -> float:
        if self.settings.reward == "bounded":
            return bounded_reward(result, self.settings.weights or DEFAULT_WEIGHTS)
        return super().reward(result)

    def opening(self, seed: int) -> str:
        return opening(self.settings.max_turns)

    def dialogue(self, client: Client, max_turns: int | None, max_tokens: int | None) -> Dialogue:
        promised = self.settings.max_turns
        tokens = min(filter(None, (max_tokens, self.settings.max_tokens)), default=None)
        return WorldDialogue(client, min(promised, max_turns or promised), tokens, promised)

    def reference(self, name: str, seed: int, salt: str, threads: int) -> Result:
        preset = draw_preset(self.preset, seed, salt)
        world = draw_world(preset, seed, salt)
        result = references.play(name, preset, world, threads)
        drawn = {"draw_digest": draw_digest(self.preset, preset, world)}
        return replace(result, figures=result.figures | drawn)

    def relocated(self) -> Self:
        moved = copy.copy(self)
        if isinstance(self.preset, Preset) and self._family_source is not None:
            file = cached_copy(Path(self.preset.family).name, self._family_source)
            place = {"family": file.name, "folder": file.parent}
            moved.preset = self.preset.model_copy(update=place)
        return moved
