"""How a report's time grows with its episodes: `python benchmarks/report.py`.

Two agents on five worlds, with made-up scores. The time is processor time, without imports.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from physim.runs.records.folder import record_path
from physim.runs.reports.results import load_results
from physim.runs.suites import SUITES


def seconds(episodes: int, folder: Path) -> float:
    model, rng = SUITES["quick-1"].baselines()[0], np.random.default_rng(0)
    for number in range(episodes):
        where = {"agent": f"agent{number % 2}", "world": f"W{number % 5}", "seed": number // 10}
        record = model.model_copy(update=where | {"prediction": rng.normal(), "suite": None})
        path = record_path(folder, record.agent, record.world, record.seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(record.model_dump_json(), "utf-8")
    began = time.process_time()
    results = load_results(folder)
    repr(results), results.to_csv(), results.to_latex()
    results.write_html(folder / "report.html")
    return time.process_time() - began


if __name__ == "__main__":
    times = {}
    for size in (100, 1_000, 10_000):  # The first only loads what is imported late.
        with tempfile.TemporaryDirectory() as scratch:
            times[size] = seconds(size, Path(scratch))
    print(f"1,000 episodes: {times[1_000]:.2f} s. 10,000 episodes: {times[10_000]:.2f} s.")
    print(f"Ratio: {times[10_000] / times[1_000]:.1f}")
