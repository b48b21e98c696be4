"""How soon a new rule is ready to run, and what many rules leave behind. Linux only.

It starts from an empty cache of its own.
"""

import os
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from physim import load_world

TERMS = ("{a} * {b}", "tanh(2 * {a})", "{a}^2 / (1 + {a}^2)", "exp(-{b}^2)", "{a}")


def write_rule(path: Path, seed: int, fields: int, terms: int) -> None:
    """Fields that diffuse, decay and are noisy, coupled by terms of the kinds in TERMS."""
    rng = np.random.default_rng(seed)
    rates = [f"0.1 * laplacian(u{n}) - u{n} + input" for n in range(fields)]
    for term in range(terms):
        a, b = (f"u{n}" for n in rng.integers(fields, size=2))
        rates[term % fields] += f" + {rng.uniform(0, 0.1):.6f} * {TERMS[term % 5].format(a=a, b=b)}"
    tables = "".join(
        f'[fields.u{n}]\nrate = "{rate}"\nstart = "0"\nnoise = 0.01\n'
        for n, rate in enumerate(rates)
    )
    path.write_text(
        'format = 1\nid = "new"\ntrack = "new"\nside = 32\nbudget = 1000\nsettle = 1\n'
        f"[equations]\ndt = 0.1\nsubsteps = 4\n{tables}"
        "[dials]\ncount = 4\nradius = 6\nstrength = 0.2\n[gauges]\ncount = 16\n"
    )


def seconds_to_run(folder: Path, seed: int, fields: int, terms: int) -> float:
    """Processor time from a preset file to a settled start of its world."""
    write_rule(path := folder / "new.toml", seed, fields, terms)
    began = time.process_time()
    load_world(path).start()
    return time.process_time() - began


def seconds_for_regions(folder: Path, changed: int) -> float:
    """Likewise for 32 rules of three fields. Their numbers differ, so none shares its code."""
    rules = "".join(
        f"[rules.r{n}]\nregions = [{n}]\n"
        + "".join(
            f'fields.{a} = {{ rate = "0.1 * laplacian({a}) + tanh({b} + input) - '
            f'{1 + n / 100 + changed * (n == 0)} * {a}", noise = 0.01 }}\n'
            for a, b in ("uv", "vw", "wu")
        )
        for n in range(32)
    )
    (path := folder / "regions.toml").write_text(
        'id = "new"\ntrack = "new"\nside = 64\nbudget = 1000\nsettle = 1\nequations.dt = 0.1\n'
        'regions = { count = 32, layout = "patches" }\ngauges.count = 16\n'
        f"dials = {{ count = 4, radius = 6, strength = 0.2 }}\n{rules}"
    )
    began = time.process_time()
    load_world(path).start()
    return time.process_time() - began


def resident_mib() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def main(
    rules: Annotated[int, typer.Option(help="How many small rules to compile afterwards.")] = 1000,
) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["PHYSIM_CACHE"] = str(folder / "cache")
        first, *later = (seconds_to_run(folder, seed, 8, 40) for seed in range(6))
        print(
            f"8 fields, 40 terms: {first:.2f} s for the first, then {np.median(later):.2f} s each"
        )
        for terms in (500, 1500):
            print(f"8 fields, {terms} terms: {seconds_to_run(folder, 0, 8, terms):.2f} s")
        first, *later = (seconds_for_regions(folder, changed) for changed in range(6))
        print(f"32 regions: {first:.2f} s, then {np.median(later):.2f} s with one rule changed")
        for count in range(1, rules + 1):
            seconds_to_run(folder, count, 1, 2)
            if count % 250 == 0:
                stored = sum(file.stat().st_size for file in folder.rglob("*.bin")) / 2**20
                print(
                    f"{count} rules: {resident_mib():.0f} MiB in memory, {stored:.1f} MiB on disk"
                )


if __name__ == "__main__":
    typer.run(main)
