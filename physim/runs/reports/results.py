"""The results of one run or several, for commands and notebooks alike."""

import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from physim.errors import PhysimError
from physim.host.extras import require
from physim.runs.records.folder import read_record, record_files
from physim.runs.records.record import Record
from physim.runs.reports import formats, page
from physim.runs.reports.choice import choose_names
from physim.runs.reports.curves import Curve, curves_of, lone_points
from physim.runs.reports.figures import Figure, curves_figure, headline_figure
from physim.runs.reports.headline import TOKENS, Headline, headlines_of, limited, tokens_of
from physim.runs.reports.mechanisms import count_explored
from physim.runs.reports.summary import Row, rows_of
from physim.runs.reports.tables import ReportTables, tabulate
from physim.runs.suites import SUITES


class Results:
    """Records, with their means and headlines. In a notebook it shows as tables."""

    def __init__(
        self,
        records: Mapping[Path, Record] | Iterable[Record],
        against: str | None = None,
        only: str | Iterable[str] = (),
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.records = list(records.values() if isinstance(records, Mapping) else records)
        self._files = records if isinstance(records, Mapping) else {}
        self._only, self._labels = [only] if isinstance(only, str) else list(only), labels or {}
        self._against = against and self._labels.get(against, against)

    @cached_property
    def rows(self) -> list[Row]:
        """One for each agent on each world."""
        rows = self._chosen(self._all_rows)
        if self._only and not rows:
            raise PhysimError("--only: names only shipped baselines. Add an agent that was played.")
        return rows

    @cached_property
    def headlines(self) -> list[Headline]:
        """With any suite's shipped baselines. Those of the same episodes come highest first."""
        baselines = [record for record in self._baselines if record.agent in self._names]
        return [
            replace(each, rows=self._chosen(each.rows)) if each.is_shipped else each
            for each in headlines_of(self.rows, baselines)
        ]

    @cached_property
    def tables(self) -> ReportTables:
        return tabulate(self.rows, self.headlines, self._curves, self._against)

    def episodes(self) -> list[dict[str, Any]]:
        """A flat row for each episode."""
        return [_flat(row, record) for row in self.rows for record in row.records]

    def to_frame(self) -> Any:
        """`episodes` as a pandas DataFrame."""
        require("pandas", "notebook")
        import pandas

        return pandas.DataFrame(self.episodes())

    def to_csv(self) -> str:
        return formats.as_csv(self.episodes())

    def to_markdown(self) -> str:
        return formats.as_markdown(self.tables)

    def to_latex(self, name: str = "physim") -> str:
        """The name is part of each table's label, as in `tab:physim-headline`."""
        return formats.as_latex(self.tables, name)

    def figure(self) -> Figure:
        """The headlines with their intervals, as SVG text that a notebook draws."""
        return headline_figure(self.headlines)

    def curves(self) -> Figure:
        """The headline against ticks and tokens, for agents that played several budgets."""
        return curves_figure(self._curves, lone_points(self._curves, self.headlines))

    def write_html(self, path: str | Path, truth: bool = False) -> None:
        """Of an episode under a private salt it shows only the scores, unless `truth` is set."""
        has_headlines = any(title.startswith("Headline") for title in self.tables.tables)
        is_drawn = has_headlines and any(each.score for each in self.headlines)
        drawn = [self.figure] * is_drawn + [self.curves] * bool(self._curves)
        figures: list[str] = [draw() for draw in drawn]
        page.write_page(Path(path), self.rows, figures, self.tables, self._files, truth)

    def __repr__(self) -> str:
        self.tables.print(text := io.StringIO())
        return text.getvalue()

    def _repr_html_(self) -> str:
        return page.tables_html(self.tables)

    @cached_property
    def _all_rows(self) -> list[Row]:
        return rows_of(self.records)

    @cached_property
    def _baselines(self) -> list[Record]:
        """Those that the suites ship, unless they were played here too."""
        names = {record.suite or "" for record in self.records} & SUITES.keys()
        present = {(r.suite, r.salt_fingerprint, r.agent, r.entry) for r in self.records}
        shipped = (record for name in sorted(names) for record in SUITES[name].baselines())
        return [
            r for r in shipped if (r.suite, r.salt_fingerprint, r.agent, r.entry) not in present
        ]

    @cached_property
    def _names(self) -> dict[str, str]:
        known = {row.agent for row in self._all_rows} | {each.agent for each in self._baselines}
        return choose_names(known, self._only, self._labels)

    @cached_property
    def _curves(self) -> list[Curve]:
        return curves_of(self.rows)

    def _chosen(self, rows: list[Row]) -> list[Row]:
        names = self._names
        return [
            row if names[row.agent] == row.agent else replace(row, agent=names[row.agent])
            for row in rows
            if row.agent in names
        ]


def load_results(
    *folders: str | Path,
    against: str | None = None,
    only: str | Iterable[str] = (),
    labels: Mapping[str, str] | None = None,
) -> Results:
    """The results in folders that `physim eval` or `physim.evaluate` wrote.

    `only` chooses among the agents and shipped baselines, and `labels` gives some other names.
    """
    records = {path: read_record(path) for path in record_files(map(Path, folders))}
    return Results(records, against, only, labels)


def _flat(row: Row, record: Record) -> dict[str, Any]:
    def fields(names: str) -> dict[str, Any]:
        return {name: getattr(record, name) for name in names.split()}

    return {
        "agent": row.agent,
        **fields("world seed status prediction"),
        "prediction_limited": record.prediction and limited(record.prediction),
        **fields("preparation theory reward"),
        "mechanisms": record.mechanisms_tested or None,
        "mechanisms_found": record.mechanisms_found if record.mechanisms_tested else None,
        **fields("coverage answered questions ticks_used budget tokens seconds attempts error"),
        "told": row.told,
        "track": row.track,
        **fields("briefed shell confinement suite entry agent_digest"),
        "options": json.dumps(record.options, ensure_ascii=False),
        "tools_off": " ".join(record.tools_off),
        **fields("budget_scale salt_fingerprint world_version world_digest draw_digest"),
        **fields("scoring_version package_version server"),
        "stopped": record.details.get("stopped"),
        "mechanisms_explored": count_explored(record),
        **{kind: tokens_of(kind, record) for kind in TOKENS},
    }
