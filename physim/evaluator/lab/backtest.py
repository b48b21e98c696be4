"""A theory against the agent's own experiments. Only readings that it paid for are used."""

from collections.abc import Sequence

import numpy as np

from physim.arrays import Singles
from physim.evaluator.lab.session import Experiment
from physim.interface.contracts import HISTORY_TICKS
from physim.interface.observe import DECIMALS, by_gauge, noise_of
from physim.interface.tools import Message, failure
from physim.sandbox import CodeError, Sandbox

_LARGEST_ERROR = 1e6
_SHORT_HISTORY = (
    f"Some starts did not open with {HISTORY_TICKS} ticks at rest, so their history repeats the "
    "few readings at rest that there were, or else the first reading."
)


def backtest(sandbox: Sandbox, code: str, experiments: Sequence[Experiment]) -> Message:
    """The theory is run once through each fresh start and the experiments that followed it."""
    squares: dict[int, Singles] = {}
    printed, lacks_history = "", False
    firsts = [experiment.number for experiment in experiments if experiment.fresh_start]
    for first, after_last in zip(firsts, [*firsts[1:], len(experiments)], strict=True):
        chain = experiments[first:after_last]
        dials = np.concatenate([experiment.dials for experiment in chain])
        gauges = np.concatenate([experiment.gauges for experiment in chain])
        # The readings before a start were never paid for, so its opening rest stands in for them.
        rest = _opening_rest(dials)
        lacks_history |= rest < HISTORY_TICKS
        history = gauges[np.arange(-HISTORY_TICKS, 0) % max(rest, 1)]
        try:
            replay = sandbox.replay(code, history, dials[rest:], seed=first)
        except CodeError as error:
            place = f"from tick {rest} of experiment {first} onward: "
            return failure("theory_failed", place + str(error), error.line) | {
                "printed": error.output
            }
        printed = printed or replay.output
        errors = np.clip(replay.gauges - gauges[rest:], -_LARGEST_ERROR, _LARGEST_ERROR)
        ends = np.cumsum([len(experiment.dials) for experiment in chain]) - rest
        parts = np.split(errors**2, np.maximum(ends[:-1], 0))
        squares |= {number: part for number, part in enumerate(parts, first) if len(part)}
    noise = noise_of(np.concatenate([experiment.gauges for experiment in experiments]))
    reply = _errors(squares, noise, experiments) | {"printed": printed}
    return reply | ({"note": _SHORT_HISTORY} if lacks_history else {})


def _opening_rest(dials: Singles) -> int:
    """How many of the first ticks serve as the history. Some are always left to compare."""
    rest = min(HISTORY_TICKS, int(np.append(dials.any(axis=1), True).argmax()))
    return rest if rest < len(dials) else rest // 2


def _errors(
    squares: dict[int, Singles], noise: Singles, experiments: Sequence[Experiment]
) -> Message:
    """`squares` covers the last ticks of each experiment, after any that served as the history."""
    everything = np.concatenate(list(squares.values()))
    rmse, gauges = np.sqrt(everything.mean(axis=0)), range(len(noise))
    each = {number: np.sqrt(part.mean(axis=0)) for number, part in squares.items()}
    worst = max(each, key=lambda number: float((each[number] / noise).max()))
    ratios = each[worst] / noise
    misses = squares[worst][:, ratios.argmax()]
    onset = len(experiments[worst].dials) - len(misses) + int((misses >= misses.mean()).argmax())
    return {
        "summary": f"Over {len(everything):,} ticks, the median gauge's error is "
        f"{np.median(rmse / noise):.2f} times its noise. The worst is {ratios.max():.2f} times, "
        f"for gauge {ratios.argmax()} in experiment {worst}, "
        f"where the error first reaches that size at tick {onset}.",
        "noise": by_gauge(gauges, noise),
        "rmse": by_gauge(gauges, rmse),
        "rmse_by_experiment": {str(n): row.round(DECIMALS).tolist() for n, row in each.items()},
    }
