"""`physim life package`."""

from pathlib import Path
from typing import Annotated

import typer


def package(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Write CA Gas as a project of its own, for the Prime Environments Hub."""
    from physim.adapters.hub import write_project

    write_project(folder)
    print(f"Wrote {folder}")
