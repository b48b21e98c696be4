"""Inspect tasks: `inspect eval physim/worlds` and `inspect eval physim/ca_gas`."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict
from typing import Any

import anyio
from inspect_ai import Task as InspectTask
from inspect_ai import task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, execute_tools, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolDef, ToolError, ToolInfo, ToolParams
from inspect_ai.util import sample_limits

from physim.adapters.gas import GasTask, gas_tasks
from physim.adapters.tasks import DEFAULT_TASKS, Rollout, Task
from physim.adapters.worlds import WorldTask, world_tasks
from physim.agents.llm.dialogue import ToolCall
from physim.agents.llm.world import DEFAULT_TURNS
from physim.evaluator.scoring import SCORING_VERSION
from physim.life import VERSION

_OUTCOME = "physim:outcome"
_KINDS: dict[str, Callable[..., Task]] = {"world": WorldTask, "gas": GasTask}


@task
def worlds(
    world: str | list[str] = "D0",
    seed: int = 0,
    num_tasks: int = DEFAULT_TASKS,
    max_turns: int = DEFAULT_TURNS,
    max_tokens: int | None = None,
    transcripts: str | None = None,
) -> InspectTask:
    """Explore a world through its dials and gauges, and be graded. The salt is PHYSIM_SALT."""
    limits = {"max_turns": max_turns, "max_tokens": max_tokens}
    tasks = world_tasks(world, num_tasks, seed=seed, transcripts=transcripts, **limits)
    return _evaluation("world", tasks, ["prediction", "preparation", "theory"], SCORING_VERSION)


@task
def ca_gas(num_tasks: int = DEFAULT_TASKS, **settings: Any) -> InspectTask:
    """Keep a Life pattern busy and small. Takes every setting of CA Gas."""
    tasks = gas_tasks(num_tasks, **settings)
    return _evaluation("gas", tasks, ["reward", "changes", "area"], VERSION)


def _evaluation(kind: str, tasks: Sequence[Task], scores: list[str], version: int) -> InspectTask:
    samples = [
        Sample(
            [ChatMessageSystem(content=each.system_prompt), ChatMessageUser(content=each.opening)],
            id=each.name,
            metadata={"task": each.model_dump()},
        )
        for each in tasks
    ]
    return InspectTask(
        samples, solver=play(kind), scorer=outcome(scores), version=version, fail_on_error=False
    )


@solver
def play(kind: str) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        limits = sample_limits()
        turns, tokens = (each.limit and int(each.limit) for each in (limits.turn, limits.token))
        begin = _KINDS[kind](**state.metadata["task"]).begin
        with closing(await anyio.to_thread.run_sync(begin, turns, tokens)) as rollout:
            try:
                while not rollout.stopped:
                    await _take_turn(state, rollout)
            finally:
                # Inspect's own limits end a sample by raising, and it is scored all the same.
                with anyio.CancelScope(shield=True):
                    result = await anyio.to_thread.run_sync(rollout.conclude)
                state.store.set(_OUTCOME, asdict(result))
        return state

    return solve


async def _take_turn(state: TaskState, rollout: Rollout) -> None:
    offered = [ToolInfo.model_validate(tool) for tool in rollout.tools]
    state.output = await get_model().generate(rollout.visible_models(state.messages), offered)
    if state.output.empty or state.output.stop_reason == "model_length":
        rollout.stopped = "no_reply" if state.output.empty else "context_window"
        return
    reply = state.output.message
    state.messages.append(reply)
    for call in reply.tool_calls or []:
        alone = reply.model_copy(update={"tool_calls": [call]})
        results = await execute_tools([alone], [_executor(rollout, call.id, call.function)])
        state.messages.extend(results.messages)
    tokens = state.output.usage.total_tokens if state.output.usage else 0
    if follow_up := await anyio.to_thread.run_sync(rollout.end_turn, tokens):
        state.messages.append(ChatMessageUser(content=follow_up))


def _executor(rollout: Rollout, id: str, name: str) -> ToolDef:
    """A tool with no schema, so that the episode judges the arguments, and not Inspect."""

    async def execute(**kwargs: Any) -> str:
        reply = await anyio.to_thread.run_sync(rollout.call, ToolCall(id, name, kwargs))
        if reply.failed:
            raise ToolError(reply.text)
        return reply.text

    anything = ToolParams(additionalProperties=True)
    return ToolDef(execute, name or "unnamed", "A tool of the episode.", anything)


@scorer(metrics={"*": [mean(), stderr()]})
def outcome(names: list[str]) -> Scorer:
    """The first name is the reward's. A score that does not apply is NaN, which is not averaged."""

    async def score(state: TaskState, target: Target) -> Score:
        result = state.store.get(_OUTCOME)
        figures = {names[0]: result["reward"], **result["metrics"]}
        value = {name: math.nan if figures[name] is None else figures[name] for name in names}
        return Score(value=value, metadata=result["metrics"] | result["about"])

    return score
