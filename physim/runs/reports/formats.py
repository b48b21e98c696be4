"""A report as CSV, Markdown or LaTeX. Whatever an agent or its name holds stays text in each."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from physim.host.console import inert
from physim.runs.reports.tables import NOTHING, ReportTables

_FIGURES = re.compile(rf"[-+]?[0-9][0-9.,]*%?( \[-?[0-9.]+, -?[0-9.]+\])?|{NOTHING}")
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]")  # noqa: RUF001
_MARKDOWN = str.maketrans(
    {c: f"\\{c}" for c in "\\`*_[]{}"} | {c: f"&#{ord(c)};" for c in "<>&|~$"}
)
_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "#$%&_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}
    | {
        character: f"\\text{name}{{}}"
        for character, name in zip(
            '\\^~<>|"`×',
            "backslash asciicircum asciitilde less greater bar quotedbl asciigrave times".split(),  # noqa: SIM905
            strict=True,
        )
    }
)


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return ("'" if _FORMULA.match(value) else "") + inert(value).plain

    text = io.StringIO()
    text.write(",".join(rows[0]) + "\n")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(cell, row.values()) for row in rows)
    return text.getvalue()


def as_markdown(report: ReportTables) -> str:
    def text(value: object) -> str:
        plain = inert(value).plain
        return plain if _FIGURES.fullmatch(plain) else plain.translate(_MARKDOWN)

    def lines() -> Iterator[str]:
        for title, rows in report.tables.items():
            yield f"### {title}\n"
            yield f"| {' | '.join(map(text, rows[0]))} |\n{'|---' * len(rows[0])}|"
            yield from (f"| {' | '.join(map(text, row.values()))} |" for row in rows)
            yield ""
        for note in report.notes + report.citations:
            # A note may begin with an agent's name, which must not open a heading or a list.
            yield "- " + re.sub(r"^(?:[#+=\s-]|\d)", lambda c: f"&#{ord(c[0])};", text(note))

    return "\n".join(lines()) + "\n"


def as_latex(report: ReportTables) -> str:
    def text(value: object) -> str:
        plain = inert(value).plain
        if _FIGURES.fullmatch(plain):
            return plain.replace("-", "$-$").replace("%", r"\%").replace(NOTHING, "--")
        return re.sub("-(?=-)", "-{}", plain.translate(_LATEX))

    def lines() -> Iterator[str]:
        yield r"% Needs \usepackage{booktabs} and \usepackage[T1]{fontenc}."
        for title, rows in report.tables.items():
            yield rf"\begin{{table}}\centering\small\caption{{{title}}}"
            yield rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}\toprule"
            yield " & ".join(map(text, rows[0])) + r" \\ \midrule"
            yield from (" & ".join(map(text, row.values())) + r" \\" for row in rows)
            yield "\\bottomrule\\end{tabular}\\end{table}\n"
        yield from (f"{text(note)}\n" for note in report.notes + report.citations)

    return "\n".join(lines())
