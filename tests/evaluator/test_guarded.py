"""The guard of an equation preset, in episodes and in replays."""

import tomlkit

from physim.evaluator.replays.rescoring import replay_transcript
from tests.equations.support import tables_of
from tests.evaluator.support import SALT

FIELD = {
    "rate": "(0.1 + input) * laplacian(u) + (input - u) / 50",
    "noise": 0.01,
    "limits": [-1, 1],
}
PRESET = tomlkit.dumps(tables_of({"u": FIELD}, 1, side=8, strength=0.4))
PUSH = {"op": "run", "program": [{"t": 300, "u": [1]}]}


def test_an_unstable_experiment_is_refused_and_only_the_log_says_why(begin, tmp_path, caplog):
    (path := tmp_path / "mine.toml").write_text(PRESET)
    episode = begin(path)
    policy = {"op": "run_policy", "code": "def policy(t, y, mem): return [t > 100]", "t": 300}
    for message in (PUSH, policy):
        caplog.clear()
        error = episode.handle(dict(message))["error"]
        assert error["code"] == "diverged" and "equations" not in error["message"]
        assert "Set equations.dt" in caplog.text


def test_a_transcript_from_before_the_guard_replays_without_it(begin, tmp_path):
    (path := tmp_path / "mine.toml").write_text(PRESET)
    saved = tmp_path / "old.jsonl"
    with begin(path, transcript=saved, is_guarded=False) as episode:
        assert "error" not in episode.handle(dict(PUSH))
        release = episode.transcript.header.package_version
    saved.write_text(saved.read_text().replace(f'"{release}"', '"0.2.0"', 1))
    assert replay_transcript(saved, SALT, path, threads=1).ticks_used == 300
