"""Seeds every usual source of randomness, so that running the code again gives the same."""

import os
import random
from typing import Any

import numpy as np


def seed_everything(seed: int) -> None:
    entropy = random.Random(f"entropy {seed}")
    random.seed(f"random {seed}")
    np.random.seed(seed)  # noqa: NPY002 (agents use the legacy functions too)
    # `default_rng()`, `secrets` and `SystemRandom` all draw from this one function.
    vars(os)["urandom"] = vars(random)["_urandom"] = entropy.randbytes
    seed_generator = random.Random.seed

    def seed_from_entropy(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_generator(self, entropy.getrandbits(128) if a is None else a, version)

    random.Random.seed = seed_from_entropy  # type: ignore[method-assign]
