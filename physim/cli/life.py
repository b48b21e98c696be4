"""`physim life`: the Game of Life environment, and its engine."""

import io
import json
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from physim.cli.options import AsJson
from physim.errors import PhysimError, quoted

app = typer.Typer(help="CA Gas: tend Conway's Game of Life.", no_args_is_help=True)

SettingsJson = Annotated[
    str,
    typer.Option("--args", "-a", metavar="JSON", help="Settings, as in '{\"grid_size\": 32}'."),
]


@app.command()
def play(
    settings: SettingsJson = "{}",
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Answer each line of JSON flips with the next state.")
    ] = False,
) -> None:
    """Play one episode in the terminal."""
    from physim.life import CAGas, Settings
    from physim.life.session import play_by_hand, play_jsonl

    game = CAGas(Settings.from_json(settings))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    (play_jsonl if jsonl else play_by_hand)(game, sys.stdin.buffer, sys.stdout)


@app.command()
def advance(
    file: Annotated[
        str,
        typer.Argument(help="A pattern file, such as RLE or macrocell, or a name such as acorn."),
    ],
    generations: Annotated[
        str, typer.Option("--generations", "-n", metavar="N", help="As in 5206, 1e9 or 2^30.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="Save the last generation: NAME.rle or NAME.mc, and .gz if you like."),
    ] = None,
    memory: Annotated[int, typer.Option(metavar="MB", help="The engine's memory limit.")] = 512,
    as_json: AsJson = False,
) -> None:
    """Run a pattern, and count its cells, its changes and the area it has touched."""
    count = _generations(generations)
    from physim.life import Universe
    from physim.life.starts import load_pattern

    if Path(file).suffix:
        universe = Universe.load(file, memory_mb=memory)
    else:
        universe = Universe(load_pattern(file), memory_mb=memory)
    universe.advance(count)
    figures = {
        name: getattr(universe, name) for name in ("generation", "population", "changes", "area")
    }
    table = "\n".join(f"{name:<11}{value:,}" for name, value in figures.items())
    # Before saving, so that the figures of a long run outlive a file that cannot be written.
    print(json.dumps(figures) if as_json else table)
    if out is not None:
        universe.save(out)


@app.command()
def baselines(
    settings: SettingsJson = "{}",
    tasks: Annotated[int, typer.Option(help="How many seeds to play, from `seed` on.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Score the scripted players, with 95% intervals."""
    from dataclasses import asdict

    from physim.life import BASELINES, VERSION, Settings, score

    chosen = Settings.from_json(settings)
    scores = {}
    for name in BASELINES:
        scores[name] = asdict(result := score(name, chosen, tasks))
        if not as_json:
            print(
                f"{name:<8}{result.mean:10.2f}  ({result.low:.2f} to {result.high:.2f})", flush=True
            )
    if as_json:
        print(json.dumps({"version": VERSION, "settings": chosen.model_dump(), "scores": scores}))


@app.command()
def package(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Write CA Gas as a project of its own, for the Prime Environments Hub."""
    from physim.adapters.hub import write_project

    write_project(folder)
    print(f"Wrote {folder}")


def _generations(text: str) -> int:
    plain = re.sub(r"(?<=\d)[,_](?=\d{3}(?!\d))", "", text.strip())
    if re.fullmatch(r"[0-9]{1,30}", plain):
        return int(plain)
    if found := re.fullmatch(r"([0-9]{1,18})(\^|\*\*|[eE])([0-9]{1,2})", plain):
        base, exponent = int(found[1]), int(found[3])
        return int(base * 10**exponent if found[2] in "eE" else base**exponent)
    raise PhysimError(
        "--generations must be a whole number from 0 to 2^60, as in 5206, 1e9 or 2^30, "
        f"not {quoted(text)}"
    )
