"""What `status` and `answer` tell the agent beyond the bare facts. Nothing here can see a world."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from physim.evaluator.lab.session import Experiment
from physim.interface.answers import Answer
from physim.interface.contracts import STATISTICS, Contract, Measure
from physim.interface.grammar import Grammar
from physim.interface.recipes import Dials, draw_program
from physim.interface.tools import Message

_IDS_NAMED = 12


def sample_contracts(grammar: Grammar, dials: int, gauges: int) -> list[Message]:
    """Drawn as anyone could draw them: from the public recipes, knowing only the ports' counts."""
    rng = np.random.default_rng(0)
    driven = [r for r in grammar.programs if any(step.level is not None for step in r.steps)]
    samples = []
    for recipe, question in ((driven[at], grammar.questions[at]) for at in (0, -1)):
        measure = Measure(
            channel=int(rng.integers(gauges)),
            stat=question.stat,
            window=question.window,
            threshold=0.0 if STATISTICS[question.stat].has_threshold else None,
        )
        samples.append({"program": draw_program(recipe, Dials(dials), rng), **measure.to_json()})
    return samples


def receipt(answers: Mapping[int, Answer], from_theory: int, still_open: int) -> str:
    forms = Counter(answer.form for answer in answers.values())
    parts = [f"{count} as {form}" for form, count in forms.items()]
    parts += [f"{from_theory} from your theory, which is run at finish"] if from_theory else []
    return f"Forecasts received: {', '.join(parts)}. Still open: {still_open}."


def warning(
    answers: Mapping[int, Answer], contracts: Sequence[Contract], experiments: Sequence[Experiment]
) -> str | None:
    """Names the forecasts that lie far outside all that their gauge has read."""
    if not experiments:
        return None
    readings = np.concatenate([experiment.gauges for experiment in experiments])
    lowest, highest = readings.min(axis=0), readings.max(axis=0)
    far = []
    for id, answer in answers.items():
        contract = contracts[id]
        low, high = float(lowest[contract.channel]), float(highest[contract.channel])
        span = high - low
        plausible = {"mean": (low - span / 2, high + span / 2), "sd": (0, span)}
        least, most = plausible.get(contract.stat, contract.range)
        if not least <= sorted(answer.values)[len(answer.values) // 2] <= most:
            far.append(
                f"id {id} ({contract.stat} of gauge {contract.channel}, {low:.2f} to {high:.2f})"
            )
    if not far:
        return None
    more = f" and {len(far) - _IDS_NAMED} more" if len(far) > _IDS_NAMED else ""
    return (
        "These forecasts were accepted, but lie far from anything that their gauge has read (its "
        f"range so far is given): {', '.join(far[:_IDS_NAMED])}{more}. Check their ids and units."
    )
