"""One episode, from a job to its outcome. This is what a worker does."""

import json
import pkgutil
import time
from dataclasses import replace
from functools import partial
from typing import Any

from physim.agents.registry import WORLD_AGENTS
from physim.errors import PhysimError
from physim.evaluator import Episode, references
from physim.evaluator.lines import serve_lines
from physim.evaluator.report import Report
from physim.evaluator.transcript import Transcript
from physim.evaluator.truth import TruthCache
from physim.interface.client import Client
from physim.interface.tools import Message
from physim.laws import examine, law_of
from physim.presets import Preset, draw_world
from physim.runs import players
from physim.runs.briefings import briefing_for
from physim.runs.calling import MAX_ERROR, Ending, call_agent, failure
from physim.runs.hosting import host_agent
from physim.runs.jobs import Job
from physim.runs.records import Outcome, Record
from physim.runs.story import Story, tell

# About what a reply to a language model can hold. Replaying a transcript needs no series.
_SERIES_VALUES_KEPT = 2_500


def play(job: Job) -> Outcome:
    """Never raises: a fault outside the agent is recorded as one of infrastructure."""
    began = time.monotonic()
    try:
        outcome = _play(job.unpacked())
    except Exception as error:
        outcome = _outcome(job, failure("infrastructure_failed", error))
    seconds = round(time.monotonic() - began, 2)
    return replace(outcome, record=outcome.record.model_copy(update={"seconds": seconds}))


def _play(job: Job) -> Outcome:
    preset = job.subject.preset
    if preset is None:
        return _play_gas(job)
    if job.player.kind == "check":
        return _check_law(job, preset)
    if job.player.kind == "reference":
        return _play_reference(job, preset)
    with Episode(preset, job.seed, job.salt, threads=job.threads) as episode:
        ending = _let_agent_play(job, episode)
        if ending.status == "infrastructure_failed":
            return _outcome(job, ending)
        report = _final_report(episode)
        return _outcome(
            job,
            ending,
            tell(episode.transcript.entries, report),
            _transcript_text(episode.transcript),
            ticks_used=episode.ticks_used,
            budget=preset.budget,
            confined=episode.transcript.header.confined,
            **_scores(report),
        )


def _let_agent_play(job: Job, episode: Episode) -> Ending:
    briefing = briefing_for(episode.preset)
    if job.player.target:
        ending = _host(
            job, {"briefing": briefing.model_dump(mode="json", exclude_unset=True)}, episode
        )
    else:
        # A script does not pause to think, so nothing is gained by working ahead of it.
        episode.truth_cache.stop_background()
        faults: list[Exception] = []

        def handle(message: Message) -> Message:
            try:
                return episode.handle(message)
            except Exception as error:
                faults.append(error)
                raise

        agent = pkgutil.resolve_name(WORLD_AGENTS[job.player.agent])
        ending = call_agent(agent, Client(handle), briefing, {})
        if faults:
            raise faults[0]
    for step in episode.transcript.entries:
        if step.reply.get("error", {}).get("code") == "no_sandbox":
            raise PhysimError(step.reply["error"]["message"])
    return ending


def _host(job: Job, task: dict[str, Any], episode: Episode | None = None) -> Ending:
    player = job.player
    brief = {"target": player.target, "folder": player.folder, "options": player.options}
    serve = partial(serve_lines, episode) if episode else None
    return host_agent(brief | task | {"on_gas": episode is None}, job.timeout, serve)


def _final_report(episode: Episode) -> Report:
    """Whatever the agent left open is scored as unanswered."""
    lab = Client(episode.handle)
    if episode.phase == "exploring":
        lab.ready(confirm=True)
    if episode.phase == "answering":
        lab.finish()
    assert episode.report is not None
    return episode.report


def _play_reference(job: Job, preset: Preset) -> Outcome:
    world = draw_world(preset, job.seed, job.salt)
    truth_cache = TruthCache(world, preset.contracts, job.threads)
    if job.player.agent == players.MECHANISM_OFF:
        report = references.altered_world(truth_cache, law_of(preset).control(world))
    elif job.player.agent == players.ONE_REPLAY:
        report = references.one_replay(truth_cache)
    else:
        report = references.true_distribution(truth_cache)
    return _outcome(job, Ending(), tell([], report), **_scores(report))


def _check_law(job: Job, preset: Preset) -> Outcome:
    world = draw_world(preset, job.seed, job.salt)
    verdict = examine(law_of(preset), world)
    details = {
        "redraws": world.redraws,
        "holds": bool(verdict.finding.holds),
        "holds_in_control": bool(verdict.control.holds),
        "finding": verdict.finding.summary[:MAX_ERROR],
        "control": verdict.control.summary[:MAX_ERROR],
    }
    return _outcome(job, Ending(details=details))


def _play_gas(job: Job) -> Outcome:
    from physim.runs.gas import baseline_moves, replayed

    settings = {**(job.subject.settings or {}), "seed": job.seed}
    if job.player.target:
        ending = _host(job, {"settings": settings})
    else:
        ending = Ending(flips=baseline_moves(job.player.agent, settings))
    if ending.status == "infrastructure_failed":
        return _outcome(job, ending)
    try:
        game = replayed(settings, ending.flips)
    except PhysimError as error:
        ending = Ending(status="agent_failed", error=f"Its flips break the rules: {error}")
        game = replayed(settings, [])
    story = Story(board=game.observation(), flips=ending.flips)
    return _outcome(job, ending, story, reward=game.reward, ticks_used=game.universe.generation)


def _scores(report: Report) -> dict[str, Any]:
    return {key: value for key, value in report.summary().items() if key in Record.model_fields}


def _outcome(
    job: Job,
    ending: Ending,
    story: Story | None = None,
    transcript: str | None = None,
    **found: Any,
) -> Outcome:
    brief = {
        key: value
        for key, value in ending.details.items()
        if not isinstance(value, list | dict) and len(str(value)) <= MAX_ERROR
    }
    record = job.record(ending.status, ending.error, briefed=ending.briefed, details=brief, **found)
    said = {"output": ending.output, "traceback": ending.traceback, "details": ending.details}
    return Outcome(record, (story or Story()).model_copy(update=said), transcript)


def _transcript_text(transcript: Transcript) -> str:
    lines = [transcript.header.model_dump()]
    for step in transcript.entries:
        entry = {key: value for key, value in vars(step).items() if value is not None}
        if sum(map(len, (step.reply.get("series") or {}).values())) > _SERIES_VALUES_KEPT:
            entry["reply"] = {**step.reply, "series": None}
        lines.append(entry)
    return "".join(json.dumps(line, allow_nan=False) + "\n" for line in lines)
