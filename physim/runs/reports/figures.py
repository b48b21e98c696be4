"""A report's figures: the headlines, and the curves against ticks and tokens."""

import io
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

from physim.errors import PhysimError
from physim.host.console import inert
from physim.host.files import replacing
from physim.runs.reports.curves import Curve
from physim.runs.reports.estimates import Estimate
from physim.runs.reports.headline import Headline
from physim.runs.reports.tables import conditions_of, ranking_names, with_words

# Each format's metadata is blanked, so that the same records give the same file.
_FORMATS: dict[str, dict[str, None]] = {
    ".svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    ".pdf": {"CreationDate": None},
    ".png": {},
}
_INK, _GREY = "#1b1f27", "#585f6b"
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
_MARKERS = "osD^vPX"
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e2e2e2",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "savefig.bbox": "tight",
    "savefig.dpi": 300,
    "svg.fonttype": "none",
    "svg.hashsalt": "physim",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}
_LONGEST_LABEL = 60
_ROW_INCHES = 0.38


class Figure(str):
    """The text of an SVG file, which can be saved in other formats too."""

    _drawing: Any

    def save(self, path: str | Path) -> None:
        """As SVG, PDF or PNG, by the ending of its name."""
        suffix = check_figure_path(path := Path(path))
        with replacing(path) as scratch:
            scratch.write_bytes(self.encode() if suffix == ".svg" else _file(self._drawing, suffix))

    def _repr_svg_(self) -> str:
        return str(self)


def check_figure_path(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in _FORMATS:
        raise PhysimError(f"{path}: a figure's name must end in .svg, .pdf or .png")
    return suffix


def headline_figure(headlines: list[Headline]) -> Figure:
    """Each headline, over a small mark for each track, or for each world of the only track."""
    if not (drawn := [each for each in headlines if each.score]):
        raise PhysimError("There is no figure to draw: no world has a prediction score.")
    scopes = {each.scope for each in drawn}
    with _drawing(3.6, _ROW_INCHES * (len(drawn) + 0.3)) as drawing:
        axes = drawing.add_axes((0, 0, 1, 1))
        for row, (each, label) in enumerate(zip(drawn, _labels(drawn), strict=True)):
            notes = [f"told: {each.told}"] * bool(each.told) + ["shipped"] * each.is_shipped
            notes += [f"on {each.scope}"] * (len(scopes) > 1)
            _draw_headline(axes, row, each, label, "; ".join(notes))
        _draw_parts(axes, drawn)
        axes.set(yticks=[], ylim=(len(drawn) - 0.3, -0.6))
        axes.set_xlim(min(axes.get_xlim()[0], -0.05), 1.05)
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        axes.grid(axis="x")
        axes.axvline(0, color=_GREY, linewidth=0.8, zorder=1)
        scope = f", on {_plain(*scopes)}" if len(scopes) == 1 else ""
        axes.set_xlabel(f"Headline and 95% interval{scope}")
    return _finished(drawing, "Headline scores with 95% intervals")


def curves_figure(curves: list[Curve], points: list[Headline]) -> Figure:
    """The headline against the ticks used and, if any curve counted them, against tokens."""
    if not curves:
        raise PhysimError(
            "There is no curve to draw: no agent has played the same episodes at two budgets. "
            "Play them with `physim eval --budget-scale 0.25,0.5,1`."
        )
    lines = curves + [[point] for point in points]
    costs = {"ticks_used": "Ticks used in an episode"}
    if any(point.tokens for curve in curves for point in curve):
        costs["tokens"] = "Tokens in and out in an episode"
    labels = _labels([line[-1] for line in lines], has_budget=False)
    with _drawing(1.2 + 2.6 * len(costs), 2.6) as drawing:
        panels = drawing.subplots(1, len(costs), sharey=True, squeeze=False)[0]
        for axes, (cost, title) in zip(panels, costs.items(), strict=True):
            for line, colour, marker in zip(lines, cycle(_COLOURS), cycle(_MARKERS)):
                _draw_curve(axes, line, cost, colour, marker)
            axes.set_xlabel(title)
            axes.set_xlim(left=-0.03 * axes.get_xlim()[1])
            axes.locator_params(axis="x", nbins=4)
            axes.xaxis.set_major_formatter(lambda count, _: _in_short(count))
            axes.grid()
        panels[0].set_ylabel("Headline and 95% interval")
        if len(scopes := {next(p.scope for p in curve if p.is_scaled) for curve in curves}) == 1:
            panels[0].set_title(f"On {_plain(*scopes)}", loc="left", fontsize=9)
        names = [
            label + ", shipped" * end.is_shipped + f" (told: {end.told})" * bool(end.told)
            for label, (*_, end) in zip(labels, lines, strict=True)
        ]
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.07), "ncols": 1 + len(costs)}
        drawing.legend(panels[0].containers, names, **place)
    return _finished(drawing, "Headline scores against their cost")


