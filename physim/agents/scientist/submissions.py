"""From fitted models to simulators, and from those to the code of a theory and of policies."""

import inspect
import json
import re
from types import ModuleType

import numpy as np

from physim.agents.scientist import controller, simulator
from physim.agents.scientist.controller import Planner
from physim.agents.scientist.equations import Equations
from physim.agents.scientist.fitting import Filter, Objective
from physim.agents.scientist.forecasting import NOISES
from physim.agents.scientist.kernels import BLOCK, STEPS
from physim.agents.scientist.simulator import STEP, Simulator
from physim.agents.scientist.variables import Variables
from physim.agents.survey import block_means
from physim.arrays import Floats
from physim.interface.contracts import Preparation
from physim.interface.lenient import MAX_CODE_CHARACTERS

_WEIGHT_SAMPLES = 8
_PLANNED_STARTS, _PLANS, _GENERATIONS = 12, 128, 6
_MOST_REVISIONS = 8
_POLICY_WORK = 600_000  # Terms times steps in a start's revisions: a fifth of the sandbox's time.

_THEORY = """
import json

SIMULATORS = {simulators}
NOISES, SHARES = {noises}, {shares}
rng = np.random.default_rng()

def init(history):
    model, noise = divmod(rng.choice(len(SHARES), p=SHARES), len(NOISES))
    return Replay(Simulator(*json.loads(SIMULATORS[model])), NOISES[noise], history, rng)

def step(state, dials):
    return state, state.tick(dials)
"""

_POLICY = """
planner = Planner(Simulator(*{simulator}), {goal}, {wiring}, np.random.default_rng(0))
controller = Controller(planner, {plans}, {revisions})

def policy(t, y, mem):
    return controller.act(t, y)
"""


def simulator_for(
    base: Filter, variables: Variables, readings: Floats, rng: np.random.Generator
) -> Simulator:
    equations, data = base.model.equations, base.data
    states = base.signals[..., 1 + equations.dials :][..., : len(equations.variables)]
    states = np.r_[np.nan_to_num(np.concatenate(states)), base.smoothed_starts()]
    margin = 0.4 * np.ptp(states, axis=0) + 0.02
    known = np.concatenate(np.concatenate([data.seen, block_means(data.dials, STEPS)], axis=-1))
    known, gauges = np.c_[np.ones(len(known)), known], np.concatenate(block_means(readings, BLOCK))
    readout = np.linalg.lstsq(known, gauges)[0]
    misfit = (gauges - known @ readout).var(axis=0) - variables.gauge_noise**2 / BLOCK
    numbers = {
        "weights": _sampled_weights(base, rng),
        "starts": base.smoothed_starts(),
        "noise": np.sqrt(base.model.noise() / STEPS),
        "low": states.min(axis=0) - margin,
        "high": states.max(axis=0) + margin,
        "readout": readout,
        "misfit": 0.7 * np.sqrt(misfit.clip(0)),
        "gauge_noise": variables.gauge_noise,
        "unmixing": variables.unmixing,
        "offsets": variables.offsets,
    }
    return Simulator(equations.source(), numbers)


def _sampled_weights(base: Filter, rng: np.random.Generator) -> Floats:
    """From the Laplace approximation, for the weights in which the rates are linear."""
    equations = base.model.equations
    free = [at for at, each in enumerate(equations.terms) if each.node.startswith("dx")]
    curvature, _ = Objective(base, base.model).quadratic(equations.weights, free)
    powers, axes = np.linalg.eigh(curvature)
    samples = np.tile(equations.weights, (_WEIGHT_SAMPLES, 1))
    steps = rng.normal(size=(_WEIGHT_SAMPLES, len(free))) / np.sqrt(powers.clip(1)) @ axes.T
    samples[:, free] += steps
    return samples


def theory_code(simulators: list[Simulator], shares: Floats, equations: Equations) -> str | None:
    """`shares` are of each simulator at each noise. `equations` head the code, for a reader.

    The simulators with the least shares are left out until the code fits. None if it never does.
    """
    heading = "".join(f"# {line}\n" for line in equations.lines())
    # A theory is replayed too few times for a small share to be worth its risk.
    shares = shares.reshape(len(simulators), -1) ** 2
    kept = list(np.argsort(-shares.sum(axis=1)))
    while kept:
        code = heading + _source(simulator)
        code += _THEORY.format(
            simulators=[_as_json(simulators[at]) for at in kept],
            noises=NOISES,
            shares=(shares[kept] / shares[kept].sum()).ravel().tolist(),
        )
        if len(code) <= MAX_CODE_CHARACTERS:
            return code
        kept.pop()
    return None


def policy_code(
    model: Simulator, wiring: Floats, goal: Preparation, rng: np.random.Generator
) -> str | None:
    """A feedback policy. None if no plan passes in the model, or if the code would be too long."""
    planner = Planner(model, goal.to_json(), wiring, rng)
    starts = model.starts[
        rng.permutation(max(len(model.starts), _PLANNED_STARTS)) % len(model.starts)
    ]
    states = starts[:_PLANNED_STARTS].repeat(_PLANS, axis=0).T.copy()
    plans = planner.random_plans(_PLANNED_STARTS * _PLANS)
    for _ in range(_GENERATIONS):
        losses = planner.losses(plans, states, 0).reshape(_PLANNED_STARTS, _PLANS)
        order = losses.argsort(axis=1)[:, :8] + _PLANS * np.arange(_PLANNED_STARTS)[:, None]
        best = plans[order]
        # Most variants come from a start's own best plans, and some from those of other starts.
        parents = order[:, rng.integers(8, size=_PLANS) // rng.integers(1, 4, _PLANS)]
        parents[:, -_PLANNED_STARTS:] = order[:, 0]
        plans = planner.varied(plans[parents.ravel()])
        plans[::_PLANS] = best[:, 0]
    work = model.weights.shape[1] * (goal.ticks / 2 + goal.hold) / STEP
    code = _POLICY.format(
        simulator=_as_json(model),
        goal=goal.to_json(),
        wiring=wiring.tolist(),
        plans=np.concatenate(best[:, :2]).round(2).tolist(),
        revisions=int(np.clip(_POLICY_WORK // work, 1, _MOST_REVISIONS)),
    )
    code = _source(simulator) + _source(controller) + code
    # The second best, since one plan in many can pass by luck.
    is_possible = np.sort(losses, axis=1)[:, 1].min() < 0.6
    return code if is_possible and len(code) <= MAX_CODE_CHARACTERS else None


def _source(module: ModuleType) -> str:
    return re.sub(r"(?m)^from physim\b.*\n", "", inspect.getsource(module))


def _as_json(model: Simulator) -> str:
    numbers = {name: np.round(value, 6).tolist() for name, value in model.numbers.items()}
    return json.dumps([model.source, numbers], separators=(",", ":"))
