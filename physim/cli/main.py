"""The `physim` command. Each subcommand imports its heavy parts only when it runs."""

import sys
import warnings
from typing import Annotated

import typer

from physim.cli import bench, evaluate, life, play, replay, reveal, serve, simulate, site, worlds
from physim.errors import PhysimError
from physim.host.release import __version__

app = typer.Typer(
    help="Lattice worlds with hidden laws, for asking whether an agent can do science.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(worlds.worlds)
app.command()(reveal.reveal)
app.command()(simulate.simulate)
app.command()(bench.bench)
app.command()(play.play)
app.command()(replay.replay)
app.command()(play.salt)
app.command("eval")(evaluate.evaluate)
app.command()(evaluate.report)
app.command()(evaluate.certify)
app.command()(serve.serve)
app.add_typer(life.app, name="life")
app.add_typer(site.app, name="site")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"physim {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app()
    except PhysimError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
