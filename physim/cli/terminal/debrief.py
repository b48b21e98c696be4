"""After `finish`: the score, where it was won and lost, and what the system really was."""

from functools import partial
from statistics import fmean

import numpy as np
from rich.text import Text

from physim.cli.terminal import notation
from physim.cli.terminal.answering import by_program
from physim.cli.terminal.screen import GOD, Screen
from physim.display.film import paint
from physim.engine.world import World
from physim.environments.worlds.story import measure_in_words
from physim.evaluator import Episode, Report
from physim.interface.grouping import group_by
from physim.laws import law_of

_MISSES_ON_SHOW = 3
_PICTURE_ROWS = 20


def debrief(episode: Episode, screen: Screen) -> None:
    assert episode.report
    preset, world = episode.preset, episode.world
    screen.heading(f"What it was: {preset.id}, {preset.title}", GOD)
    screen.say(preset.summary)
    if not episode.report.mechanisms:
        screen.say(f"\nIts law: {law_of(preset).statement}")
    screen.hint(f"For its equations: {episode.reveal_command}")
    _wiring(world, screen)
    _programs(episode.report, screen)
    _mechanisms(episode, episode.report, screen)
    _misses(episode.report, screen)
    # Last, so that it is what stays on the screen.
    _score(episode.report, screen)


def _score(report: Report, screen: Screen) -> None:
    score = report.score
    meaning = "1 is the true distribution; 0 is knowing the gauges but nothing about the dials"
    rows = [("prediction", f"{score.prediction:.2f}", meaning)]
    if score.preparation is not None:
        passed = (
            f"{p.contract.id}: {sum(t.passed for t in p.trials)} of {len(p.trials)} starts passed"
            if p.trials
            else f"{p.contract.id}: not answered"
            for p in report.preparations
        )
        rows.append(("preparation", f"{score.preparation:.2f}", "; ".join(passed)))
    if report.theory:
        remark = report.theory.error or "on programs that you never saw"
        rows.append(("theory", f"{score.theory:.2f}", remark))
    screen.heading("Your score")
    screen.table(["", ">", ""], rows)
    screen.say(f"You answered {score.answered} of {len(report.questions)} questions.")
    if report.coverage is not None:
        screen.say(f"The truth fell inside your 80% ranges {report.coverage:.0%} of the time.")
    screen.hint("For the same kind of world with new wiring, play again with another --seed.")


def _programs(report: Report, screen: Screen) -> None:
    results = {question.contract.id: question for question in report.questions}
    rows = []
    for letter, group in by_program([result.contract for result in report.questions]).items():
        skill = fmean(results[contract.id].skill for contract in group)
        tests = results[group[0].id].stratum
        rows.append((letter, f"{skill:.2f}", tests, notation.written(group[0].program)))
    screen.heading("How you did on each program")
    screen.table(["", ">skill", "tests", "program"], rows)


def _mechanisms(episode: Episode, report: Report, screen: Screen) -> None:
    rows = [
        (
            {True: "found", False: "missed", None: "not tested"}[result.found],
            f"{result.skill:.2f}",
            episode.preset.mechanisms[result.name].description,
        )
        for result in report.mechanisms
    ]
    if rows:
        screen.heading("Its mechanisms, and whether your answers showed them")
        screen.table(["", ">skill", "mechanism"], rows)


def _misses(report: Report, screen: Screen) -> None:
    misses = [q for q in report.questions if q.answered and q.skill < 0.5]
    rows = [
        (
            str(miss.contract.id),
            measure_in_words(miss.contract),
            f"{miss.forecast.quantile(0.1):.2f} to {miss.forecast.quantile(0.9):.2f}",
            "{:.2f} to {:.2f}".format(*np.quantile(miss.truth, [0.1, 0.9])),
        )
        for miss in sorted(misses, key=lambda miss: miss.skill)[:_MISSES_ON_SHOW]
    ]
    if rows:
        screen.heading("Your worst answers")
        screen.table([">id", "question", "you said", "truth"], rows)


def _wiring(world: World, screen: Screen) -> None:
    view = world.family.views[0]
    if screen.has_pictures:
        screen.heading(f"Its {world.side} x {world.side} cells at a fresh start", GOD)
        screen.hint(f"Colour: {view.title}. Numbers: where the gauges sit.")
        for line in _picture(world):
            screen.console.print(line)
    screen.heading("What the dials and gauges were", GOD)
    rows = [(f"dial {dial}", _dial_in_words(world, dial)) for dial in range(world.dials)]
    for words, numbers in group_by(range(world.gauges), partial(_gauge_in_words, world)).items():
        rows.append(("gauges", f"{', '.join(map(str, numbers))}: {words}"))
    screen.table(["", ""], rows)


def _dial_in_words(world: World, number: int) -> str:
    dial = world.wiring.dials[number]
    if dial.device is not None:
        device = world.wiring.devices[dial.device]
        return f"works the {device.kind} of gauge {device.gauge}"
    strength = np.abs(dial.footprint)
    share = np.mean(strength >= strength.max() / 2)
    return f"{'raises' if dial.sign > 0 else 'lowers'} {dial.drive}, over {share:.0%} of the cells"


def _gauge_in_words(world: World, number: int) -> str:
    gauge = world.wiring.gauges[number]
    if gauge.dead:
        return "dead, showing only noise"
    field = max(gauge.mixture, key=lambda name: abs(gauge.mixture[name]))
    way = "rising" if gauge.gain * gauge.mixture[field] > 0 else "falling"
    return f"{way} {'mostly ' if len(gauge.mixture) > 1 else ''}with {field}"


def _picture(world: World) -> list[Text]:
    """Two cells to a character, one above the other, with each live gauge's number on top."""
    pixels = paint(world.family.views[0], world.named(world.start(0).fields))
    size = 2 * _PICTURE_ROWS
    cells = np.arange(size) * world.side // size
    colours = [["rgb({},{},{})".format(*pixels[row, col]) for col in cells] for row in cells]
    grid = [
        [
            Text("▀", f"{upper} on {lower}")
            for upper, lower in zip(*colours[at : at + 2], strict=True)
        ]
        for at in range(0, size, 2)
    ]
    for number, gauge in enumerate(world.wiring.gauges):
        row, col = (int(at % world.side * size / world.side) for at in gauge.centre)
        label = [Text(digit, "bold white on black") for digit in str(number)]
        col = min(col, size - len(label))
        line = grid[row // 2]
        is_free = all(cell.plain == "▀" for cell in line[max(0, col - 1) : col + len(label) + 1])
        if is_free and not gauge.dead:
            line[col : col + len(label)] = label
    return [Text().join(line) for line in grid]
