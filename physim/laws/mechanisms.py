"""The law of a mechanism that an equation preset names: switching it off changes the readings."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physim.engine.world import World
from physim.equations.schema import Mechanism
from physim.laws import response
from physim.laws.law import Chart, Finding, Law, Phase, Series, program_of, series

STARTS = 3
WINDOWS = 6
LEAST_EFFECT = 3.0
"""In units of the noise: the gauge's own, with the gap between two runs from one start."""
POINTS = 300
STATISTICS = ("mean", "standard deviation")


def mechanism_laws(mechanisms: dict[str, Mechanism]) -> dict[str, Law]:
    """They share one story, which shows every mechanism that has a program."""
    return {
        name: Law(
            mechanism.description or f"Switching off {name} changes what the gauges read.",
            partial(_story, mechanisms),
            partial(_experiment, name, mechanism),
            f"The same world with its mechanism switched off: {name} = 0.",
            partial(_switched, name, 0),
            mechanism=mechanism.title or name,
        )
        for name, mechanism in mechanisms.items()
    }


def _switched(name: str, setting: int, world: World) -> World:
    return world.altered(**{name: setting})


def _story(mechanisms: dict[str, Mechanism], world: World) -> list[Phase]:
    return [
        Phase(mechanism.caption or mechanism.title or name, mechanism.program)
        for name, mechanism in mechanisms.items()
        if mechanism.program
    ] or response.story(world)


@dataclass(frozen=True)
class _Trial:
    gauges: NDArray[Any]
    """Starts by ticks by gauges."""
    modes: NDArray[Any]
    """Of the first start."""
    mode_ticks: NDArray[Any]

    @property
    def windows(self) -> list[NDArray[np.intp]]:
        ticks = self.gauges.shape[1]
        return np.array_split(np.arange(ticks), min(WINDOWS, ticks))

    @property
    def statistics(self) -> NDArray[Any]:
        """Starts by statistics by windows by gauges."""
        parts = [self.gauges[:, window].astype(float) for window in self.windows]
        return np.stack([[p.mean(axis=1), p.std(axis=1)] for p in parts]).transpose(2, 1, 0, 3)


def _experiment(name: str, mechanism: Mechanism, world: World) -> Finding:
    """One set of starts picks the reading that the mechanism moves most, and fresh ones test it."""
    dials = world.expand(mechanism.program or program_of(response.story(world)))
    on, off = (_switched(name, setting, world) for setting in (1, 0))
    pilot_on, pilot_off = _trial(on, dials, "pilot"), _trial(off, dials, "pilot")
    noise = np.array([max(gauge.noise, 1e-6) for gauge in world.wiring.gauges])
    scatter = np.hypot(_gap(pilot_off, _trial(off, dials, "pilot", is_repeat=True)), noise)
    effects = _gap(pilot_on, pilot_off) / scatter
    choice = statistic, window, gauge = np.unravel_index(effects.argmax(), effects.shape)
    tested = _trial(world, dials, "test")
    without = _trial(off, dials, "test", is_repeat=True)
    gaps = abs(tested.statistics - without.statistics)[:, statistic, window, gauge]
    effect, ticks = gaps.mean() / scatter[choice], tested.windows[window] + 1
    summary = (
        f"From tick {ticks[0]} to {ticks[-1]}, the {STATISTICS[statistic]} of gauge {gauge} "
        f"differs from that of a run with {name} = 0 by {', '.join(f'{g:.2f}' for g in gaps)} in "
        f"the {STARTS} starts. On average, that is {effect:.1f} times the noise."
    )
    rows = np.unique(np.linspace(0, len(dials) - 1, POINTS).astype(int))
    traces = [
        series(f"start {start + 1}", rows + 1, readings[rows, gauge])
        for start, readings in enumerate(tested.gauges)
    ]
    band = (int(ticks[0]), int(ticks[-1]), "compared")
    charts = [Chart("The gauge that shows it best", "tick", f"gauge {gauge}", traces, [band])]
    if hidden := _field_traces(world, mechanism, tested, pilot_on, pilot_off):
        charts.append(Chart("The fields behind it, in start 1", "tick", "value", hidden))
    return Finding(bool(effect > LEAST_EFFECT), summary, charts)


def _gap(first: _Trial, second: _Trial) -> NDArray[Any]:
    return np.asarray(abs(first.statistics - second.statistics).mean(axis=0))


def _field_traces(
    world: World, mechanism: Mechanism, tested: _Trial, on: _Trial, off: _Trial
) -> list[Series]:
    """For each of the mechanism's fields, the collective mode that it changes most."""
    changes, traces = abs(on.modes - off.modes).mean(axis=0), []
    for field in mechanism.fields:
        own = [n for n, mode in enumerate(world.mode_names) if _field_of(mode) == field]
        # A field that it does not change at all is shown where it moves.
        mode = max(own, key=lambda n: (changes[n], on.modes[:, n].std()))
        label = (
            world.mode_names[mode].replace("mean: ", "mean of ").replace("spread: ", "spread of ")
        )
        traces.append(series(label, tested.mode_ticks, tested.modes[:, mode]))
    return traces


def _field_of(mode: str) -> str:
    group, _, label = mode.partition(": ")
    return group if label.startswith("region ") else label


def _trial(world: World, dials: NDArray[Any], purpose: str, is_repeat: bool = False) -> _Trial:
    """A repeat has the same starts, and other noise."""
    starts = [world.unsettled_start(f"{purpose} {number}") for number in range(STARTS)]
    if is_repeat:
        starts = [replace(start, noise_key=start.noise_key[::-1]) for start in starts]
    first, *others = (
        run.state for run in world.ensemble(starts, np.zeros((world.settle, world.dials)))
    )
    shown = world.run(first, dials, mode_stride=max(1, len(dials) // POINTS))
    gauges = [run.gauges for run in (shown, *world.ensemble(others, dials))]
    return _Trial(np.array(gauges), shown.modes, shown.mode_ticks)
