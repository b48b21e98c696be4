"""`physim reveal`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from physim.cli.options import AsJson, Seed, SuiteName, WorldName, salt_of


def reveal(
    world: WorldName,
    seed: Seed = 0,
    suite: SuiteName = None,
    out: Annotated[Path | None, typer.Option(help="Save this very world as a preset.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the hidden laws of one world."""
    from physim.host.salt import salt_fingerprint
    from physim.presets import draw_preset, draw_world, load_preset, revealing
    from physim.runs.suites import whose_world

    salt = salt_of(suite, world, seed) or ""
    preset = draw_preset(world, seed, salt)
    drawn = draw_world(preset, seed, salt)
    if out:
        revealing.save(preset, drawn, out)
    # A preset that is pinned to one world gives it under every salt.
    is_pinned = getattr(load_preset(world), "instance", None)
    whose = "the world in the file" if is_pinned else whose_world(salt_fingerprint(salt), suite)
    print(
        json.dumps(revealing.facts(preset, drawn) | {"whose": whose}, indent=2)
        if as_json
        else revealing.text(preset, drawn, whose)
    )
