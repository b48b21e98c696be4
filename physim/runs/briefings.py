"""The public part of a preset, as agents are told it."""

from physim.agents.briefing import BriefedPreparation, BriefedQuestion, Briefing
from physim.interface.recipes import Steps
from physim.presets import Preset


def briefing_for(preset: Preset) -> Briefing:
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
