"""What the evaluator itself plays on a world: its references, and the check of its law."""

from collections.abc import Callable

from physim.engine.world import World
from physim.environments.protocol import Result
from physim.environments.story import Story
from physim.environments.worlds.bounded import bounded_scores
from physim.environments.worlds.story import tell
from physim.evaluator import Report, references
from physim.evaluator.truth import TruthCache
from physim.laws import examine, law_of
from physim.presets import Preset

LAW_CHECK, MECHANISM_OFF, TRUE_DISTRIBUTION = "law", "mechanism-off", "true-distribution"
REFERENCES: dict[str, Callable[[Preset, World, TruthCache], Report]] = {
    MECHANISM_OFF: lambda preset, world, truth: references.altered_world(
        truth, law_of(preset).control(world)
    ),
    "one-replay": lambda preset, world, truth: references.one_replay(truth),
    "redrawn": lambda preset, world, truth: references.redrawn(truth),
    "nudged": lambda preset, world, truth: references.nudged(truth),
    TRUE_DISTRIBUTION: lambda preset, world, truth: references.true_distribution(truth),
}
_LONGEST_FINDING = 500


def play(name: str, preset: Preset, world: World, threads: int) -> Result:
    if name != LAW_CHECK:
        report = REFERENCES[name](preset, world, TruthCache(world, preset, threads))
        return Result(report.summary(), tell([], report), bounded=bounded_scores(report, False))
    verdict = examine(law_of(preset), world)
    details = {
        "redraws": world.redraws,
        "holds": bool(verdict.finding.holds),
        "holds_in_control": bool(verdict.control.holds),
        "finding": verdict.finding.summary[:_LONGEST_FINDING],
        "control": verdict.control.summary[:_LONGEST_FINDING],
    }
    return Result({}, Story(details=details))
