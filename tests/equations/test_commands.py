"""An equation preset works wherever a world's id does."""

import json

import pytest

from physim.presets.loader import EXAMPLES
from physim.runs.execution.selection import parse_worlds
from tests.equations.support import WHOLE
from tests.runs.support import GRAMMAR, evaluate, physim, records


def test_the_examples_are_chosen_by_name():
    assert tuple(world.id for world in parse_worlds(",".join(EXAMPLES))) == EXAMPLES


@pytest.mark.slow
def test_a_cluster_scores_a_preset_as_a_local_run_does(tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.chdir(tmp_path)
    (tmp_path / "whole.toml").write_text(WHOLE + GRAMMAR, "utf-8")
    loopback = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **loopback) as cluster:
        address = cluster.scheduler_address
        evaluate("resting", "--scheduler", address, worlds="whole.toml", out="far")
    evaluate("resting", worlds="whole.toml", out="near")
    [far], [near] = (records(tmp_path / name) for name in ("far", "near"))
    assert far.prediction == near.prediction and far.prediction is not None


def test_a_preset_is_simulated_and_filmed(tmp_path):
    (program := tmp_path / "push.json").write_text(json.dumps([{"t": 20, "u": [1, 0, 0, 0]}]))
    (preset := tmp_path / "whole.toml").write_text(WHOLE, "utf-8")
    outputs = ["--out", tmp_path / "run.npz", "--film", tmp_path / "run.gif"]
    assert physim("simulate", preset, "--program", program, *outputs).exit_code == 0
    assert (tmp_path / "run.gif").stat().st_size > 1000
