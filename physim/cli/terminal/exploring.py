"""The commands that run experiments and look back at them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.text import Text

from physim.arrays import Floats
from physim.cli.terminal import notation
from physim.cli.terminal.notebook import LoggedExperiment, Notebook
from physim.cli.terminal.screen import AGENT, Cell, Screen, resampled
from physim.errors import PhysimError
from physim.host.files import read_text
from physim.interface.client import Client, PolicyFailed, Readings
from physim.interface.observe import DEFAULT_WINDOW
from physim.interface.program import Program, parse_program, read_program

_GAUGES_ON_SHOW = 24
_LABEL_COLUMNS = 30
_MAX_CODE_BYTES = 1_000_000


def path_of(text: str) -> Path:
    """A path as it is typed, or as a terminal pastes it, in quotes."""
    name = text.strip().strip("'\"")
    if not name or not name.isprintable():
        raise PhysimError("Expected the name of a file.")
    return Path.home() / name[2:] if name.startswith("~/") else Path(name)


def read_code(text: str) -> str:
    return read_text(path_of(text), _MAX_CODE_BYTES)


def dial_rows(screen: Screen, dials: Floats) -> list[list[Cell]]:
    """A sparkline for each dial that leaves 0, or one for all if they move together."""
    lines = {f"dial {dial}": row for dial, row in enumerate(dials.T) if row.any()}
    if (dials == dials[:, :1]).all():
        lines = {"dials": dials[:, 0]}
    return [
        [name, screen.sparkline(row, -1, 1, _spark_width(screen), ""), f"{row[-1]:.2f}"]
        for name, row in lines.items()
    ]


def _spark_width(screen: Screen) -> int:
    return max(10, screen.width - _LABEL_COLUMNS)


class Exploring:
    def __init__(self, lab: Client, notebook: Notebook, screen: Screen) -> None:
        self._lab, self._notebook, self._screen = lab, notebook, screen
        status = lab.status()
        self._dials, self._gauges = status.dials, status.gauges
        self._watched: list[int] | None = None

    def steps(self, first: str, rest: str) -> None:
        segments = notation.parse_steps(f"{first} {rest}", self._dials)
        program = parse_program(segments, self._dials, self._lab.status().budget_left)
        self._play(program, notation.written(program.to_json()))

    def run(self, text: str) -> None:
        path = path_of(text)
        self._play(read_program(path, self._dials, self._lab.status().budget_left), f"run {path}")

    def policy(self, text: str) -> None:
        length, _, file = text.partition(" ")
        ticks = notation.count(length, "the ticks to run")
        try:
            readings = self._lab.run_policy(read_code(file), ticks, series=True)
        except PolicyFailed as failure:
            self._record(f"policy {failure.readings.ticks_run} {file}", None, failure.readings)
            raise
        self._record(f"policy {text}", None, readings)

    def reset(self, _: str) -> None:
        self._lab.reset()
        self._notebook.resets += 1
        self._screen.say("This is a fresh start, under the same laws.")

    def watch(self, text: str) -> None:
        words = text.lower().replace(",", " ").split()
        if words == ["all"]:
            self._watched = list(range(self._gauges))
        else:
            self._watched = [self._gauge(word) for word in words] or None
        if self._notebook.experiments:
            self.show("")

    def show(self, text: str) -> None:
        screen, experiment = self._screen, self._notebook.find(text)
        low, high = self._notebook.scales()
        rows = [] if experiment.dials is None else dial_rows(screen, experiment.dials)
        shown = self._watched or self._liveliest(experiment)
        for gauge in shown:
            series = experiment.readings[:, gauge]
            line = screen.sparkline(series, low[gauge], high[gauge], _spark_width(screen), AGENT)
            tail = series[-DEFAULT_WINDOW:]
            rows.append([f"gauge {gauge}", line, f"{tail.mean():.2f}", f"{tail.std():.2f}"])
        screen.heading(f"Experiment {experiment.number}: {experiment.description}")
        screen.table(["", f"{len(experiment.readings):,} ticks", ">ends at", ">sd"], rows)
        if len(shown) < self._gauges:
            why = "you watch" if self._watched else "that moved most"
            screen.hint(f"The {len(shown)} of {self._gauges} gauges {why}. For more: watch all")

    def plot(self, text: str) -> None:
        first, _, second = text.partition(" ")
        gauge = self._gauge(first)
        if second:
            experiment = self._notebook.find(second.strip())
            series, span = experiment.readings[:, gauge], f"experiment {experiment.number}"
        else:
            series, span = self._notebook.readings()[:, gauge], "all experiments"
        width = max(10, self._screen.width - 14)
        axis = Text("0" + f"{len(series):,} ticks".rjust(width - 1), "dim")
        self._screen.heading(f"Gauge {gauge} over {span}")
        self._screen.table([">", ""], [*self._screen.chart(series, width), ("", axis)])

    def log(self, _: str) -> None:
        rows, start = [], 0
        self._notebook.find("")
        for experiment in self._notebook.experiments:
            reset = "reset, then " if experiment.start != start else ""
            start = experiment.start
            ticks = f"{len(experiment.readings):,}"
            rows.append((str(experiment.number), ticks, reset + experiment.description))
        self._screen.table([">experiment", ">ticks", "what you did"], rows)

    def _gauge(self, word: str) -> int:
        return notation.count(word, "a gauge", 0, self._gauges - 1)

    def _play(self, program: Program, description: str) -> None:
        readings = replace(self._lab.run(program, series=True), clipped=program.clipped)
        self._record(description, program.expand().astype(np.float64), readings)

    def _record(self, description: str, dials: Floats | None, readings: Readings) -> None:
        if readings.series is not None:
            self._notebook.add(description, dials, readings.series)
            self.show("")
        if readings.printed:
            self._screen.say(f"Your code printed:\n{readings.printed.rstrip()}")
        if readings.clipped:
            self._screen.hint("Dials stop at -1 and 1, so some settings were clipped.")

    def _liveliest(self, experiment: LoggedExperiment) -> list[int]:
        movement = np.array([np.ptp(resampled(series, 40)) for series in experiment.readings.T])
        ranked = np.argsort(-movement / self._notebook.noise(), kind="stable")
        return sorted(ranked[:_GAUGES_ON_SHOW].tolist())
