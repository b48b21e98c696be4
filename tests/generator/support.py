import numpy as np

from physim.engine.world import World, derive
from physim.equations.family import EquationFamily
from physim.equations.schema import EquationTables
from physim.equations.system import System
from physim.generator.composing import Composition
from physim.generator.instance import FieldDial, FixedGauge, Instance
from physim.generator.kinds import KINDS
from physim.generator.levels import LEVELS


def planted(level, names, seed):
    """A world of just these kinds, which nothing has screened. Dial n pushes input n + 1."""
    level = LEVELS[level]
    cast = [(slot, KINDS[name]) for slot, name in zip(level.slots[-1], names, strict=False)]
    laws = Composition(level, cast, 8, np.random.default_rng(seed))
    family = EquationFamily(System(EquationTables(**laws.tables()), level.side), "test", 0, 1)
    radius = 6.0 if level.id == "G4" else 1000.0
    secret = derive(b"test", seed)
    instance = Instance(
        secret=secret.hex(),
        dials=[FieldDial(input=i, centre=[0, 0], radius=radius, strength=1) for i in laws.inputs],
        gauges=[FixedGauge(senses={"u": 1}, centre=[0, 0], radius=2, gain=1, offset=0, noise=0)],
    )
    parameters = laws.draft.parameters | dict.fromkeys(names, 1.0)
    wiring = instance.wiring(level.side)
    return World("test", 1, seed, level.side, family, parameters, wiring, 0, secret)
