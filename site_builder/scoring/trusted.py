"""Runs the tutorial's own policies and theory in this process, so a build needs no `os.fork`."""

from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

import numpy as np

from physim.sandbox import Replay, Sandbox


class TrustedCode(Sandbox):
    """It confines nothing. Give it no code but the project's."""

    def policy(self, code: str, dials: int, seed: int = 0) -> Any:
        policy, memory = _load(code, seed)["policy"], dict[Any, Any]()

        def act(tick: int, gauges: Any) -> Any:
            return np.clip(policy(tick, list(gauges), memory), -1, 1)

        return nullcontext(SimpleNamespace(act=act, clipped=False, output=""))

    def replay(self, code: str, history: Any, dials: Any, seed: int = 0) -> Replay:
        theory = _load(code, seed)
        state, gauges = theory["init"](history), np.empty((len(dials), len(history[0])))
        for tick, row in enumerate(np.asarray(dials, float)):
            state, gauges[tick] = theory["step"](state, row)
        return Replay(gauges, "")


def _load(code: str, seed: int) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(code, names)
    names["rng"] = np.random.default_rng(seed)  # The theory's own is not seeded.
    return names
