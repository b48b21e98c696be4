"""Arguments and options that several commands take."""

from typing import Annotated

import typer

WorldName = Annotated[str, typer.Argument(help="A world such as D0 or G2, or a preset file.")]
Seed = Annotated[int, typer.Option(help="Draws the laws, with the salt in PHYSIM_SALT.")]
ToolsOff = Annotated[
    list[str] | None,
    typer.Option(metavar="TOOL", help="Switch off a tool, or with 'code' all that run code."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SuiteName = Annotated[
    str | None,
    typer.Option(help="Take the world that `physim eval --suite` plays, such as core-1's."),
]


def salt_of(suite: str | None, world: str, seed: int, episodes: int = 1) -> str | None:
    """The salt that --suite or PHYSIM_SALT names, if either does."""
    from physim.host.salt import named_salt

    if suite is None:
        return named_salt()
    from physim.runs.suites import salt_in_suite

    return salt_in_suite(suite, world, range(seed, seed + episodes))
