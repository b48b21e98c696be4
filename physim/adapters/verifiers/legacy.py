"""Any environment as a `MultiTurnEnv` of verifiers 0.3.1."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import verifiers as vf
from datasets import Dataset

from physim.agents import Unavailable
from physim.agents.llm.dialogue import REFUSAL, ToolCall
from physim.agents.llm.endpoints.failures import Cause, cause_of
from physim.agents.llm.tally import Usage
from physim.environments.tasks import Rollout, Task

_EMPTY_REPLY_RETRIES = 3
_FAILED = "The rollout ended in an error, so the episode has no score."


class EpisodeEnv(vf.MultiTurnEnv):
    def __init__(self, tasks: Sequence[Task], metrics: Sequence[str]) -> None:
        self._tasks = tasks
        rows = [
            {"question": task.opening, "info": {"number": number, "name": task.name}}
            for number, task in enumerate(tasks)
        ]
        figures = [_figure("reward", "score_of_episode"), *(_figure(key, key) for key in metrics)]
        super().__init__(
            dataset=Dataset.from_list(rows),
            system_prompt=tasks[0].environment.system_prompt,
            tool_defs=tasks[0].environment.tools,
            rubric=vf.Rubric(funcs=figures, weights=[1.0] + [0.0] * len(metrics)),
        )

    async def setup_state(self, state: vf.State) -> None:
        task = self._tasks[state["info"]["number"]]
        max_turns = self.max_turns if self.max_turns > 0 else None
        state["rollout"] = await asyncio.to_thread(Rollout, task, max_turns)

    async def max_turns_reached(self, state: vf.State) -> bool:
        """The rollout counts turns itself, after it has made the last reply's calls."""
        return False

    async def env_response(self, messages: list[Any], state: vf.State, **_: Any) -> list[Any]:
        rollout, reply = state["rollout"], state["trajectory"][-1]["response"]
        response = await asyncio.to_thread(_respond, rollout, messages, _usage(reply))
        if rollout.dialogue.stopped:
            state["final_env_response"] = response
        return response

    async def get_prompt_messages(self, state: vf.State) -> list[Any]:
        rollout: Rollout = state["rollout"]
        return rollout.visible(await super().get_prompt_messages(state))

    async def get_model_response(self, state: vf.State, prompt: list[Any], **options: Any) -> Any:
        rollout, empty_replies = state["rollout"], 0
        while True:
            try:
                return await super().get_model_response(state, prompt, **options)
            except vf.EmptyModelResponseError:
                if (empty_replies := empty_replies + 1) > _EMPTY_REPLY_RETRIES:
                    raise
            except vf.Error as error:
                cause = cause_of(error.__cause__)
                if isinstance(error, vf.OverlongPromptError) or cause is Cause.OVERFLOW:
                    _make_room(rollout, prompt, error)
                elif cause is Cause.STALE_REASONING and rollout.drop_reasoning(prompt):
                    prompt[:] = rollout.visible(prompt)
                elif cause is Cause.REFUSAL:
                    _note_refusal(rollout)
                else:
                    raise

    @vf.cleanup
    async def conclude(self, state: vf.State) -> None:
        if (rollout := state.pop("rollout", None)) is not None:
            with contextlib.closing(rollout):
                failure = _FAILED if state.get("error") else None
                figures, about = await asyncio.to_thread(rollout.conclude, failure)
            state["episode"] = figures | about


def _respond(rollout: Rollout, messages: list[Any], usage: Usage) -> list[Any]:
    *prompt, reply = messages
    response = []
    for call in reply.tool_calls or []:
        result = rollout.dialogue.call(ToolCall(call.id, call.name, call.arguments))
        response.append(vf.ToolMessage(tool_call_id=call.id, content=result.text))
    if follow_up := rollout.end_turn(prompt, reply, usage):
        response.append(vf.UserMessage(content=follow_up))
    return response


def _usage(reply: Any) -> Usage:
    read, total = (reply.usage.prompt_tokens, reply.usage.total_tokens) if reply.usage else (0, 0)
    return Usage(read, max(total - read, 0), is_truncated=bool(reply.message.is_truncated))


def _make_room(rollout: Rollout, prompt: list[Any], overflow: Exception) -> None:
    """Changes the list in place, since verifiers goes on to record it as what the model saw."""
    try:
        rollout.make_room(prompt, overflow.__cause__)
    except Unavailable as failure:
        raise vf.ModelError(str(failure)) from failure
    if rollout.dialogue.stopped:
        raise vf.OverlongPromptError from overflow
    prompt[:] = rollout.visible(prompt)


def _note_refusal(rollout: Rollout) -> None:
    rollout.note_refusal(Usage())
    if rollout.dialogue.stopped:
        raise vf.ModelError(REFUSAL)


def _figure(key: str, name: str) -> Callable[[vf.State], float]:
    def figure(state: vf.State) -> float:
        return float(state["episode"][key] or 0)

    figure.__name__ = name
    return figure
