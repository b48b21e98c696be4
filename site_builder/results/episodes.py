"""The episodes that the site shows in the viewer.

    python -m site_builder.results.episodes DIR/AGENT/WORLD/SEED.jsonl ...

keeps each of these transcripts of a suite, in place of any of that agent on that world. Grading is
slow, so its result is kept too, and a build only plays the experiments back.
"""

import sys
from pathlib import Path
from typing import Any

from physim.errors import PhysimError
from physim.evaluator.replays.playback import ReadingsDiffer, play_back
from physim.evaluator.replays.rescoring import replay_transcript
from physim.evaluator.transcript import Entry, read_transcript
from physim.generator.levels import MOSAICS
from physim.host.files import replacing
from physim.presets import draw_preset, draw_world, parse_preset
from physim.runs.records.folder import read_record
from physim.runs.suites import suite_salted
from site_builder.media import Media, to_json
from site_builder.results import read_stored
from site_builder.scenes.composition import describe_composition, is_well_mixed
from site_builder.viewer.answers import describe_answers
from site_builder.viewer.calls import describe_calls
from site_builder.viewer.player import MAX_FILM_BYTES, describe_player

FOLDER = Path(__file__).with_name("played")
FORMAT, VERSION = "physim-site-episode", 1
# Lighter than a file of one's own, since the site holds several. A mosaic's film cannot be.
_DECIMALS, _FRAMES, _FILM_BYTES, _LISTING = 2, 500, 800_000, 5000
_BULKY = ("series", "tail_sd", "contracts", "preparation_contracts", "open", "answers")


def keep_episode(transcript: Path) -> Path:
    record = read_record(transcript.with_suffix(".json"))
    fingerprint = read_transcript(transcript)[0].salt_fingerprint
    suite = suite_salted(fingerprint)
    if suite is None:
        raise PhysimError(f"{transcript}: was not played under a suite's public salt")
    replayed = replay_transcript(transcript, suite.salt)
    kept = {
        "format": FORMAT,
        "version": VERSION,
        **record.model_dump(include={"agent", "world", "world_version", "seed", "details"}),
        "salt": suite.salt,
        "budget": replayed.header.budget,
        # With its own laws, an episode outlives any change to the generator.
        "preset": replayed.preset.source if replayed.preset.instance else None,
        "entries": list(map(_lightened, replayed.entries)),
        "answers": describe_answers(replayed.world, replayed.entries, replayed.report),
    }
    path = FOLDER / f"{record.world.lower()}-{record.agent}.json"
    with replacing(path) as scratch:
        scratch.write_text(to_json(kept) + "\n", encoding="utf-8")
    return path


def read_episode(path: Path) -> dict[str, Any]:
    return read_stored(path, FORMAT, VERSION, "a kept episode")


def kept_episodes() -> list[dict[str, Any]]:
    """Each with the `name` of its file and the `path` of its page. Mosaics come first, and
    teaching worlds last.
    """
    found = [
        read_episode(file) | {"name": file.name, "path": f"results/{file.stem}.md"}
        for file in sorted(FOLDER.glob("*.json"))
    ]
    return sorted(found, key=lambda kept: (not kept["preset"], kept["world"] not in MOSAICS))


def show_episode(media: Media, name: str) -> dict[str, Any]:
    """A scene. Where this machine's last bits differ from the record's, there is no player."""
    kept = read_episode(FOLDER / name)
    preset = parse_preset(kept["preset"]) if kept["preset"] else draw_preset(kept["world"])
    world = draw_world(preset, kept["seed"], kept["salt"])
    entries = list(map(Entry.model_validate, kept["entries"]))
    try:
        playback = play_back(world, entries, kept["budget"], _FRAMES, bool(preset.instance))
        film_bytes = MAX_FILM_BYTES if kept["world"] in MOSAICS else _FILM_BYTES
        player = describe_player(media, playback, _DECIMALS, film_bytes, is_well_mixed(preset))
    except ReadingsDiffer:
        player = None
    return {
        "player": player,
        "dials": world.dials,
        "calls": describe_calls(entries, _LISTING),
        "answers": kept["answers"],
        "composition": describe_composition(preset, world) if preset.instance else None,
    }


def _lightened(entry: Entry) -> dict[str, Any]:
    """Without what playing it back gives again, or the grading has summed up."""
    light = entry.model_dump(include={"request", "refused", "reply", "dials"}, exclude_none=True)
    for part in ("request", "reply"):
        for key in _BULKY:
            light.get(part, {}).pop(key, None)
    return light


if __name__ == "__main__":
    try:
        for name in sys.argv[1:]:
            print(keep_episode(Path(name)))
    except PhysimError as error:
        sys.exit(f"error: {error}")
