"""An episode from start to finish: rounds of experiment and search, and then the answers."""

from itertools import cycle
from typing import Any

import numpy as np

from physim.agents.baselines import guess
from physim.agents.lookup import policy_for
from physim.agents.scientist.bumps import find_bump, with_bump
from physim.agents.scientist.design import (
    informative_programs,
    random_program,
    screening_program,
    sweeps,
    wiring_of,
)
from physim.agents.scientist.fitting import Filter
from physim.agents.scientist.forecasting import Validation, forecasts
from physim.agents.scientist.kernels import BLOCK
from physim.agents.scientist.network import study as network
from physim.agents.scientist.restarts import crossed, restarted
from physim.agents.scientist.search import extended, score, search
from physim.agents.scientist.simulator import Simulator
from physim.agents.scientist.submissions import policy_code, simulator_for, theory_code
from physim.agents.scientist.variables import Variables, find_variables
from physim.agents.survey import Experiment, record_rows
from physim.arrays import Floats
from physim.interface.client import Client
from physim.interface.contracts import Measure

_LEAST_TICKS, _TICKS, _MOST_TICKS = 90, 900, 1020
_FEWEST_EXPERIMENTS, _MOST_EXPERIMENTS = 8, 28
_MANY_GAUGES, _LEAN_BUDGET = 24, 20_000
_RIVALS = 1
_ROUNDS, _LATER_ROUNDS = 10, 4
# The share of the experiments that is done by the end of each stage, and the stage's restarts:
# whether each keeps the hidden variables, and whether it begins with saturating rates.
_STAGES = (
    (0.4, [(False, True), (False, False)]),
    (0.62, [(False, True)]),
    (0.85, [(True, True)]),
)
_SPARE_TERMS, _GOOD_ENOUGH = 150, 0.75
_TRUSTED = 0.5  # The least share of a forecast that models must earn to be acted on.


