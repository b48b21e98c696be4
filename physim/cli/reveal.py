"""`physim reveal`"""

import json
from pathlib import Path
from typing import Annotated

import typer


def reveal(
    world: Annotated[str, typer.Argument(help="A world's id, or a preset file.")],
    seed: Annotated[int, typer.Option(help="The seed. PHYSIM_SALT applies, as in an episode.")] = 0,
    out: Annotated[Path | None, typer.Option(help="Save this very world as a preset.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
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
