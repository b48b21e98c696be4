"""An episode in a world, as a session."""

from typing import Any

from physim.agents.briefing import BriefedPreparation, BriefedQuestion, Briefing
from physim.environments.protocol import Json, Result, Session
from physim.environments.worlds.bounded import bounded_scores
from physim.environments.worlds.story import tell
from physim.evaluator import Episode
from physim.interface.client import Client
from physim.interface.recipes import Steps
from physim.presets import Preset

# About what a reply to a language model can hold. Replaying a transcript needs no series.
_SERIES_VALUES_KEPT = 2_500


class WorldSession(Session):
    def __init__(self, episode: Episode) -> None:
        self.episode, self.client, self.briefing = episode, Client, briefing_for(episode.preset)
        episode.transcript.series_kept = _SERIES_VALUES_KEPT

    @property
    def is_finished(self) -> bool:
        return self.episode.phase == "finished"

    def handle(self, message: Any) -> Json:
        return self.episode.handle(message)

    def conclude(self) -> Result:
        report, transcript = self.episode.conclude(), self.episode.transcript
        header = transcript.header.model_dump(exclude={"format", "version"})
        header["draw_digest"] = self.episode.draw_digest
        figures = header | report.summary() | {"ticks_used": self.episode.ticks_used}
        bounded = bounded_scores(report, "submit_theory" not in header.get("tools_off", ()))
        file = str(transcript.path) if transcript.path else None
        about = header | {"strata": figures["strata"], "transcript": file}
        return Result(figures, tell(transcript.entries, report), about, bounded)

    def conclude_attempt(self, is_last: bool) -> Result:
        with self.episode.transcript.postponed(keep=is_last):
            return self.conclude()

    def look(self, message: Any) -> Json:
        is_harmless = self.is_finished or message.get("op") == "status"
        return self.handle(message) if is_harmless else super().look(message)

    def close(self) -> None:
        self.episode.close()


def briefing_for(preset: Preset) -> Briefing:
    """The public part of a preset, as agents are told it."""
    grammar = preset.contracts
    return Briefing(
        track=preset.track,
        programs=grammar.programs,
        questions=tuple(BriefedQuestion(stat=q.stat, window=q.window) for q in grammar.questions),
        goals=tuple(
            BriefedPreparation(witness=Steps(steps=goal.steps, mirror=goal.mirror), hold=goal.hold)
            for goal in grammar.preparations
        ),
        backward_share=preset.dials.inverted,
    )
