"""What judging "explored" adds to an episode: `python benchmarks/exploration.py G1 M4`.

The baseline is the rest of the same episode's processor time, with no truth in the cache. It
leaves out drawing the world and compiling its rule, so it is the least that a cold episode costs.
"""

import sys
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

from episode import empty_truth_cache

from physim import hold
from physim.agents.lookup import lookup
from physim.environments.worlds.session import briefing_for
from physim.evaluator import Episode, handlers
from physim.evaluator.scores.exploration import explored_at
from physim.evaluator.truth import TruthCache
from physim.interface.client import Client
from physim.presets import Preset, draw_preset, draw_world

SEED = 1


def one_dial(lab: Client, briefing: object) -> None:
    """It leaves most unexplored, and so has all its experiments played again."""
    status = lab.status()
    push = [1] + [0] * (status.dials - 1)
    for _ in range(status.budget_left // 400):
        lab.run([hold(300, push), hold(100, [0] * status.dials)])


def seconds(preset: Preset, agent: Callable[..., Any]) -> tuple[float, float]:
    """On exploring, and on all else."""
    judging = []

    def timed(*arguments: Any) -> Any:
        began = time.thread_time()
        ticks = explored_at(*arguments)
        judging.append(time.thread_time() - began)
        return ticks

    began = time.process_time()
    with mock.patch.object(handlers, "explored_at", timed), Episode(preset, SEED, "") as episode:
        agent(Client(episode.handle), briefing_for(preset))
        episode.conclude()
    return sum(judging), time.process_time() - began - sum(judging)


if __name__ == "__main__":
    for level in sys.argv[1:] or ["G1", "G2", "G3", "G4", "G5", "M4", "M8"]:
        preset = draw_preset(level, SEED, "")
        (world := draw_world(preset, SEED, "")).start()
        with empty_truth_cache():
            began = time.process_time()
            TruthCache(world, preset, threads=1).prepare()
            truth = time.process_time() - began
            for agent in lookup, one_dial:
                added, rest = seconds(preset, agent)
                share = added / (truth + rest)
                print(
                    f"{level} {agent.__name__}: {added:.2f} s on {truth + rest:.1f} s, {share:.0%}"
                )
