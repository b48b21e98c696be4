"""A blind challenge: a world, its starts, and a few real contracts with their truth."""

from dataclasses import asdict, replace
from itertools import cycle
from statistics import fmean
from typing import Any

import numpy as np

from physim.agents.lookup import forecasts
from physim.agents.survey import survey
from physim.contracts.contract_set import by_program
from physim.environments.worlds.session import briefing_for
from physim.evaluator import Episode
from physim.evaluator.scores.finding import RULE
from physim.evaluator.truth import TruthCache
from physim.interface.client import Client
from physim.interface.contracts import Contract
from physim.interface.tools import RESET_COST
from physim.presets import Preset, draw_preset, draw_world
from physim.scoring import Forecast, skill
from site_builder.live.constants import mechanisms_of
from site_builder.live.questions import choose_questions, describe_question
from site_builder.live.scene import export_live_world
from site_builder.media import Media
from site_builder.scenes.wiring import describe_wiring

STARTS = 4
SAMPLES = 12


def set_challenge(media: Media, kind: Preset | str, seed: int) -> dict[str, Any]:
    """`kind` is a preset, or the id of a level of the generated track."""
    preset = draw_preset(kind, seed, salt="")
    world = draw_world(preset, seed, salt="")
    # Preparations have random streams of their own, so leaving them out changes no prediction.
    grammar = preset.contracts.model_copy(update={"preparations": ()})
    truth = TruthCache(world, preset.model_copy(update={"contracts": grammar}), threads=1)
    contract_set, mechanisms = truth.contract_set(), mechanisms_of(preset, world)
    questions = choose_questions(truth, mechanisms)
    # An agent's theory is graded on these programs. Nothing in the challenge is.
    unasked = [contracts[0].program for contracts in by_program(contract_set.held_out)[:SAMPLES]]
    samples = [
        replace(question.contract, id=-1, program=program).to_json()
        for program, question in zip(unasked, cycle(questions))
    ]
    described = [describe_question(truth, question) for question in questions]
    task = {
        "budget": preset.budget,
        "resetCost": RESET_COST,
        "starts": STARTS,
        "questions": described,
        "samples": samples,
        "findingRule": asdict(RULE),
    }
    explored = [start.state for start in truth.starts.of("explore", STARTS).starts]
    live = export_live_world(media, preset, world, explored)
    return {
        # The story's own choice would point to a dial that matters.
        "live": {**live, "pulse": {**live["pulse"], "dial": 0, "level": 1}},
        "wiring": describe_wiring(media, world),
        "src": media.data("questions.json", task),
        "mechanisms": [asdict(mechanism) for mechanism in mechanisms],
        "equations": list(world.family.equations),
        "budget": preset.budget,
        "questions": len(questions),
        "longest": max(question.ticks for question in questions),
        "issued": len(contract_set.predictions),
        "draws": grammar.truth_starts,
        "starts": STARTS,
        "reset_cost": RESET_COST,
        "baseline": _lookups_skill(preset, seed, described),
    }


def _lookups_skill(preset: Preset, seed: int, questions: list[dict[str, Any]]) -> float:
    """It explores as in a real episode, and then answers these questions alone."""
    rng = np.random.default_rng(0)
    with Episode(preset, seed, "", threads=1) as episode:
        episode.truth_cache.stop_background()  # The other contracts' truth is not needed.
        experiments = survey(Client(episode.handle), briefing_for(preset), rng)
    return fmean(
        skill(Forecast.from_samples(samples), question["truth"], question["scale"])
        for question in questions
        for samples in forecasts(experiments, [Contract(**question["contract"])], rng)
    )
