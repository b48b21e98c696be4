"""The runner's memory as a run grows: `python benchmarks/runner.py`.

Each size is a whole `physim eval` of `guess` on a small world, from an empty folder and cache.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from physim.presets import load_preset

SIZES = (100, 1_000)
GRAMMAR = """
[contracts]
truth_starts = 5
pilot_starts = 3
held_out = 1
preparations = []
questions = [{ stat = "mean", window = 10 }]
programs = [
    { stratum = "law", copies = 2, steps = [{ ticks = 60, level = [0.8, 1] }] },
    { stratum = "law", copies = 2, steps = [{ ticks = 60, level = [-1, -0.8] }] },
]
"""


def peak_megabytes(episodes: int, folder: Path) -> tuple[float, float]:
    """The most that the runner, and its largest worker, held at any time."""
    preset = folder / "small.toml"
    preset.write_text(load_preset("D0").source.partition("[contracts]")[0] + GRAMMAR, "utf-8")
    choice = ["--agent=guess", f"--worlds={preset}", f"--seeds=1-{episodes}", "--workers=1"]
    runner = psutil.Popen(
        [sys.executable, "-m", "physim", "eval", *choice, f"--out={folder / 'out'}"],
        env={**os.environ, "PHYSIM_CACHE": str(folder / "cache")},
        stdout=subprocess.DEVNULL,
    )
    own = workers = 0
    while runner.poll() is None:
        try:
            own = max(own, runner.memory_info().rss)
            workers = max([workers, *(child.memory_info().rss for child in runner.children())])
        except psutil.Error:
            pass  # It ended between two looks.
        time.sleep(0.5)
    if runner.returncode:
        sys.exit(f"the run ended with status {runner.returncode}")
    return own / 1e6, workers / 1e6


if __name__ == "__main__":
    print("episodes  runner MB  worker MB")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            print("{:8} {:10.1f} {:10.1f}".format(size, *peak_megabytes(size, Path(scratch))))
