"""What `status` and `answer` tell the agent beyond the bare facts. Nothing here can see a world."""

import copy
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import cycle

import numpy as np

from physim.evaluator.lab.session import Experiment
from physim.interface.answers import Answer
from physim.interface.contracts import STATISTICS, Contract, Measure
from physim.interface.grammar import GoalRecipe, Grammar, QuestionRecipe
from physim.interface.program import Segment
from physim.interface.recipes import Dials, draw_program
from physim.interface.tools import Message

_IDS_NAMED = 12
_DRAWS_OF_A_RECIPE = 6
_SAMPLE_BANDS = {"mean": [0.3, 0.7], "sd": [0.1, 0.3]}


def sample_contracts(grammar: Grammar, dials: int, gauges: int) -> list[Message]:
    """Drawn as anyone could draw them: from the public recipes, knowing only the ports' counts."""
    return copy.deepcopy(_sample_contracts(grammar, dials, gauges))


def sample_preparations(grammar: Grammar, gauges: int) -> list[Message]:
    """The shape of the first public recipe, with a gauge and a band that are made up."""
    return [
        _measure(goal, gauges - 1)
        | {"band": list(_SAMPLE_BANDS.get(goal.stat, [1, 2])), "ticks": goal.longest}
        | {"hold": goal.hold}
        for goal in grammar.preparations[:1]
    ]


@lru_cache(maxsize=32)
def _sample_contracts(grammar: Grammar, dials: int, gauges: int) -> list[Message]:
    """Every question, and every one of a few contrasting programs, at least once."""
    rng = np.random.default_rng(0)
    programs = _contrasting_programs(grammar, dials, rng)
    questions = list({(each.stat, each.window): each for each in grammar.questions}.values())
    places = range(max(len(programs), len(questions)))
    return [
        {"program": program, **_measure(question, int(rng.integers(gauges)))}
        for _, program, question in zip(places, cycle(programs), cycle(questions))
    ]


def _contrasting_programs(
    grammar: Grammar, dials: int, rng: np.random.Generator
) -> list[list[Segment]]:
    """Of many draws: the weakest push, the strongest, most dials at once, and most segments."""
    driven = [r for r in grammar.programs if any(step.level is not None for step in r.steps)]
    draws = [draw_program(recipe, Dials(dials), rng) for recipe in driven * _DRAWS_OF_A_RECIPE]
    traits = []
    for program in draws:
        pushes = np.abs(list(_settings(program)))
        at_once = np.count_nonzero(pushes, axis=1).max()
        traits.append((-pushes.max(), pushes.max(), at_once, len(program)))
    return [draws[at] for at in dict.fromkeys(np.argmax(traits, axis=0))]


def _settings(program: list[Segment]) -> Iterator[list[float]]:
    for segment in program:
        yield from _settings(segment.get("program", []))
        yield from (segment[key] for key in ("u", "u_start", "u_end") if key in segment)


def _measure(recipe: QuestionRecipe | GoalRecipe, channel: int) -> Message:
    threshold = 0.0 if STATISTICS[recipe.stat].has_threshold else None
    return Measure(
        channel=channel, stat=recipe.stat, window=recipe.window, threshold=threshold
    ).to_json()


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
