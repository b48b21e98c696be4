import pytest

from physim.evaluator import Episode
from physim.interface.client import Client, PolicyFailed
from tests.sandbox.helpers import is_running


def test_an_episode_goes_on_after_each_abuse(hasty_sandbox, tmp_path):
    file = tmp_path / "truth.txt"
    file.write_text("hidden")
    abuses = {
        "while True: pass": "ran out of time",
        "bytearray(10**10)": "MiB of memory",
        "while True: print('x' * 999)": "printed over",
        f"open({str(file)!r})": "no files",
    }
    with Episode("D0", seed=1, threads=1, sandbox=hasty_sandbox) as episode:
        lab, rest = Client(episode.handle), [0] * episode.world.dials
        for abuse, words in abuses.items():
            code = f"def policy(t, y, mem):\n    if t == 3:\n        {abuse}\n    return {rest}"
            with pytest.raises(PolicyFailed, match=f"line 3, tick 3: .*{words}"):
                lab.run_policy(code, 10)
        assert lab.run({"t": 5, "u": rest}).ticks_run == 5
        assert episode.ticks_used == 3 * len(abuses) + 5


@pytest.mark.usefixtures("sandbox")
def test_no_process_outlives_its_episode():
    with Episode("D0", seed=1, threads=1) as episode:
        code = f"import os; print(os.getpid())\npolicy = lambda *_: [0] * {episode.world.dials}"
        worker = int(Client(episode.handle).run_policy(code, 1).printed)
        assert not is_running(worker)
        supervisor = episode._sandbox._launchers["numpy"]._process.pid
        assert is_running(supervisor)
    assert not is_running(supervisor)
