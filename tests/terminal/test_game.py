import io
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from rich.console import Console

from physim.cli.terminal.commands import COMMANDS
from physim.cli.terminal.game import Game
from physim.cli.terminal.screen import Screen, resampled
from physim.evaluator import Episode
from tests.evaluator.test_pages import made_up

BOTH_BRANCHES = ["hold 100 all=1; wait 150", "hold 100 all=-1; wait 150"]
READY = [*BOTH_BRANCHES, "ready", "ready"]


@pytest.fixture
def episode():
    with Episode("D0", seed=1, threads=1) as episode:
        yield episode


@pytest.fixture
def play(episode, monkeypatch, tmp_path):
    """Types the lines, and returns all that was shown."""
    monkeypatch.chdir(tmp_path)

    def typed(*lines, on=episode, encoding="utf-8", **console):
        shown = io.TextIOWrapper(io.BytesIO(), encoding)
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))
        Game(on, Screen(Console(file=shown, **{"width": 100, **console}))).play()
        shown.seek(0)
        return shown.read()

    return typed


def test_programs_may_have_questions_of_their_own(play, episode, monkeypatch):
    listed = SimpleNamespace(contracts=made_up(32, 200, dials=6))
    episode.truth_cache.stop_background()
    monkeypatch.setattr(episode.truth_cache, "contract_set", lambda: listed)
    shown = play(*READY, "questions", "question FF", "answer 199 0 1", "questions")
    assert "200 questions on 32 programs" in shown and "Program FF" in shown
    assert re.search(r"FF +1/6", shown)


def needs_sandbox(episode):
    if not episode.transcript.header.confined:
        pytest.skip("this machine has no Landlock and seccomp")


def test_a_sparkline_shows_a_flip_that_outlasts_its_push(play, episode):
    wiring = episode.world.wiring.gauges
    live = next(n for n, gauge in enumerate(wiring) if not gauge.dead and gauge.gain > 0)
    dead = next(n for n, gauge in enumerate(wiring) if gauge.dead)
    shown = play("hold 100 all=-1; wait 100; hold 100 all=1; wait 100")
    lines = dict(re.findall(r"^(dials|gauge \d+) +([▁-█]+)", shown, re.MULTILINE))
    assert re.fullmatch("▁+.?▄+.?▇+.?▄+", lines["dials"])
    assert re.fullmatch(".{0,5}[▁▂]{25,}.{0,8}[▆▇]{25,}", lines[f"gauge {live}"])
    assert set(lines[f"gauge {dead}"]) <= set("▃▄▅")
    assert episode.ticks_used == 400


def test_a_whole_episode_ends_in_a_debrief(play, episode, tmp_path):
    needs_sandbox(episode)
    contract_set, gauges = episode.truth_cache.contract_set(), episode.world.gauges
    preparation, witness = contract_set.goals[0].contract, contract_set.goals[0].witness[-1]
    steps = f"hold {witness['t']} {' '.join(map(str, witness['u']))}"
    theory = f"def init(history): return history[-1]\ndef step(s, dials): return s, s[:{gauges}]"
    (tmp_path / "my theory.py").write_text(theory)
    shown = play(
        *READY,
        "like 1 2",
        "answer 5 0.4 -0.2",
        "guess",
        f"prepare {preparation.id} {steps}",
        "theory 'my theory.py'",
        "finish",
    )
    score, questions = episode.report.score, episode.report.questions
    assert score.answered == len(questions)
    assert len(set(questions[0].forecast.low)) == 2
    assert [questions[5].forecast.quantile(p) for p in (0.1, 0.9)] == pytest.approx([-0.2, 0.4])
    assert episode.report.preparations[0].share >= 0.8
    for name in ("prediction", "preparation", "theory"):
        assert re.search(rf"{name} +{getattr(score, name):.2f}", shown)
    before, debrief = shown.split("What it was")
    for secret in (episode.preset.title, "cells", "spin", "dead"):
        assert secret in debrief
        assert secret not in before


def test_code_runs_on_the_readings_tests_a_theory_and_answers(play, episode, tmp_path):
    needs_sandbox(episode)
    (tmp_path / "t.py").write_text("def init(h): return h[-1]\ndef step(s, dials): return s, s")
    shown = play(
        *BOTH_BRANCHES,
        "analyse n = len(experiments[1].gauges)",
        "analyse f'{n} ticks in all'",
        "analyse 1 / 0",
        "test t.py",
        "ready",
        "ready",
        "analyse answer(0, mean=0.5)",
        "question A",
        "theory t.py",
        "answer theory",
        "finish",
    )
    for expected in ("250 ticks in all", "line 1: ZeroDivisionError", "from code", "Your score"):
        assert expected in shown
    assert re.search(r"gauge \d+ +[\d.]+ +[\d.]+ +[\d.]+ in experiment [12]", shown)
    assert episode.report.score.prediction == episode.report.summary()["theory_on_contracts"]


