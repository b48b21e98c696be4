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
