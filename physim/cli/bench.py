"""`physim bench`"""

import json
from typing import Annotated

import typer

from physim.cli.options import AsJson


def bench(
    worlds: Annotated[
        list[str] | None, typer.Argument(help="Ids or preset files.", show_default="all")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.01, max=60, help="Timing per world.")] = 1.0,
    ensemble: Annotated[
        bool, typer.Option("--ensemble", help="Time 32 starts on one core and on all instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Time the kernel against the NumPy reference."""
    from rich.console import Console
    from rich.progress import track

    from physim.engine.benchmark import compare_with_reference, thread_speedup
    from physim.errors import PhysimError
    from physim.host.console import print_table
    from physim.presets import builtin_presets, draw_world, load_preset

    if seconds != seconds:
        raise PhysimError("--seconds: must be a number")
    presets = [load_preset(name) for name in worlds] if worlds else builtin_presets()
    measure = thread_speedup if ensemble else compare_with_reference
    # Without auto-refresh, no thread draws while the clock runs.
    progress = track(
        presets, "Timing", console=Console(stderr=True), transient=True, auto_refresh=False
    )
    rows = [measure(draw_world(preset, salt=""), seconds) for preset in progress]
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        print_table(
            rows,
            "" if ensemble else "On one core: µs per tick, and ns per cell.",
        )