class Study:
    """The experiments so far, and the Kalman filters of the best model and then of its rivals."""

    def __init__(self, lab: Client, ticks: int, rng: np.random.Generator) -> None:
        status = lab.status()
        self.lab, self.rng = lab, rng
        self.dials, self.readings = (np.empty((0, ticks, n)) for n in (status.dials, status.gauges))
        self.variables: Variables | None = None
        self.filters: list[Filter] = []

    def experiment(self, count: int) -> None:
        _, ticks, dials = self.dials.shape
        if not self.variables:
            swept = sweeps(ticks, dials)[: count // 3]
            others = (random_program(ticks, np.eye(dials), self.rng) for _ in range(count))
            programs = np.array([*swept, *others][:count])
        elif self.filters[0].model.equations.inputs:
            seen = self.variables.of(self.readings)
            programs = informative_programs(count, seen, self.wiring(), self.simulators(), self.rng)
        else:
            programs = np.array([screening_program(ticks, dials, self.rng) for _ in range(count)])
        for rows in programs:
            if len(self.dials):
                self.lab.reset()
            readings = record_rows(self.lab, rows)
            self.dials, self.readings = np.r_[self.dials, [rows]], np.r_[self.readings, [readings]]

    def refit(self, rivals: int) -> None:
        """Carry on the search from the best model and from some rivals, with all the data."""
        self.variables = find_variables(self.readings, self.variables)
        data = self.variables.data(self.dials, self.readings)
        size = self.dials.shape[-1], len(self.variables.gauges)
        found = [
            search(extended(each.model, *size), data, _LATER_ROUNDS, self.rng)
            for each in self.filters[: 1 + rivals]
        ]
        # There is no model at first, and a model's filter may diverge on new data.
        if not found or not np.isfinite(score(found[0])):
            found[:1] = [search(extended(None, *size), data, _ROUNDS, self.rng, plain_rounds=4)]
        self.filters = [each if np.isfinite(score(each)) else found[0] for each in found]

    def restart(self, keeps_hidden: bool, saturating: bool) -> None:
        best, *rivals = self.filters
        fresh = search(restarted(best, keeps_hidden, saturating), best.data, _ROUNDS, self.rng, 2)
        if not np.isfinite(score(fresh)):
            return
        rivals = sorted([*rivals, max(best, fresh, key=score)], key=score)[:_RIVALS]
        if (child := crossed(best, fresh)) is not best:
            best = search(child.model, best.data, 2, self.rng)
        self.filters = [best, *rivals]

    def try_bumps(self) -> None:
        for variable in range(self.filters[0].model.equations.sensed):
            best = self.filters[0]
            is_known = any(node[0] == "g" for node in best.model.equations.below(f"dx{variable}"))
            if not is_known and (bump := find_bump(best.data, variable)):
                trial = search(with_bump(best, variable, bump), best.data, _LATER_ROUNDS, self.rng)
                self.filters[0] = min(best, trial, key=score)

    def persevere(self) -> None:
        """Restart again while some variable is replayed badly. Small models get more tries."""
        assert self.variables is not None
        means = [Measure(channel=gauge, stat="mean", window=30) for gauge in self.variables.gauges]
        terms = 0
        for saturating in cycle((False, True)):
            terms += max(len(self.filters[0].model.equations.terms), _SPARE_TERMS // 3)
            if terms > _SPARE_TERMS:
                return
            replays = Validation(self.simulators(), self.dials, self.readings, 0, means, self.rng)
            if min(map(replays.skill, means)) > _GOOD_ENOUGH:
                return
            self.restart(False, saturating)

    def wiring(self) -> Floats:
        return wiring_of(self.filters[0].model.equations)

    def simulators(self) -> list[Simulator]:
        """Their weights are as last fitted, and their starts are those of every experiment."""
        assert self.variables is not None
        data = self.variables.data(self.dials, self.readings)
        filters = (Filter(each.model, data) for each in self.filters)
        return [simulator_for(each, self.variables, self.readings, self.rng) for each in filters]


def study(lab: Client) -> dict[str, Any]:
    status, rng = lab.status(), np.random.default_rng(0)
    room = status.budget_left + status.reset_cost
    uses_network = status.gauges >= _MANY_GAUGES and status.budget_left < _LEAN_BUDGET
    length = (network.TICKS if uses_network else _TICKS) + status.reset_cost
    count = int(np.clip(room // length, _FEWEST_EXPERIMENTS, _MOST_EXPERIMENTS))
    ticks = min(room // count - status.reset_cost, _MOST_TICKS) // BLOCK * BLOCK
    if ticks < _LEAST_TICKS:
        guess(lab)
        return {}
    if uses_network:
        return network.study(lab, count, ticks, rng)
    work = Study(lab, ticks, rng)
    for share, restarts in _STAGES:
        work.experiment(round(share * count) - len(work.dials))
        work.refit(rivals=0)
        for restart in restarts:
            work.restart(*restart)
        work.try_bumps()
    work.persevere()
    held_back = count - len(work.dials)
    work.experiment(held_back)
    contracts = lab.ready(confirm=True)
    asked = [*contracts.predictions, *contracts.preparations]
    validation = Validation(work.simulators(), work.dials, work.readings, held_back, asked, rng)
    work.refit(_RIVALS)

    models = work.simulators()
    samples = forecasts(models, validation, contracts.predictions, status.dials, rng)
    answers = zip(contracts.predictions, samples, strict=True)
    lab.answer([{"id": contract.id, "samples": each.tolist()} for contract, each in answers])
    for goal in contracts.preparations:
        is_trusted = validation.shares(goal)[:-1].sum() > _TRUSTED
        code = policy_code(models[0], work.wiring(), goal, rng) if is_trusted else None
        experiments = list(map(Experiment, work.dials, work.readings))
        lab.answer_prep(goal.id, code or policy_for(experiments, goal))
    equations = work.filters[0].model.equations
    shares = validation.shares()[:-1]
    if shares.sum() > _TRUSTED and (code := theory_code(models, shares, equations)):
        lab.submit_theory(code)
    lab.finish()
    return {
        "sensed_variables": equations.sensed,
        "hidden_variables": len(equations.variables) - equations.sensed,
        "terms": len(equations.terms),
        "validation_skill": round(validation.skill(), 3),
    }
