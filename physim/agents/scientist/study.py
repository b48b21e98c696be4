"""An episode from start to finish: rounds of experiment and search, and then the answers."""

from typing import Any

import numpy as np

from physim.agents.baselines import guess
from physim.agents.lookup import policy_for
from physim.agents.scientist.design import disputed_programs, random_program, wiring_of
from physim.agents.scientist.fitting import Filter, Model
from physim.agents.scientist.forecasting import Validation, forecasts
from physim.agents.scientist.kernels import BLOCK
from physim.agents.scientist.search import extended, score, search
from physim.agents.scientist.simulator import Simulator
from physim.agents.scientist.submissions import policy_code, simulator_for, theory_code
from physim.agents.scientist.variables import Variables, find_variables
from physim.agents.survey import Experiment, Floats, record
from physim.interface.client import Client
from physim.interface.program import hold

_TICKS = 900
_LEAST_TICKS = 90
_FEWEST_EXPERIMENTS, _MOST_EXPERIMENTS = 8, 30
_MODELS = 2
# The share of the experiments that is done by the end of each stage, and its rounds of search.
_STAGES = ((0.4, 12), (0.62, 8), (0.85, 12))
_LAST_ROUNDS = 5
_TRUSTED = 0.5  # The least share of a forecast that models must earn to be acted on.


class Study:
    """The experiments so far, and the rival models of them, each with its Kalman filter."""

    def __init__(self, lab: Client, ticks: int, rng: np.random.Generator) -> None:
        status = lab.status()
        self.lab, self.rng = lab, rng
        self.dials, self.readings = (np.empty((0, ticks, n)) for n in (status.dials, status.gauges))
        self.variables: Variables | None = None
        self.filters: list[Filter] = []

    def experiment(self, count: int) -> None:
        _, ticks, dials = self.dials.shape
        if self.filters:
            programs = disputed_programs(count, ticks, self.wiring(), self.simulators(), self.rng)
        else:
            programs = np.array(
                [random_program(ticks, np.eye(dials), self.rng) for _ in range(count)]
            )
        for rows in programs:
            if len(self.dials):
                self.lab.reset()
            readings = record(self.lab, [hold(1, row) for row in rows])
            self.dials, self.readings = np.r_[self.dials, [rows]], np.r_[self.readings, [readings]]

    def search(self, rounds: int) -> None:
        self.variables = find_variables(self.readings, self.variables)
        data = self.variables.data(self.dials, self.readings)
        models: list[Model | None] = [each.model for each in self.filters] or [None] * _MODELS
        size = self.dials.shape[-1], len(self.variables.gauges)
        self.filters = [
            search(extended(model, *size), data, rounds, self.rng, 0 if model else 5)
            for model in models
        ]

    def best(self) -> int:
        return int(np.argmin([score(each) for each in self.filters]))

    def wiring(self) -> Floats:
        return wiring_of(self.filters[self.best()].model.equations)

    def simulators(self) -> list[Simulator]:
        """Their weights are as last fitted, and their starts are those of every experiment."""
        assert self.variables is not None
        data = self.variables.data(self.dials, self.readings)
        filters = (Filter(each.model, data) for each in self.filters)
        return [simulator_for(each, self.variables, self.readings, self.rng) for each in filters]


def study(lab: Client) -> dict[str, Any]:
    status, rng = lab.status(), np.random.default_rng(0)
    room = status.budget_left + status.reset_cost
    count = int(
        np.clip(room // (_TICKS + status.reset_cost), _FEWEST_EXPERIMENTS, _MOST_EXPERIMENTS)
    )
    ticks = min(room // count - status.reset_cost, 4 * _TICKS // 3) // BLOCK * BLOCK
    if ticks < _LEAST_TICKS:
        guess(lab)
        return {}
    work = Study(lab, ticks, rng)
    for share, rounds in _STAGES:
        work.experiment(round(share * count) - len(work.dials))
        work.search(rounds)
    held_back = count - len(work.dials)
    work.experiment(held_back)
    contracts = lab.ready(confirm=True)
    asked = [*contracts.predictions, *contracts.preparations]
    validation = Validation(work.simulators(), work.dials, work.readings, held_back, asked, rng)
    work.search(_LAST_ROUNDS)

    models, best = work.simulators(), work.best()
    samples = forecasts(models, validation, contracts.predictions, status.dials, rng)
    answers = zip(contracts.predictions, samples, strict=True)
    lab.answer([{"id": contract.id, "samples": each.tolist()} for contract, each in answers])
    for goal in contracts.preparations:
        code, passing = policy_code(models[best], work.wiring(), goal, rng)
        if not passing or validation.shares(goal)[:-1].sum() < _TRUSTED:
            code = policy_for(list(map(Experiment, work.dials, work.readings)), goal)
        lab.answer_prep(goal.id, code)
    equations = work.filters[best].model.equations
    if validation.shares()[:-1].sum() > _TRUSTED:
        lab.submit_theory(theory_code([models[best]], equations))
    lab.finish()
    return {
        "sensed_variables": equations.sensed,
        "hidden_variables": len(equations.variables) - equations.sensed,
        "terms": len(equations.terms),
        "validation_skill": round(validation.skill(), 3),
    }
