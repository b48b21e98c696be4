"""What the evaluator itself plays on a world: its references, and the check of its law."""

from collections.abc import Callable

from physim.engine.world import World
from physim.environments.protocol import Json, Result
from physim.environments.story import Story
from physim.environments.worlds.bounded import bounded_scores
from physim.environments.worlds.story import tell
from physim.evaluator import Report
from physim.evaluator.scores import references
from physim.evaluator.scores.grading import grade_answers
from physim.evaluator.scores.report import mean_skill
from physim.evaluator.truth import TruthCache
from physim.generator.levels import TRACKS
from physim.laws import examine, law_of
from physim.presets import Preset

LAW_CHECK, MECHANISM_OFF, TRUE_DISTRIBUTION = "law", "mechanism-off", "true-distribution"
IDENTICAL_CELLS, RESHUFFLED, INFORMED = "identical-cells", "reshuffled", "informed"
FOR_MOSAICS = ("displaced", IDENTICAL_CELLS, RESHUFFLED, INFORMED)
"""Baselines and references that the ladder of the other worlds leaves out."""
REFERENCES: dict[str, Callable[[Preset, World, TruthCache], Report]] = {
    MECHANISM_OFF: lambda preset, world, truth: references.altered_world(
        truth, law_of(preset).control(world)
    ),
    "one-replay": lambda preset, world, truth: references.one_replay(truth),
    "redrawn": lambda preset, world, truth: references.redrawn(truth),
    "nudged": lambda preset, world, truth: references.nudged(truth),
    IDENTICAL_CELLS: lambda preset, world, truth: references.identical_cells(truth),
    RESHUFFLED: lambda preset, world, truth: references.reshuffled(truth),
    INFORMED: lambda preset, world, truth: references.informed(truth),
    TRUE_DISTRIBUTION: lambda preset, world, truth: references.true_distribution(truth),
}
_LONGEST_FINDING = 500


def play(name: str, preset: Preset, world: World, threads: int) -> Result:
    truth = TruthCache(world, preset, threads)
    if name == LAW_CHECK:
        return Result({}, Story(details=_contract_facts(truth) | _law_facts(preset, world, truth)))
    report = REFERENCES[name](preset, world, truth)
    return Result(report.summary(), tell([], report), bounded=bounded_scores(report, False))


def _contract_facts(truth: TruthCache) -> Json:
    asked = truth.contract_set()
    blanks = [None] * len(asked.predictions)
    return {
        "measures": len({prediction.measure for prediction in asked.predictions}),
        "preparations": len(asked.goals),
        "blank": mean_skill(grade_answers(asked.predictions, truth.truth(), blanks)),
    }


def _law_facts(preset: Preset, world: World, truth: TruthCache) -> Json:
    if preset.track in TRACKS and (mechanisms := references.one_replay(truth).mechanisms):
        weakest = min(mechanisms, key=lambda mechanism: mechanism.cost)
        return {"mechanisms": len(mechanisms), "weakest": weakest.kind, "cost": weakest.cost}
    verdict = examine(law_of(preset), world)
    return {
        "redraws": world.redraws,
        "holds": bool(verdict.finding.holds),
        "holds_in_control": bool(verdict.control.holds),
        "finding": verdict.finding.summary[:_LONGEST_FINDING],
        "control": verdict.control.summary[:_LONGEST_FINDING],
    }
