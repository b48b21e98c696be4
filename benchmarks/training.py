"""Episodes per processor-hour, without the model: `python benchmarks/training.py [WORLD ...]`.

A stand-in spends the whole budget in 20 experiments, and answers every prediction. It runs no
code. Each seed is played twice under a new salt, so only its second rollout finds anything cached.
"""

import os
import secrets
import sys
import time
from contextlib import closing

import numpy as np

from physim.environments.tasks import Rollout, Task, tasks_of
from physim.environments.worlds import WorldEnvironment
from physim.interface.program import hold

WORLDS = [f"G{level}-train" for level in range(1, 6)]
SEEDS, EXPERIMENTS, GROUP = int(os.environ.get("SEEDS", 3)), 20, 8


def seconds_of_rollout(task: Task) -> float:
    began, rng = time.process_time(), np.random.default_rng(0)
    with closing(Rollout(task)) as rollout:
        lab = rollout.dialogue.lab
        status = lab.status()
        for _ in range(EXPERIMENTS):
            lab.run([hold(status.budget_left // EXPERIMENTS, rng.uniform(-1, 1, status.dials))])
        lab.answer([{"id": each.id, "samples": [0, 1]} for each in lab.ready().predictions])
        rollout.dialogue.end_turn()
        rollout.conclude()
    return time.process_time() - began


if __name__ == "__main__":
    os.environ["PHYSIM_SALT"] = secrets.token_hex(16)
    print(f"world     first s  later s  an hour, alone  an hour, in groups of {GROUP}")
    for world in sys.argv[1:] or WORLDS:
        tasks = tasks_of(WorldEnvironment, SEEDS, world=world, reward="bounded")
        times = [[seconds_of_rollout(task) for _ in range(2)] for task in tasks]
        first, later = np.mean(times, axis=0)
        alone, grouped = 3600 / first, 3600 * GROUP / (first + (GROUP - 1) * later)
        print(f"{world:9} {first:7.1f} {later:8.2f} {alone:15,.0f} {grouped:24,.0f}", flush=True)
