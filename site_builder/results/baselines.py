"""The baselines in words, and what their scores on a world allow the results page to say."""

from typing import Any, NamedTuple

SOLVED = 0.4
"""A world is open until some agent averages this much."""
CLEAR_LEAD = 0.1


class Baseline(NamedTuple):
    does: str
    told: str
    is_reference: bool = False
    """Whether the evaluator makes it from the true world, without playing."""


_BRIEFED = "The track, and how contracts are drawn"
BASELINES = {
    "guess": Baseline("Runs no experiment, and answers with a wide guess", "Nothing"),
    "resting": Baseline("Answers with what the gauges read at rest", _BRIEFED),
    "pooled": Baseline(
        "Answers with all that its experiments gave, whatever the program", _BRIEFED
    ),
    "displaced": Baseline(
        "Answers with what each gauge read away from rest, whatever the program", _BRIEFED
    ),
    "lookup": Baseline(
        "Runs programs like the contracts’, and answers from the most similar", _BRIEFED
    ),
    "theorist": Baseline(
        "Fits a model of a known form",
        f"{_BRIEFED}. On the teaching set, also the true form of the rule and constants near the "
        "hidden ones. On generated worlds, it uses the form of bulk matter",
    ),
    "scientist": Baseline(
        "Searches for differential equations, or on mosaics fits a network of small models, and "
        "experiments where its candidates disagree",
        "Nothing while it plays. Its library of models was designed with the public grammar in "
        "view, and tuned on G1 to G3 and on mosaics that no suite uses",
    ),
    "redrawn": Baseline(
        "Simulates the world with constants drawn afresh from the public ranges",
        "The true form and wiring",
        True,
    ),
    "mechanism-off": Baseline(
        "Simulates the world with one mechanism switched off", "Everything else", True
    ),
    "nudged": Baseline(
        "Simulates the world with every constant 0.5% off", "Everything, to within 0.5%", True
    ),
    "identical-cells": Baseline(
        "Simulates a mosaic with all the cells of a region made alike", "Everything else", True
    ),
    "reshuffled": Baseline(
        "Simulates a mosaic with the differences between its cells drawn afresh",
        "Everything else",
        True,
    ),
    "informed": Baseline(
        "Estimates a mosaic’s constants from one budget of experiments, and forecasts from that",
        "The form of the equations and the layout (it is linearised at the true constants, so it "
        "is optimistic). It also knows the public ranges and each receptor’s scale",
        True,
    ),
    "one-replay": Baseline("Plays each program once on the true world", "Everything", True),
    "true-distribution": Baseline("Plays each program from 32 starts", "Everything", True),
}


def verdict(world: dict[str, Any]) -> str:
    """What can be said of the lead over the lookup. A claim must hold over its interval."""
    means = {
        name: figures["prediction"]["mean"]
        for name, figures in world["agents"].items()
        if figures["prediction"] and name in BASELINES and not BASELINES[name].is_reference
    }
    if not world["lead"]:
        return "untried"
    if max(means.values()) < SOLVED:
        return "open"
    low, high = world["lead"]["low"], world["lead"]["high"]
    if low is not None and low >= CLEAR_LEAD:
        return "ahead"
    if high is not None and high < CLEAR_LEAD and means["lookup"] >= SOLVED:
        return "level"
    return "undecided"
