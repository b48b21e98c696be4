import numpy as np

from physim.engine.world import World, derive
from physim.equations.family import EquationFamily
from physim.equations.schema import EquationTables
from physim.equations.system import System
from physim.generator.kinds import KINDS
from physim.generator.levels import LEVELS
from physim.schema.instance import FieldDial, FixedGauge, Instance


def unscreened(level, names, seed):
    """A world of just these kinds, which nothing has screened. Dial n pushes input n + 1."""
    level = LEVELS[level]
    kinds = [(role, KINDS[name]) for role, name in zip(level.roles[-1], names, strict=False)]
    composition = level.compose(kinds, 8, np.random.default_rng(seed))
    system = System(EquationTables(**composition.tables()), level.side)
    family = EquationFamily(system, "test", 0, 1)
    radius = 6.0 if level.id == "G4" else 1000.0
    secret = derive(b"test", seed)
    instance = Instance(
        secret=secret.hex(),
        dials=[
            FieldDial(input=i, centre=[0, 0], radius=radius, strength=1) for i in composition.inputs
        ],
        gauges=[FixedGauge(senses={"u": 1}, centre=[0, 0], radius=2, gain=1, offset=0, noise=0)],
    )
    parameters = composition.draft.parameters | dict.fromkeys(names, 1.0)
    wiring = instance.wiring(level.side)
    return World("test", 1, seed, level.side, family, parameters, wiring, 0, secret)
