"""`physim site`: build the static site, and serve it on this machine."""

import shlex
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from physim.errors import PhysimError

app = typer.Typer(help="Build the site that shows every world, or serve it.", no_args_is_help=True)

Folder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The site's folder.")]


# An option takes one value, so the folders after the first of --results are extra arguments.
@app.command(context_settings={"allow_extra_args": True})
def build(
    context: typer.Context,
    out: Folder = Path("site"),
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORLD",
            help="Build a small site of just this world: an id or a preset file. May be repeated.",
        ),
    ] = None,
    results: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR...", help="Add a leaderboard of the runs in these folders."),
    ] = None,
    title: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Build a site of just your worlds and runs, so titled."),
    ] = None,
    url: Annotated[
        str, typer.Option(help="Where the site will be published, for previews of links to it.")
    ] = "",
) -> None:
    """Run the worlds and write the site. What has not changed comes from the cache."""
    from site_builder.build import build_site
    from site_builder.request import Request

    if context.args and not results:
        raise PhysimError(f"{context.args[0]}: follows no option. Give each world its own --only.")
    started = time.perf_counter()
    folders = (*(results or ()), *map(Path, context.args))
    built = build_site(out, Request(tuple(only or ()), url, folders, title))
    if not built.pages:
        print(f"{built.out} is up to date.")
        return
    print(
        f"Wrote {built.pages} pages to {built.out} in {time.perf_counter() - started:.0f} s "
        f"(scenes: {len(built.made)} made, {len(built.reused)} from the cache)."
    )
    where = f" --out {shlex.quote(str(out))}" if out != Path("site") else ""
    print(f"See it with: physim site serve{where}")


@app.command()
def serve(
    out: Folder = Path("site"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
) -> None:
    """Serve a built site on this machine until Ctrl-C."""
    from site_builder.serve import site_server

    if not (out / "index.html").is_file():
        raise PhysimError(f"{out}: holds no site. Run `physim site build` first.")
    with site_server(out, port) as server, suppress(KeyboardInterrupt):
        print(f"Serving {out} at http://127.0.0.1:{server.server_port}/ until Ctrl-C.", flush=True)
        server.serve_forever()
