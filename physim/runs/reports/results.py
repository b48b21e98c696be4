"""The results of one run or several, for commands and notebooks alike."""

import io
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from physim.host.extras import require
from physim.runs.records.folder import read_record, record_files
from physim.runs.records.record import Record
from physim.runs.reports import formats, page
from physim.runs.reports.headline import Headline, headlines_of, limited
from physim.runs.reports.summary import Row, rows_of
from physim.runs.reports.tables import ReportTables, tabulate
from physim.runs.suites import SUITES


class Results:
    """Records, with their means and headlines. In a notebook it shows as tables."""

    def __init__(
        self, records: Mapping[Path, Record] | Iterable[Record], against: str | None = None
    ) -> None:
        self.records = list(records.values() if isinstance(records, Mapping) else records)
        self._files = records if isinstance(records, Mapping) else {}
        self._against = against

    @cached_property
    def rows(self) -> list[Row]:
        """One for each agent on each world."""
        return rows_of(self.records)

    @cached_property
    def headlines(self) -> list[Headline]:
        """With any suite's shipped baselines. Those of the same episodes come highest first."""
        names = {record.suite or "" for record in self.records} & SUITES.keys()
        present = {(r.suite, r.salt_fingerprint, r.agent, r.entry) for r in self.records}
        baselines = (record for name in sorted(names) for record in SUITES[name].baselines())
        absent = [
            r for r in baselines if (r.suite, r.salt_fingerprint, r.agent, r.entry) not in present
        ]
        return headlines_of(self.rows, absent)

    @cached_property
    def tables(self) -> ReportTables:
        return tabulate(self.rows, self.headlines, self._against)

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

    def to_latex(self) -> str:
        return formats.as_latex(self.tables)

    def figure(self) -> page.Figure:
        """The headlines with their intervals, as SVG text that a notebook draws."""
        return page.figure(self.headlines)

    def write_html(self, path: str | Path, truth: bool = False) -> None:
        """Of an episode under a private salt it shows only the scores, unless `truth` is set."""
        page.write_page(Path(path), self.rows, self.headlines, self.tables, self._files, truth)

    def __repr__(self) -> str:
        self.tables.print(text := io.StringIO())
        return text.getvalue()

    def _repr_html_(self) -> str:
        return page.tables_html(self.tables)


def load_results(*folders: str | Path, against: str | None = None) -> Results:
    """The results in folders that `physim eval` or `physim.evaluate` wrote."""
    return Results({path: read_record(path) for path in record_files(map(Path, folders))}, against)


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
        **fields("briefed suite entry agent_digest"),
        "options": json.dumps(record.options, ensure_ascii=False),
        "tools_off": " ".join(record.tools_off),
        **fields("budget_scale salt_fingerprint world_version world_digest draw_digest"),
        **fields("scoring_version package_version server"),
        "stopped": record.details.get("stopped"),
    }
