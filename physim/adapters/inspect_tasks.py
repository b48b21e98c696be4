"""Inspect tasks: `inspect eval physim/worlds` and `inspect eval physim/ca_gas`."""

import math
from contextlib import closing
from typing import Any

import anyio
from inspect_ai import Task as InspectTask
from inspect_ai import task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    Model,
    ModelOutput,
    ModelUsage,
    execute_tools,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolDef, ToolError, ToolInfo, ToolParams
from inspect_ai.util import sample_limits

from physim.agents import Unavailable
from physim.agents.llm.dialogue import REFUSED, Allowance, Dialogue, ToolCall
from physim.agents.llm.endpoints.failures import Cause, cause_of, replies_dropped
from physim.agents.llm.options import is_claude
from physim.agents.llm.tally import Usage
from physim.agents.llm.world import DEFAULT_TURNS
from physim.environments import environment_named
from physim.environments.tasks import DEFAULT_TASKS, Rollout, Task, tasks_of
from physim.interface.arguments import strict

_OUTCOME = "physim:outcome"


@task
def worlds(
    world: str | list[str] = "D0",
    seed: int = 0,
    num_tasks: int = DEFAULT_TASKS,
    max_turns: int = DEFAULT_TURNS,
    max_tokens: int | None = None,
    **settings: Any,
) -> InspectTask:
    """Explore a world through its dials and gauges, and be graded. The salt is PHYSIM_SALT."""
    settings |= {"world": world, "seed": seed, "max_turns": max_turns, "max_tokens": max_tokens}
    shown = ["reward"] if settings.get("reward") == "bounded" else []
    return _evaluation("worlds", num_tasks, settings, *shown)


@task
def ca_gas(num_tasks: int = DEFAULT_TASKS, **settings: Any) -> InspectTask:
    """Keep a Life pattern busy and small. Takes every setting of CA Gas."""
    return _evaluation("ca-gas", num_tasks, settings, "changes", "area")


@task
def environment(kind: str, num_tasks: int = DEFAULT_TASKS, **settings: Any) -> InspectTask:
    """Any environment, by its name and with its settings."""
    return _evaluation(kind, num_tasks, settings)


def _evaluation(name: str, num_tasks: int, settings: dict[str, Any], *shown: str) -> InspectTask:
    kind = environment_named(name)
    samples = [
        Sample(
            [
                ChatMessageSystem(content=each.environment.system_prompt),
                ChatMessageUser(content=each.opening),
            ],
            id=each.name,
            metadata={"task": each.to_json()},
        )
        for each in tasks_of(kind, num_tasks, **settings)
    ]
    scores, version = outcome([*kind.scores, *shown]), kind.scoring_version
    return InspectTask(samples, solver=play(), scorer=scores, version=version, fail_on_error=False)


@solver
def play() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        turns = int(sample_limits().turn.limit or 0) or None
        chosen = Task.from_json(state.metadata["task"])
        with closing(await anyio.to_thread.run_sync(Rollout, chosen, turns)) as rollout:
            rollout.dialogue.tally.expects_cache = is_claude(get_model().name)
            try:
                while not rollout.dialogue.stopped:
                    await _take_turn(state, rollout)
            finally:
                # Inspect's own limits end a sample by raising, and it is scored all the same.
                with anyio.CancelScope(shield=True):
                    state.store.set(_OUTCOME, await anyio.to_thread.run_sync(rollout.conclude))
        return state

    return solve


async def _take_turn(state: TaskState, rollout: Rollout) -> None:
    dialogue, model, prompt = rollout.dialogue, get_model(), rollout.visible(state.messages)
    tokens = sample_limits().token  # It may count output alone, or follow a formula.
    used_before = tokens.usage
    try:
        state.output = output = await model.generate(prompt, _offered(dialogue, model))
    except Exception as error:
        cause = cause_of(error)
        if cause is Cause.STALE_REASONING and rollout.drop_reasoning(prompt):
            return None
        if cause is Cause.REFUSAL:
            return rollout.note_refusal(Usage())
        if cause is not Cause.OVERFLOW:
            raise
        return rollout.make_room(state.messages, getattr(error, "provider_message", error))
    if output.empty:
        raise Unavailable("The model's endpoint sent no reply.")
    if output.stop_reason == "model_length":
        return rollout.make_room(state.messages, output.completion)
    if output.stop_reason == "content_filter":
        return rollout.note_refusal(_usage(output))
    reply = output.message
    state.messages.append(reply)
    for call in reply.tool_calls or []:
        alone = reply.model_copy(update={"tool_calls": [call]})
        results = await execute_tools([alone], [_executor(dialogue, call.id, call.function)])
        state.messages.extend(results.messages)
    # Inspect hides Gemini's MALFORMED_FUNCTION_CALL behind this reason.
    if output.stop_reason == "unknown" and not (reply.tool_calls or reply.text):
        complaint = dialogue.refuse_malformed("the server sent an empty reply in its place")
        state.messages.append(ChatMessageUser(content=complaint))
    left = tokens.remaining
    limit = None if left is None else Allowance(left, tokens.usage - used_before)
    turn = prompt, reply, _usage(output), limit
    if follow_up := await anyio.to_thread.run_sync(rollout.end_turn, *turn):
        state.messages.append(ChatMessageUser(content=follow_up))
    return None


def _offered(dialogue: Dialogue, model: Model) -> list[ToolInfo]:
    """The provider `openai-api` marks every schema strict, unless it is told not to."""
    form = strict if getattr(model.api, "strict_tools", False) else dict
    specs = (tool | {"parameters": form(tool["parameters"])} for tool in dialogue.tools)
    return [ToolInfo.model_validate(spec) for spec in specs]


def _usage(output: ModelOutput) -> Usage:
    tokens = output.usage or ModelUsage()
    cached = tokens.input_tokens_cache_read or 0
    read = tokens.input_tokens + cached + (tokens.input_tokens_cache_write or 0)
    written = max(tokens.output_tokens, tokens.total_tokens - read)
    changes = (output.metadata or {}).get("extra_body", {}).get("input_transformations") or []
    is_truncated = output.stop_reason == "max_tokens"
    return Usage(read, written, cached, is_truncated, dropped_reasoning=replies_dropped(changes))


def _executor(dialogue: Dialogue, id: str, name: str) -> ToolDef:
    """A tool with no schema, so that the episode judges the arguments, and not Inspect."""

    async def execute(**kwargs: Any) -> str:
        reply = await anyio.to_thread.run_sync(dialogue.call, ToolCall(id, name, kwargs))
        if reply.failed:
            raise ToolError(reply.text)
        return reply.text

    anything = ToolParams(additionalProperties=True)
    return ToolDef(execute, name or "unnamed", "A tool of the episode.", anything)


@scorer(metrics={"*": [mean(), stderr()]})
def outcome(names: list[str]) -> Scorer:
    """A score that does not apply is NaN, which is not averaged. Nor has a refused sample any."""

    async def score(state: TaskState, target: Target) -> Score:
        figures, about = state.store.get(_OUTCOME)
        value = {name: math.nan if figures[name] is None else figures[name] for name in names}
        value["refused"] = float(about["stopped"] == REFUSED)
        return Score(value=value, metadata=figures | about)

    return score