def test_a_resumed_game_has_its_experiments_back(play, tmp_path):
    shown = []
    for lines in (["wait 30", "reset", "hold 20 0=1"], []):
        with Episode("D0", 1, transcript=tmp_path / "a.jsonl", resume=True, threads=1) as episode:
            shown.append(play(*lines, "log", "show 2", on=episode).split("what you did")[-1])
    assert shown[0] == shown[1]
    assert "reset, then hold 20 0=1" in shown[1]


def test_a_resumed_game_remembers_a_reset_that_came_last(play, episode):
    play("wait 30", "reset")
    assert "reset, then hold 20 0=1" in play("hold 20 0=1", "log")


def test_the_debrief_draws_the_lattice_in_colour(play):
    shown = play(*READY, "finish", "finish", force_terminal=True, color_system="truecolor")
    assert shown.count("▀") > 600


def test_files_run_and_a_failing_policy_keeps_its_ticks(play, episode, tmp_path):
    needs_sandbox(episode)
    dials = episode.world.dials
    (tmp_path / "a.json").write_text(json.dumps([{"t": 30, "u": [2] * dials}]))
    (tmp_path / "p.py").write_text(
        "def policy(t, y, mem):\n"
        "    print('[red]hi[/nothing]\\x1b[2J') if t == 0 else 1 / (7 - t)\n"
        f"    return [0] * {dials}"
    )
    shown = play("run a.json", "policy 50 p.py", "reset", "wait 1", "log", "plot 0", "plot 0 3")
    assert "were clipped" in shown
    assert "line 2, tick 7: ZeroDivisionError" in shown
    assert "[red]hi[/nothing]?[2J" in shown
    assert re.search(r"2 +7 +policy 7 p.py *\n +3 +1 +reset, then wait 1", shown)
    assert episode.ticks_used == 30 + 7 + 200 + 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("hodl 5", "Did you mean hold?"),
        ("[/bold]", "no command '[/bold]'"),
        ("wait 999999999", "Shorten it"),
        ("run nowhere.json", "cannot be read"),
        ("run a\0b", "name of a file"),
        ("plot 0", "no experiment"),
        ("watch 99", "a gauge, a whole number from 0"),
        ("answer 0 1", "type ready"),
        ("ready", "type ready again"),
        ("x" * 100_001, "at most 100,000"),
    ],
    ids=lambda text: ascii(text[:16]),
)
def test_a_slip_costs_nothing(play, episode, line, words):
    assert words in play(line)
    assert (episode.ticks_used, episode.phase) == (0, "exploring")


def test_finishing_or_quitting_early_asks_first(play, episode):
    shown = play(*READY, "finish", "wait 5", "quit", "status")
    assert "Type guess" in shown
    assert "Exploring is over. To see" in shown
    assert "type quit again" in shown
    assert "You are answering" in shown
    assert episode.report is None


@pytest.mark.parametrize("opening", [[], ["wait 1"], READY, ["ready", "ready"]], ids=len)
def test_every_command_survives_odd_arguments(play, opening):
    names = [name for name in COMMANDS if name not in ("ready", "finish", "quit")]
    odd = ["", "0", "1 1", "-1", "x", "60 x", "60 wait", "1 nan", "9" * 5000, "\t"]
    lines = [f"{name} {words}" for name in names for words in odd]
    shown = play(*opening, "watch 0", *lines, *(f"help {name}" for name in COMMANDS))
    assert shown.endswith("You left without a score.\n")


def test_a_narrow_ascii_terminal_works(play):
    shown = play(*READY, "plot 0", "guess", "finish", encoding="ascii", width=50)
    assert "Your score" in shown
    assert max(map(len, shown.splitlines())) <= 50


def test_a_resumed_episode_keeps_its_answers(play, tmp_path):
    options = {"seed": 1, "threads": 1, "transcript": tmp_path / "t.jsonl", "resume": True}
    with Episode("D0", **options) as first:
        play(*READY, "like 1", on=first)
    with Episode("D0", **options) as second:
        shown = play("question A", on=second)
    assert shown.index("Program B") < shown.index("given earlier")


def test_the_command_plays_from_piped_lines(tmp_path):
    command = [sys.executable, "-m", "physim", "play", "D0", "--transcript", tmp_path / "t.jsonl"]
    done = subprocess.run(command, input=b"\xef\xbb\xbfwait 10\r\n", capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"Experiment 1: wait 10" in done.stdout


def test_resampling_averages_long_series_and_stretches_short_ones():
    assert resampled(np.arange(6.0), 3).tolist() == [0.5, 2.5, 4.5]
    assert resampled(np.array([1.0, 3.0]), 4).tolist() == [1, 1, 3, 3]
