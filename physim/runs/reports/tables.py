"""The tables of a report, as the words and figures that every format shows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from physim.errors import PhysimError, quoted, suggestion
from physim.host.console import print_table
from physim.interface.grouping import group_by
from physim.runs.execution.selection import parse_seeds
from physim.runs.reports.curves import Curve
from physim.runs.reports.estimates import Estimate
from physim.runs.reports.headline import Headline, rankings
from physim.runs.reports.mechanisms import FOUND
from physim.runs.reports.notes import notes_on
from physim.runs.reports.summary import METRICS, WITH_A_SHELL, Edition, Row, by_edition, pairs

Cells = list[dict[str, str | int]]
NOTHING = "–"
_HEADLINE = (
    "The headline is the mean over worlds of the mean over seeds of prediction, limited to "
    "[-1, 1]. IQM is the mean of the middle half of those episodes. Coverage is the share of the "
    "truth inside the 80% intervals, and ticks are for one episode."
)
_MECHANISMS = (
    "A mechanism was explored if the agent's own experiments would have read visibly otherwise "
    "without it, beyond what rest shows. It was found if its contracts were predicted well."
)
_TOKENS = "Tokens are means for one episode. The cached tokens are a part of the input."
_HORIZON = (
    "The horizon is the number of regions at which the score falls to one half, on this budget."
)
_UNEVEN = (
    "Agents are ranked only on the same episodes. Where those differ, compare them by their "
    "paired differences."
)
_RANGES_SHOWN = 4


@dataclass(frozen=True)
class ReportTables:
    tables: dict[str, Cells]
    """By their titles. None is empty."""
    notes: list[str]
    citations: list[str]
    """For each headline, one line that names the release, the suite and the conditions."""

    def print(self, file: TextIO | None = None) -> None:
        for title, cells in self.tables.items():
            print(title, file=file)
            print_table(cells, file=file)
        print_table([], *self.notes, *self.citations, file=file)


def tabulate(
    rows: list[Row], headlines: list[Headline], curves: list[Curve], against: str | None
) -> ReportTables:
    agents = {each.agent for each in rows} | {each.agent for each in headlines}
    if against is not None and against not in agents:
        raise PhysimError(f"--against: no agent {quoted(against)}.{suggestion(against, agents)}")
    explaining = _explaining_tables(headlines) | {"By budget": _curve_table(curves)}
    if not any(len(each.rows) > 1 or each.records[0].suite for each in headlines):
        headlines = []  # It would say again what the world's own row says.
    worlds = world_names(rows)
    metrics = [metric for metric in METRICS if any(row.estimates[metric] for row in rows)]
    is_uneven = any(len({row.seeds for row in own}) > 1 for own in by_edition(rows).values())
    scores = [
        {
            "world": worlds[row.edition],
            "agent": row.agent,
            "told": row.told or NOTHING,
            "episodes": len(row.scored),
            "seeds": _in_ranges(row.seeds) if is_uneven else NOTHING,
            **{metric: shown(row.estimates[metric]) for metric in metrics},
        }
        for row in rows
    ]
    differences = [
        {"world": worlds[row.edition], "agent": row.agent} | _difference(other.agent, lead)
        for row, other, lead in pairs(rows, against)
    ]
    tables = {**_headline_tables(headlines, against), **explaining, "Worlds": scores}
    tables["Paired differences"] = differences
    shipped = [row for each in headlines if each.is_shipped for row in each.rows]
    notes = ["In brackets: 95% bootstrap intervals over seeds.", *[_HEADLINE] * bool(headlines)]
    notes += [_HORIZON] * any(each.horizon for each in headlines)
    notes += [_MECHANISMS] * any(title.startswith("Mechanisms") for title in explaining)
    notes += [_TOKENS] * any(title.startswith("Tokens") for title in explaining)
    notes += [_UNEVEN] * (is_uneven or len(rankings(headlines)) > 1)
    return ReportTables(
        {title: _without_empty_columns(cells) for title, cells in tables.items() if cells},
        notes + notes_on(rows, shipped, worlds),
        [_citation(each) for each in headlines if each.score and not each.is_shipped],
    )


def _headline_tables(headlines: list[Headline], against: str | None) -> dict[str, list[Any]]:
    names = headline_names(headlines)
    tracks = list(dict.fromkeys(track for each in headlines for track in each.by_track))
    tables: dict[str, list[Any]] = defaultdict(list)
    for name, each, which in zip(names, headlines, ranking_names(headlines), strict=True):
        who = {"agent": name, "told": each.told or NOTHING}
        tables[f"Headline{which}"].append(
            who | {"on": each.scope, "headline": shown(each.score), "IQM": _number(each.iqm)}
        )
        tables[f"Beside the headline{which}"].append(
            {
                "agent": name,
                "preparation": _number(each.preparation),
                "theory": _number(each.theory),
                "coverage": _number(each.coverage, ".0%"),
                "ticks": _number(each.ticks_used, ",.0f"),
                "failed": each.failures,
                "refused": _number(each.refused or None, ","),
                "retries": _number(each.retries or None, ","),
            }
        )
        if any(score is not None for score in each.by_depth.values()):
            depths = {depth: _number(score) for depth, score in each.by_depth.items()}
            tables[f"On mosaics{which}"].append(
                {"agent": name, "horizon": str(each.horizon or NOTHING)} | depths
            )
        if len(tracks) > 1:
            tables[f"By track{which}"].append(
                who | {t: shown(each.by_track.get(t)) for t in tracks}
            )
    for place in range(len(headlines)):
        for other, lead in _compared(headlines, place, against):
            difference = _difference(names[other], lead, "episodes")
            tables["Paired differences in the headline"].append(
                {"agent": names[place]} | difference
            )
    return tables


def _explaining_tables(headlines: list[Headline]) -> dict[str, list[Any]]:
    tables: dict[str, list[Any]] = defaultdict(list)
    names = headline_names(headlines)
    for name, each, which in zip(names, headlines, ranking_names(headlines), strict=True):
        if each.mechanisms_found is not None:
            shares = each.mechanisms_missed | {FOUND: each.mechanisms_found}
            shares["explored in all"] = each.mechanisms_explored
            tables[f"Mechanisms{which}"].append(
                {"agent": name, "told": each.told or NOTHING}
                | {outcome: _number(share, ".0%") for outcome, share in shares.items()}
            )
        if each.tokens:
            total = {"in and out": _number(each.tokens, ",.0f")}
            tables[f"Tokens{which}"].append({"agent": name} | _token_cells(each) | total)
    return dict(tables)


def _curve_table(curves: list[Curve]) -> list[Any]:
    ends = [curve[-1] for curve in curves]
    return [
        {
            "agent": name,
            "told": point.told or NOTHING,
            "budget": f"×{point.rows[0].edition.budget_scale:g}",
            "episodes": point.episodes,
            "ticks": _number(point.ticks_used, ",.0f"),
            **_token_cells(point),
            "headline": shown(point.score),
        }
        for name, curve in zip(headline_names(ends, has_budget=False), curves, strict=True)
        for point in curve
    ]


def _token_cells(headline: Headline) -> dict[str, str]:
    counts = headline.tokens_by_kind
    return {kind.removesuffix("_tokens"): _number(counts[kind], ",.0f") for kind in counts}


def _compared(
    headlines: list[Headline], place: int, against: str | None
) -> Iterator[tuple[int, Estimate]]:
    """With the agent named, or else with every shipped baseline and the next agent below."""
    if (own := headlines[place]).is_shipped:
        return
    has_next, widest = False, dict[str | int, tuple[int, Estimate]]()
    for number, other in enumerate(headlines):
        is_next = number > place and not (other.is_shipped or has_next)
        is_wanted = other.agent == against if against else other.is_shipped or is_next
        if is_wanted and other is not own and (lead := own.lead_over(other)):
            has_next |= is_next
            # A baseline stands in several rankings, but is compared once.
            key = other.agent if other.is_shipped else number
            if key not in widest or lead.seeds > widest[key][1].seeds:
                widest[key] = number, lead
    yield from widest.values()


def ranking_names(headlines: list[Headline]) -> list[str]:
    """For each, words that tell its episodes from those of the others, if they differ."""
    groups = rankings(headlines)
    names = {
        id(each): f", set {number} ({each.episodes:,} episode{'s' * (each.episodes != 1)})"
        for number, group in enumerate(groups, 1)
        for each in group
    }
    return [names[id(each)] if len(groups) > 1 else "" for each in headlines]


def headline_names(headlines: list[Headline], has_budget: bool = True) -> list[str]:
    """Each one's agent, with its conditions."""
    return [
        with_words(each.agent, ["shipped"] * each.is_shipped + words)
        for each, words in zip(headlines, conditions_of(headlines, has_budget), strict=True)
    ]


