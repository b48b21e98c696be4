import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from physim.cli.main import app
from physim.errors import PhysimError
from physim.life import CAGas, Universe, read_pattern
from physim.life.starts import load_pattern
from tests.life.naive import as_set

PHYSIM = Path(sys.executable).with_name("physim")


def life(*words, typed=""):
    return CliRunner().invoke(app, ["life", *map(str, words)], typed, catch_exceptions=False).stdout


def test_jsonl_answers_each_line_before_the_next_is_sent():
    game = CAGas(num_generations=2, grid_size=16)
    command = [PHYSIM, "life", "play", "--jsonl", "-a", game.settings.model_dump_json()]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as child:
        assert json.loads(child.stdout.readline()) == game.state()
        for flips in ([[3, 4], [5, 6]], []):
            child.stdin.write(json.dumps({"flips": flips}).encode() + b"\r\n")
            game.step(flips)
            assert json.loads(child.stdout.readline()) == game.state()
        assert child.wait() == 0


def test_a_refused_flip_is_reported_and_the_generation_runs_without_it():
    line = json.dumps({"flips": [[99, 0], [1, 1], [2, 2], [3, 3]]})
    reply = json.loads(life("play", "--jsonl", typed=line).splitlines()[1])
    outside, extra = reply.pop("refused")
    assert "outside the viewport" in outside["reason"]
    assert (extra["flip"], "allowance" in extra["reason"]) == ([3, 3], True)
    game = CAGas()
    game.step([(1, 1), (2, 2)])
    assert reply == game.state()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("flip 1 2", "must be a JSON object"),
        ('{"flip": []}', "unknown key 'flip'"),
        ('{"flips": 3}', "flips must be a list"),
        ('{"flips": [[1, 1], [1.5, 2]]}', "[1.5, 2]"),
        ("[" * 100_000, "nested too deeply"),
        (" " * 3_000_000 + "x", "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_line_costs_no_generation(line, cause):
    first, refusal, last = map(
        json.loads, life("play", "--jsonl", typed=f"{line}\n{{}}\n").splitlines()
    )
    assert cause in refusal.pop("error")
    assert (refusal, last["generation"]) == (first, 1)


def test_playing_by_hand():
    printed = life("play", "-a", '{"seed": 3}', typed="(30, 31) 32 33\n\nhint\nwiat\n1 2 3\nwait\n")
    game = CAGas(seed=3)
    game.step([(30, 31), (32, 33)])
    game.wait()
    for words in ("Generation: 2/500", "planner would flip", "Did you mean wait?", "both an x"):
        assert words in printed
    assert printed.endswith(f"Reward: {game.reward:.6g}\n")


def test_advance_prints_the_figures_and_saves_the_cells(tmp_path):
    start, end = tmp_path / "r.cells", tmp_path / "end.rle"
    start.write_text(".OO\nOO\n.O\n")
    figures = json.loads(life("advance", start, "--generations", "1,103", "--json", "--out", end))
    universe = Universe(load_pattern("r-pentomino"))
    universe.advance(1103)
    expected = {"changes": universe.changes, "area": universe.area}
    assert figures == {"generation": 1103, "population": 116, **expected}
    assert as_set(read_pattern(end)) == as_set(universe.cells())


@pytest.mark.parametrize("count", ["-1", "1.5", "1,5", "many", "9^99"])
def test_a_bad_count_of_generations_is_named(count):
    with pytest.raises(PhysimError, match="generations must be"):
        life("advance", "glider", "--generations", count)


def test_baselines_records_the_version_and_the_settings():
    result = json.loads(life("baselines", "--tasks", 2, "-a", '{"num_generations": 3}', "--json"))
    assert (result["version"], result["settings"]["num_generations"]) == (1, 3)
    assert len(result["scores"]["planner"]["rewards"]) == 2
