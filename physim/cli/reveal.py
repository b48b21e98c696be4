"""`physim reveal`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from physim.cli.options import AsJson, Seed, WorldName


def reveal(
    world: WorldName,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="Save this very world as a preset.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the hidden laws of one world."""
    from physim.evaluator.salt import salt_from_environment
    from physim.presets import draw_preset, draw_world, revealing

    salt = salt_from_environment()
    preset = draw_preset(world, seed, salt)
    drawn = draw_world(preset, seed, salt)
    if out:
        revealing.save(preset, drawn, out)
    print(
        json.dumps(revealing.facts(preset, drawn), indent=2)
        if as_json
        else revealing.text(preset, drawn)
    )
