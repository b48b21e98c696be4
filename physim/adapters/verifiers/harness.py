"""What both tasksets share under verifiers 0.4.

Its defaults give the model a shell, in a cloud sandbox. Here the model has the episode's tools
and nothing else, and the loop runs in the evaluator's process.
"""

import asyncio
from collections.abc import Iterable
from itertools import islice
from typing import Any

import verifiers.v1 as vf
from pydantic import BaseModel, Field, create_model, model_validator

from physim.agents import Unavailable
from physim.agents.llm.conversation import Conversation
from physim.agents.llm.dialogue import REFUSED
from physim.agents.llm.endpoints.endpoint import Endpoint
from physim.agents.llm.options import ModelOptions, is_claude
from physim.environments.protocol import Environment
from physim.environments.tasks import DEFAULT_TASKS, Rollout, Task, task_stream
from physim.errors import PhysimError


class ToolsOnlyConfig(vf.HarnessConfig):
    retries: int = Field(8, ge=0, description="Further tries of a model call that fails.")


class ToolsOnlyHarness(vf.Harness[ToolsOnlyConfig]):
    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        conversation = Conversation(trace.state.rollout.dialogue, data.system_prompt, data.prompt)
        conversation.dialogue.tally.expects_cache = is_claude(ctx.model)
        patience = {"retries": self.config.retries, "timeout": None}
        options = ModelOptions.checked(model=ctx.model, base_url=endpoint, api="chat", **patience)
        try:
            async with Endpoint(options, secret, verbatim=True) as server:
                await conversation.play(server)
        except Unavailable as failure:
            return vf.ProgramResult(1, "", str(failure))
        return vf.ProgramResult(0, "", "")

    async def cleanup(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        if trace.state.rollout is not None:
            await asyncio.to_thread(trace.state.rollout.close)


class LocalEnvConfig(vf.SingleAgentEnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())

    @model_validator(mode="before")
    @classmethod
    def _keep_own_harness(cls, data: Any) -> Any:
        """verifiers takes a harness with settings but no id to be its shell."""
        match data:
            case {"taskset": {"id": taskset}, "agent": {"harness": dict() as harness}}:
                harness.setdefault("id", taskset)
        return data


class LocalEnv(vf.Env[LocalEnvConfig]):
    async def run(self, task: vf.Task, agents: Any) -> None:
        await agents.agent.run(task)


class EpisodeData(vf.TaskData):
    episode: dict[str, Any]


class EpisodeState(vf.State):
    rollout: Any = Field(None, exclude=True)


class EpisodeTask(vf.Task[EpisodeData, EpisodeState]):
    async def setup(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        agent = trace.agent.config
        if not isinstance(agent.harness, ToolsOnlyConfig):
            raise PhysimError(
                "This taskset plays only in its own harness, since another could give the model "
                "a shell beside the evaluator. Leave --env.agent.harness.id unset."
            )
        task = Task.from_json(self.data.episode)
        trace.state.rollout = await asyncio.to_thread(Rollout, task, agent.max_turns)

    async def finalize(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        figures, about = await asyncio.to_thread(trace.state.rollout.conclude)
        trace.info["episode"] = figures | about
        trace.record_metrics({k: v for k, v in figures.items() if v is not None and k != "reward"})
        trace.record_metrics({"refused": float(about["stopped"] == REFUSED)})

    @vf.reward
    async def score_of_episode(self, trace: vf.Trace) -> float:
        if (reward := trace.info["episode"]["reward"]) is None:
            raise Unavailable(trace.info["episode"]["warning"])
        return float(reward)


class EpisodeTaskset:
    """What a taskset needs besides its config: the `kind` of its environment."""

    kind: type[Environment]
    config: Any

    @property
    def INFINITE(self) -> bool:
        return self.config.num_tasks is None

    def load(self) -> Iterable[EpisodeTask]:
        settings = self.config.model_dump(exclude={*vf.TasksetConfig.model_fields, "num_tasks"})
        for task in islice(task_stream(self.kind, **settings), self.config.num_tasks):
            prompts = {"system_prompt": task.environment.system_prompt, "prompt": task.opening}
            data = EpisodeData(name=task.name, episode=task.to_json(), **prompts)
            yield EpisodeTask(data, self.config.task)


def taskset_config(name: str, settings: type[BaseModel], **more: Any) -> Any:
    """A config with a `--env.taskset.*` flag for each of the settings."""
    fields: Any = {key: (field.annotation, field) for key, field in settings.model_fields.items()}
    count = Field(DEFAULT_TASKS, ge=1, description="Tasks in the set, or None for no end.")
    fields |= {"num_tasks": (int | None, count), **more}
    return create_model(name, __base__=vf.TasksetConfig, **fields)
