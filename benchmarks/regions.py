"""What a cell costs where each region has a rule of its own, beside a cell of B0.

python benchmarks/regions.py
NUMBA_CPU_NAME=haswell python benchmarks/regions.py       compiled for AVX2

The worlds are mosaics that nothing has screened. Each region has two or three fields, and there
are three messengers. `physim bench` times them all in one run.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from physim.generator.draft import Draft
from physim.generator.kinds import named
from physim.generator.mosaic.drawing import laid_out
from physim.generator.mosaic.level import mosaic_level
from physim.generator.mosaic.parts import OUTPUT, Calibration, Messenger, Region
from physim.generator.mosaic.tiling import INPUTS
from physim.generator.writing import preset_text
from physim.host.console import print_table

SIZES = (8, 16, 32)
KINDS = named("clock ring adaptation fatigue predation learning pulse creep resonance resource")


def preset_of(size: int) -> str:
    level, secret = replace(mosaic_level(size), id=f"regions-{size}"), bytes(32)
    mosaic = laid_out(level, level.draw_ports(secret), secret, 0)
    rng = mosaic.draft.rng
    for number, kind in enumerate(named("hormone plume wave"), 1):
        mosaic.messengers.append(Messenger.drawn(number, kind, [], rng))
        mosaic.messengers[-1].receptors[0] = Calibration(mosaic.messengers[-1].sensed, 0.05, 0.2)
    signals = [Calibration(name, 0, 1) for name in INPUTS]
    signals += [messenger.receptors[0] for messenger in mosaic.messengers]
    for number, kind, signal in zip(range(size), cycle(KINDS), cycle(signals)):
        draft = Draft(rng, level.diffusion, 1)
        region = mosaic.regions[number] = Region(number, kind, [signal], 0, False, draft, False)
        region.write()
        if number % 2 == 0:
            region.emit(mosaic.messengers[number % 3], Calibration(OUTPUT, 0.3, 0.4))
    mosaic.mix_gauges()
    return preset_text(mosaic.tables(mosaic.regions))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{size}.toml") for size in SIZES]
        for file, size in zip(files, SIZES, strict=True):
            file.write_text(preset_of(size), "utf-8")
        command = [
            sys.executable,
            "-m",
            "physim",
            "bench",
            "B0",
            *files,
            "--seconds",
            "2",
            "--json",
        ]
        rows = json.loads(subprocess.check_output(command))
    print_table(
        [
            {"world": row["id"], "ns a cell": row["cell_ns"]}
            | {"cells of B0": round(row["cell_ns"] / rows[0]["cell_ns"], 2)}
            for row in rows
        ]
    )


if __name__ == "__main__":
    main()
