"""An episode by the network method: rounds of experiment and fitting, and then the answers."""

from typing import Any

import numpy as np

from physim.agents.scientist.network.answers import Forecaster, policy_code, theory_code
from physim.agents.scientist.network.design import informative_programs, screening_program
from physim.agents.scientist.network.structure import Effort, fit_model
from physim.agents.survey import record_rows
from physim.arrays import Floats
from physim.interface.client import Client

TICKS = 700
"""About how long an experiment should be."""
# The share of the experiments that is done by the end of each round.
_ROUNDS = (0.25, 0.4, 0.55, 0.7, 0.85, 1)
_QUICK = Effort(variables=8, tries=4, kept=3, networks=8)
_THOROUGH = Effort(variables=28, tries=16, kept=6, networks=48)


def study(lab: Client, count: int, ticks: int, rng: np.random.Generator) -> dict[str, Any]:
    """Spends the budget on so many experiments, of so many ticks each."""
    dials, readings, ports = list[Floats](), list[Floats](), lab.status().dials
    for share in _ROUNDS:
        more = round(share * count) - len(dials)
        if dials:
            model = fit_model(np.array(dials), np.array(readings), _QUICK, rng)
            programs = list(informative_programs(more, ticks, model, rng))
        else:
            programs = [screening_program(ticks, ports, rng) for _ in range(more)]
        for rows in programs:
            if dials:
                lab.reset()
            dials.append(rows)
            readings.append(record_rows(lab, rows))
    contracts, data = lab.ready(confirm=True), (np.array(dials), np.array(readings))
    model = fit_model(*data, _THOROUGH, rng)
    samples = Forecaster(model, *data, rng).forecasts(contracts.predictions)
    answers = zip(contracts.predictions, samples, strict=True)
    lab.answer([{"id": contract.id, "samples": each.tolist()} for contract, each in answers])
    for goal in contracts.preparations:
        lab.answer_prep(goal.id, policy_code(model, goal, rng))
    if code := theory_code(model):
        lab.submit_theory(code)
    lab.finish()
    return {"sensed_variables": model.seen.shape[2], "links": model.links}
