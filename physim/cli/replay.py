"""`physim replay`"""

import json
import sys
from itertools import combinations
from pathlib import Path
from typing import Annotated

import typer

from physim.errors import PhysimError


def replay(
    file: Annotated[Path, typer.Argument(help="A transcript.")],
    preset: Annotated[
        Path | None, typer.Option(help="The preset file, for a world that is not built in.")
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
    """Score a transcript again, and print the result as JSON. Exits with 1 if it has changed."""
    from physim.display.film import check_film_path, enlarge, write_pictures
    from physim.evaluator.replays.playback import play_back
    from physim.evaluator.replays.rescoring import replay_transcript
    from physim.evaluator.transcript import read_transcript
    from physim.runs.suites import known_salt

    record = file.with_suffix(".json")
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
            print(f"Wrote {html}. It holds this world's answers.", file=sys.stderr)
    if replayed.matches is False:
        print("The score differs from the recorded one.", file=sys.stderr)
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