def conditions_of(headlines: list[Headline], has_budget: bool) -> list[list[str]]:
    """For each, its handicaps, and its salt if that tells it from the others."""
    salts = {(each.records[0].suite, each.records[0].salt_fingerprint) for each in headlines}
    are_salts_mixed = len(salts) > len({suite for suite, _ in salts})
    editions = (each.rows[0].edition for each in headlines)
    return [
        [edition.salt_in_words] * are_salts_mixed
        + (edition if has_budget else edition.at_any_budget).handicaps
        for edition in editions
    ]


def with_words(name: str, words: list[str]) -> str:
    return f"{name} ({'; '.join(words)})" if words else name


def _citation(headline: Headline) -> str:
    first, edition = headline.records[0], headline.rows[0].edition
    releases = " and ".join(sorted({record.package_version for record in headline.records}))
    conditions = [] if first.suite else [edition.salt_in_words]
    conditions += ["all tools", "full budget"] * (set(edition.handicaps) <= {WITH_A_SHELL})
    conditions += edition.handicaps
    conditions += ["not confined"] * any(r.confinement == "none" for r in headline.records)
    conditions.append(f"told: {headline.told or 'nothing'}")
    conditions.append(f"{headline.failures} of {len(headline.records)} episodes failed")
    conditions += [f"{headline.refused} refused by the provider"] * bool(headline.refused)
    conditions += [f"{headline.retries} retries"] * bool(headline.retries)
    return (
        f"For a paper: {headline.agent} scores {shown(headline.score)} on {headline.scope} "
        f"(physim {releases}; {'; '.join(conditions)})."
    )


