"""CA Gas against the naive Life of the tests, and Hashlife against bgolly.

Run: python benchmarks/life.py
All times are CPU seconds, the least of several runs, with the kernels already compiled.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from physim.life import CAGas, Settings, Universe, play, write_pattern
from physim.life.starts import load_pattern

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.life.naive import NaiveLife

SEEDS = range(50)
GENERATIONS = 2**30


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Callable[[], object], repeats: int) -> tuple[float, object]:
    times = []
    for _ in range(repeats):
        start = cpu_time()
        answer = work()
        times.append(cpu_time() - start)
    return min(times), answer


def naive_episode(seed: int) -> float:
    life = NaiveLife(CAGas(seed=seed).universe.cells())
    life.advance(500)
    return life.changes / life.area


def idle_episode(seed: int) -> float:
    return play("idle", Settings(seed=seed)).reward


def stepped_episode(seed: int) -> float:
    game = CAGas(seed=seed)
    while not game.done:
        game.step()
    return game.reward


def compare_episodes() -> None:
    print(f"A default idle episode, mean of {len(SEEDS)} seeds")
    naive, expected = timed(lambda: list(map(naive_episode, SEEDS)), 3)
    print(f"  naive Life            {1000 * naive / len(SEEDS):7.2f} ms")
    for name, episode in (("play('idle')", idle_episode), ("500 calls of step()", stepped_episode)):
        seconds, rewards = timed(lambda episode=episode: list(map(episode, SEEDS)), 5)
        assert rewards == expected
        print(f"  {name:<22}{1000 * seconds / len(SEEDS):7.2f} ms  {naive / seconds:.0f}x faster")


def compare_with_bgolly(name: str, folder: Path) -> None:
    cells, file = load_pattern(name), folder / f"{name}.rle"
    write_pattern(file, cells)

    def jump() -> int:
        universe = Universe(cells)
        universe.advance(GENERATIONS)
        return universe.population

    def run(*command: object) -> str:
        return subprocess.check_output(list(map(str, command)), text=True, stderr=subprocess.STDOUT)

    physim = Path(sys.executable).with_name("physim")
    ours, population = timed(jump, 9)
    theirs, printed = timed(
        lambda: run("bgolly", "-a", "HashLife", "-2", "-m", GENERATIONS, file), 9
    )
    whole, _ = timed(lambda: run(physim, "life", "advance", file, "-n", GENERATIONS), 3)
    assert str(printed).split()[-1] == f"{population:,}"
    print(f"{name} to generation 2^30: {population:,} cells")
    print(f"  bgolly, whole command {1000 * theirs:7.1f} ms")
    print(f"  Universe.advance      {1000 * ours:7.1f} ms  {ours / theirs:.2f}x bgolly's time")
    print(f"  physim, whole command {1000 * whole:7.1f} ms  {whole / theirs:.0f}x bgolly's time")


if __name__ == "__main__":
    compare_episodes()
    if not shutil.which("bgolly"):
        sys.exit("bgolly is not installed (it is in Debian's golly), so Hashlife was not compared")
    with tempfile.TemporaryDirectory() as scratch:
        for pattern in ("acorn", "glider-gun"):
            compare_with_bgolly(pattern, Path(scratch))