def _draw_headline(axes: Any, row: int, headline: Headline, label: str, note: str) -> None:
    assert headline.score
    score, face = headline.score, "white" if headline.is_shipped else _INK
    axes.errorbar(score.mean, row, xerr=_reach([score]), fmt="o", ms=5, color=_INK, mfc=face)

    def write(text: str, side: int, rise: float, **style: Any) -> None:
        place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        shift = 32 if side else -6, rise
        axes.annotate(text, (side, row), shift, ha="right", va="center", **place, **style)

    write(label, 0, 3 if note else 0, weight="normal" if headline.is_shipped else "bold")
    write(_plain(note), 0, -7, size=7, color=_GREY)
    write(f"{score.mean:z.2f}".replace("-", "−"), 1, 0)


def _draw_parts(axes: Any, headlines: list[Headline]) -> None:
    has_tracks = len({track for each in headlines for track in each.by_track}) > 1
    splits = [each.by_track if has_tracks else each.by_world for each in headlines]
    if not 1 < len(parts := list({n: 0 for split in splits for n in split})) <= len(_COLOURS):
        return
    marks = []
    for part, colour, marker in zip(parts, _COLOURS, _MARKERS, strict=False):
        scores = {row + 0.3: x.mean for row, split in enumerate(splits) if (x := split.get(part))}
        marks += axes.plot(list(scores.values()), list(scores), marker, ms=3, color=colour)
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": len(parts)}
    axes.legend(marks, list(map(_plain, parts)), handletextpad=0, columnspacing=0.8, **place)


def _draw_curve(axes: Any, line: Curve, cost: str, colour: str, marker: str) -> None:
    points = [
        (x, each.score) for each in line if each.score and (x := getattr(each, cost)) is not None
    ]
    scores, face = [score for _, score in points], "white" if line[0].is_shipped else colour
    style = {"color": colour, "marker": marker, "mfc": face, "ms": 4.5, "elinewidth": 0.8}
    axes.errorbar(
        [x for x, _ in points],
        [score.mean for score in scores],
        _reach(scores),
        capsize=2.5,
        linestyle="-" if len(line) > 1 else "none",
        **style,
    )


def _reach(scores: list[Estimate]) -> list[list[float]]:
    """How far each interval goes below its mean, and above."""
    return [
        [0 if each.low is None else max(0, each.mean - each.low) for each in scores],
        [0 if each.high is None else max(0, each.high - each.mean) for each in scores],
    ]


def _labels(headlines: list[Headline], has_budget: bool = True) -> list[str]:
    """A name that only lists a model's options gives way to that model's, if it is the only one."""

    def short(headline: Headline) -> str:
        first = headline.records[0]
        is_listing = headline.agent == first.agent and first.agent.startswith(f"{first.entry}(")
        return str(first.options.get("model", first.agent)) if is_listing else headline.agent

    names = {each.agent: short(each) for each in headlines}
    uses, labels = Counter(names.values()), []
    conditions, sets = conditions_of(headlines, has_budget), ranking_names(headlines)
    for each, words, which in zip(headlines, conditions, sets, strict=True):
        name = _plain(names[each.agent] if uses[names[each.agent]] == 1 else each.agent)
        if len(name) > _LONGEST_LABEL:  # Names that differ in their options end differently.
            name = f"{name[: _LONGEST_LABEL // 3]}…{name[-_LONGEST_LABEL // 2 :]}"
        labels.append(with_words(name, words) + which)
    return labels


def _plain(text: str) -> str:
    return inert(text).plain


def _in_short(count: float) -> str:
    size, letter = (1e6, "M") if count >= 1e6 else (1e3, "k") if count >= 1e3 else (1, "")
    return f"{count / size:g}{letter}"


@contextmanager
def _drawing(width: float, height: float) -> Iterator[Any]:
    from matplotlib import figure

    with _styled():
        yield figure.Figure((width, height))


def _styled() -> Any:
    """Whatever the user's own settings say, such as to hand text to LaTeX."""
    from matplotlib import style

    return style.context(["default", _STYLE])


def _finished(drawing: Any, title: str) -> Figure:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # An SVG is drawn with its reader's fonts.
        text = _file(drawing, ".svg").decode()
    figure = Figure(f'<svg role="img" aria-label="{title}"{text.partition("<svg")[2].rstrip()}')
    figure._drawing = drawing
    return figure


def _file(drawing: Any, suffix: str) -> bytes:
    with _styled():
        drawing.savefig(content := io.BytesIO(), format=suffix[1:], metadata=_FORMATS[suffix])
    return content.getvalue()
