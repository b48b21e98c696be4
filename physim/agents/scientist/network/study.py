"""An episode by the network method: the experiments, one fit, and then the answers."""

from typing import Any

import numpy as np

from physim.agents.scientist.network.answers import Forecaster, policy_code, theory_code
from physim.agents.scientist.network.design import pushing_program, screening_program
from physim.agents.scientist.network.structure import fit_model
from physim.agents.scientist.variables import find_variables
from physim.agents.survey import record_rows
from physim.arrays import Floats
from physim.interface.client import Client

TICKS = 700
"""About how long an experiment should be."""
_SCREENING_SHARE = 1 / 6
_PUREST, _MOST_VARIABLES = 6, 40


def study(lab: Client, count: int, ticks: int, rng: np.random.Generator) -> dict[str, Any]:
    """Spends the budget on so many experiments, of so many ticks each."""
    ports, screenings = lab.status().dials, max(1, round(_SCREENING_SHARE * count))
    designs = [screening_program] * screenings + [pushing_program] * (count - screenings)
    dials, records = np.array([design(ticks, ports, rng) for design in designs]), list[Floats]()
    for rows in dials:
        if records:
            lab.reset()
        records.append(record_rows(lab, rows))
    contracts, readings = lab.ready(confirm=True), np.array(records)
    # A gauge that is put together from other variables inherits the errors of them all.
    asked = [each.channel for each in (*contracts.preparations, *contracts.predictions)]
    gauges = dict.fromkeys([*find_variables(readings, most=_PUREST).gauges, *asked])
    model = fit_model(dials, readings, list(gauges)[:_MOST_VARIABLES], rng)
    samples = Forecaster(model, readings, rng).forecasts(contracts.predictions)
    answers = zip(contracts.predictions, samples, strict=True)
    lab.answer([{"id": contract.id, "samples": each.tolist()} for contract, each in answers])
    for goal in contracts.preparations:
        lab.answer_prep(goal.id, policy_code(model, goal, rng))
    if code := theory_code(model):
        lab.submit_theory(code)
    lab.finish()
    return {"sensed_variables": model.first.shape[1], "links": model.links}
