"""Finds a preparation in a region under no dial, which feedback must steer through a delay."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from physim.arrays import Floats, Singles
from physim.engine.ensemble import Ensemble, Starts
from physim.engine.world import World
from physim.generator.preparations import STARTS, WINDOW, idle_readings, steer, witnessed_by
from physim.host.processors import in_threads
from physim.interface.tools import PREPARATION_STARTS
from physim.schema.instance import Feedback, FixedPreparation

_DEADLINES = (280, 640)
_PROBING_TICKS = 240
_MOST_DIALS, _MOST_WITNESSES = 2, 8
# In units of the range of the starts. A low gain is slow, and a high one overshoots.
_GAINS = (1.2, 3)
# From the middle of that range, the way that the dial pushes best. Many cannot push the other way.
_AIMS = (0, 0.45, 0.9)


def find_remote_preparation(world: World, gauge: int) -> FixedPreparation | None:
    ensemble = Starts(world, threads=None).of("truth", STARTS)
    idle, rng = idle_readings(ensemble, max(_DEADLINES)), world.stream("remote preparation")
    resting = idle[:, _PROBING_TICKS - WINDOW : _PROBING_TICKS, gauge].mean(axis=1, dtype=float)
    lowest, *_, highest = order = np.argsort(resting, kind="stable").tolist()
    few = Ensemble(
        world, [ensemble.starts[at] for at in (lowest, order[STARTS // 2], highest)], None
    )

    def miss(trial: tuple[Feedback, int]) -> float:
        """How far its results lie apart, unless a start that is scored ends among them unaided."""
        ends = [steer(world, origin, *trial)[1][:WINDOW, gauge] for origin in few.origins]
        results = np.mean(ends, axis=1, dtype=float)
        unaided = idle[:PREPARATION_STARTS, trial[1] :][:, :WINDOW, gauge].mean(axis=1)
        is_clear = np.abs(unaided - np.median(results)).min() > np.ptp(results) / 2
        return float(np.ptp(results)) if is_clear else np.inf

    trials = list(product(_witnesses(few.part(1, 2), gauge, resting), _DEADLINES))
    misses = np.array(in_threads(miss, trials, None))
    for at in np.argsort(misses, kind="stable")[:_MOST_WITNESSES]:
        (witness, ticks), is_promising = trials[at], misses[at] < 0.6 * np.ptp(resting)
        if is_promising and (goal := witnessed_by(ensemble, witness, ticks, idle, rng)):
            return goal
    return None


def _witnesses(middling: Ensemble, gauge: int, resting: Floats) -> Iterator[Feedback]:
    """Through the dials that move the gauge most from a middling start."""
    dials, span = middling.world.dials, float(np.ptp(resting))
    settings: Singles = np.kron(np.eye(dials), [[1], [-1]]).astype(np.float32)
    pushes = [np.tile(setting, (_PROBING_TICKS, 1)) for setting in settings]
    ends = middling.tails(pushes, WINDOW)[:, 0, :, gauge].mean(axis=1, dtype=float)
    effects = (ends - np.median(resting)).reshape(dials, 2)
    effects *= np.array([bool(dial.drive) for dial in middling.world.wiring.dials])[:, None]
    # A dial that pushes the same way at both of its ends turns an overshoot into a runaway.
    strengths = np.abs(effects[:, 0] - effects[:, 1])
    for dial in np.argsort(-strengths, kind="stable")[:_MOST_DIALS].tolist():
        up, down = effects[dial]
        for aim, gain in product(_AIMS, _GAINS):
            level = resting.min() + span * (0.5 + aim * np.sign(up + down))
            gain = np.sign(up - down) * gain / span
            yield Feedback(dial=dial, gauge=gauge, level=round(level, 2), gain=round(gain, 2))
