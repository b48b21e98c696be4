"""A toy family: heat that spreads, leaks away, and feeds itself once it is hot enough."""

import numpy as np

from physim.engine.family import Family, Parameter, View
from physim.engine.symbols import Constant, Drive, Field, Kick, Updates, laplacian, tanh
from physim.engine.world import World


def smoulder(heat: Field, fan: Drive, jolt: Kick, spread: Constant, leak: Constant) -> Updates:
    burning = 0.02 * (1 + tanh(6 * (heat - 0.5)))
    return {"heat": heat + spread * laplacian(heat) + burning - leak * heat + fan + 0.005 * jolt}


class Embers(Family):
    title = "Embers"
    description = "Heat spreads and leaks away. A cell that is hot enough burns, and stays hot."
    equations = (r"\Delta h = D \, \nabla^2 h + b(h) - \lambda h + \text{input}",)
    rules = (smoulder,)
    parameters = {
        "spread": Parameter("D, how fast heat spreads", 0, 0.2),
        "leak": Parameter("λ, how fast heat leaks away", 0.01, 0.2),
    }
    views = (View("Heat", ({"heat": 1},), 0, 1.5),)

    def start(self, world: World, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return {"heat": rng.uniform(0, 0.2, (world.side, world.side))}


FAMILY = Embers()
