"""The baselines' scores on mosaics against their size, for the results page and the home page."""

import math
from typing import Any

from physim.generator.levels import MOSAICS
from physim.runs.suites import SUITES
from site_builder.results.summarise import summarise_headlines, summarise_levels

SUITE = SUITES["core-2"]
CHARTED = ("informed", "scientist", "lookup")
# In percent of the chart. Each baseline is set a little aside, so that intervals do not overlap.
_LEFT, _RIGHT, _TOP, _BOTTOM, _ASIDE = 8, 92, 4, 96, 0.9


def standing() -> dict[str, Any]:
    """Whichever baselines and sizes the suite's file holds."""
    records = SUITE.baselines()
    measured, sizes = summarise_levels(records), []
    for id in SUITE.versions:
        own = measured.get(id, {"agents": {}})
        seeds = max((agent["seeds"] for agent in own["agents"].values()), default=0)
        sizes.append(own | {"id": id, "regions": MOSAICS[id].regions, "seeds": seeds})
    return {
        "suite": SUITE,
        "sizes": [size for size in sizes if size["agents"]],
        "headlines": summarise_headlines(records),
        "chart": _chart(sizes),
    }


def _chart(sizes: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The size runs across in its logarithm. The axis reaches as low as any mean, by halves."""
    scores = {
        agent: {size["id"]: size["agents"].get(agent, {}).get("prediction") for size in sizes}
        for agent in CHARTED
    }
    means = [each["mean"] for own in scores.values() for each in own.values() if each]
    if not means:
        return None
    lowest = max(-1, math.floor(2 * min(*means, -0.1)) / 2)
    first, last = (math.log(sizes[end]["regions"]) for end in (0, -1))
    across = {
        size["id"]: _LEFT + (_RIGHT - _LEFT) * (math.log(size["regions"]) - first) / (last - first)
        for size in sizes
    }

    def down(score: float) -> float:
        return round(_TOP + (_BOTTOM - _TOP) * (1 - min(max(score, lowest), 1)) / (1 - lowest), 1)

    lines = {
        agent: [
            {"x": round(across[id] + _ASIDE * (number - 1), 1)}
            | {
                key: down(each["mean"] if each[key] is None else each[key])
                for key in ("mean", "low", "high")
            }
            for id, each in own.items()
            if each
        ]
        for number, (agent, own) in enumerate(scores.items())
    }
    return {
        "lines": {agent: points for agent, points in lines.items() if points},
        "sizes": {id: round(x, 1) for id, x in across.items()},
        "levels": [{"score": n / 2, "y": down(n / 2)} for n in range(int(2 * lowest), 3)],
    }
