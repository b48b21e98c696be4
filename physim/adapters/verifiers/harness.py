"""What both tasksets share under verifiers 0.4.

Its defaults give the model a shell, in a cloud sandbox. Here the model has the episode's tools
and nothing else, and the loop runs in the evaluator's process.
"""

import asyncio
from collections.abc import Iterable
from typing import Any

import verifiers.v1 as vf
from pydantic import BaseModel, Field, create_model, model_validator

from physim.agents import Unavailable
from physim.agents.llm.conversation import Conversation
from physim.agents.llm.endpoints.endpoint import Endpoint
from physim.agents.llm.options import ModelOptions
from physim.environments.protocol import Environment
from physim.environments.tasks import DEFAULT_TASKS, Rollout, Task, tasks_of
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
        patience = {"retries": self.config.retries, "timeout": None}
        options = ModelOptions.checked(model=ctx.model, base_url=endpoint, api="chat", **patience)
        try:
            async with Endpoint(options, secret) as server:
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

    @vf.reward
    async def score_of_episode(self, trace: vf.Trace) -> float:
        return float(trace.info["episode"]["reward"])


def episode_tasks(kind: type[Environment], config: vf.TasksetConfig) -> Iterable[EpisodeTask]:
    for task in tasks_of(kind, **config.model_dump(exclude=set(vf.TasksetConfig.model_fields))):
        prompts = {"system_prompt": task.environment.system_prompt, "prompt": task.opening}
        yield EpisodeTask(
            EpisodeData(name=task.name, episode=task.to_json(), **prompts), config.task
        )


def taskset_config(name: str, settings: type[BaseModel]) -> Any:
    """A config with a `--env.taskset.*` flag for each of the settings."""
    fields: Any = {key: (field.annotation, field) for key, field in settings.model_fields.items()}
    count = Field(DEFAULT_TASKS, ge=1, description="Tasks in the set, from which -n selects.")
    return create_model(name, __base__=vf.TasksetConfig, num_tasks=(int, count), **fields)
