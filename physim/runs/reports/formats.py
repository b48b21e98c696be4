"""A report as CSV, Markdown or LaTeX. Whatever an agent or its name holds stays text in each."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from physim.host.console import inert
from physim.runs.reports.tables import NOTHING, Cells, ReportTables

_ROWS_ON_A_PAGE = 40
_FIGURES = re.compile(rf"[-+]?[0-9][0-9.,]*%?( \[-?[0-9.]+, -?[0-9.]+\])?|{NOTHING}")
_MINUS = re.compile(r"(?:(?<= )|(?<=\{\[\}))-(?=[0-9])")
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


def as_latex(report: ReportTables, name: str) -> str:
    """The labels are `tab:NAME-TITLE`, so that several reports fit in one paper."""

    def text(value: object) -> str:
        plain = inert(value).plain
        if _FIGURES.fullmatch(plain):
            return plain.replace("-", "$-$").replace("%", r"\%").replace(NOTHING, "--")
        return _MINUS.sub("$-$", re.sub("-(?=-)", "-{}", plain.translate(_LATEX)))

    def table(caption: str, label: str, rows: Cells) -> Iterator[str]:
        is_figures = [all(_FIGURES.fullmatch(str(row[key])) for row in rows) for key in rows[0]]
        yield rf"\begin{{table}}[tbp]\centering\small\caption{{{text(caption)}}}\label{{{label}}}"
        yield r"\smallskip"
        yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        yield rf"\begin{{tabular}}{{{''.join('lr'[each] for each in is_figures)}}}\toprule"
        yield " & ".join(map(text, rows[0])) + r" \\ \midrule"
        yield from (" & ".join(map(text, row.values())) + r" \\" for row in rows)
        yield "\\bottomrule\\end{tabular}}\\end{table}\n"

    def lines() -> Iterator[str]:
        yield r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}."
        for title, rows in report.tables.items():
            words = re.findall("[a-z0-9]+", f"{name} {title.partition(' (')[0]}".lower())
            label = "tab:" + "-".join(words)
            for part, first in enumerate(range(0, len(rows), _ROWS_ON_A_PAGE), 1):
                names = (f"{title}, continued", f"{label}-{part}") if first else (title, label)
                yield from table(*names, rows[first : first + _ROWS_ON_A_PAGE])
                # LaTeX holds back only so many floats.
                yield from [r"\clearpage"] * (first + _ROWS_ON_A_PAGE < len(rows))
        yield from (f"{text(note)}\n" for note in report.notes + report.citations)

    return "\n".join(lines())