def _difference(other: str, lead: Estimate, unit: str = "seeds") -> dict[str, str | int]:
    return {"minus": other, unit: lead.seeds, "paired difference": shown(lead, "+")}


def _in_ranges(seeds: tuple[int, ...]) -> str:
    spans = parse_seeds(seeds).ranges if seeds else ()
    words = [f"{span[0]}" + f"-{span[-1]}" * (len(span) > 1) for span in spans[:_RANGES_SHOWN]]
    return ",".join(words + ["..."] * (len(spans) > _RANGES_SHOWN)) or NOTHING


def _without_empty_columns(cells: list[Any]) -> Cells:
    keys = [key for key in cells[0] if any(row[key] != NOTHING for row in cells)]
    return [{key: row[key] for key in keys} for row in cells]


def _number(value: float | None, form: str = "z.2f") -> str:
    return NOTHING if value is None else format(value, form)


def shown(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return NOTHING
    interval = "" if estimate.low is None else f" [{estimate.low:z.2f}, {estimate.high:z.2f}]"
    return f"{estimate.mean:{sign}z.2f}{interval}"


def world_names(rows: list[Row]) -> dict[Edition, str]:
    """A world's id and handicaps, with whatever tells it from other editions in the report."""
    by_world = group_by({row.edition for row in rows}, lambda edition: edition.world)
    forms = {
        "salt_in_words": "{}",
        "world_version": "v{}",
        "scoring_version": "scoring {}",
        "world_digest": "#{:.6}",
    }

    def name(edition: Edition) -> str:
        alike, words = by_world[edition.world], [edition.world]
        for key, form in forms.items():
            own = getattr(edition, key)
            if any(getattr(other, key) != own for other in alike):
                words.append(form.format(own))
                alike = [other for other in alike if getattr(other, key) == own]
        return " ".join(words + edition.handicaps)

    return {edition: name(edition) for editions in by_world.values() for edition in editions}
