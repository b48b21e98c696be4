"""`physim replay`"""

import json
import sys
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import Annotated

import typer

from physim.errors import PhysimError


def replay(
    file: Annotated[Path, typer.Argument(help="A transcript, or the folder of a run.")],
    presets: Annotated[
        list[Path] | None,
        typer.Option("--preset", help="The file of a world that is not built in. May be repeated."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(help="Write the episode viewer, one page that holds the answers.")
    ] = None,
    film: Annotated[
        Path | None, typer.Option(help="Write a .mp4 or .gif of the lattice in the experiments.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the experiments' dials, gauges and modes as .npz.")
    ] = None,
) -> None:
    """Score a transcript or a run again, and print JSON. Exits with 1 if a score has changed."""
    from physim.display.film import check_film_path, enlarge, write_pictures
    from physim.evaluator.replays.playback import play_back
    from physim.evaluator.replays.rescoring import replay_transcript
    from physim.evaluator.transcript import read_transcript
    from physim.runs.records.known import make_page_known
    from physim.runs.suites import known_salt

    if file.is_dir():
        if html or film or out:
            raise PhysimError(f"{file}: is a folder. --html, --film and --out need one transcript.")
        _replay_run(file, presets or [])
        return
    preset, record = presets[-1] if presets else None, file.with_suffix(".json")
    _check_distinct(
        [file, preset, record if record != file and record.exists() else None, html, film, out]
    )
    if film:
        check_film_path(film)
    salt = known_salt(read_transcript(file)[0].salt_fingerprint, file)
    replayed = replay_transcript(file, salt, preset)
    print(json.dumps(replayed.summary(), indent=2))
    if html or film or out:
        budget, is_drawn = replayed.header.budget, bool(replayed.preset.instance)
        playback = play_back(replayed.world, replayed.entries, budget, tiled=is_drawn)
        if out:
            playback.save(out)
        if film:
            write_pictures(film, map(enlarge, playback.pictures))
        if html:
            from site_builder.viewer.standalone import write_viewer

            write_viewer(html, replayed, playback, _agent_in(record))
            make_page_known(html)
            print(f"Wrote {html}. It holds this world's answers.", file=sys.stderr)
    if replayed.matches is False:
        print("The score differs from the recorded one.", file=sys.stderr)
        raise typer.Exit(1)


def _replay_run(folder: Path, presets: list[Path]) -> None:
    from physim.runs.rescoring import rescore_run

    run = rescore_run(folder, presets)
    print(json.dumps(asdict(run), indent=2))
    print(run, file=sys.stderr)
    if run.differences or run.errors:
        raise typer.Exit(1)


def _check_distinct(paths: list[Path | None]) -> None:
    for earlier, later in combinations(filter(None, paths), 2):
        if earlier.resolve() == later.resolve():
            raise PhysimError(f"{later}: would overwrite {earlier}. Name another file.")


def _agent_in(record: Path) -> str:
    """A transcript does not name its agent, but `physim eval` leaves a record beside it."""
    from physim.runs.records.folder import read_record

    try:
        return read_record(record).agent
    except PhysimError:
        return ""
