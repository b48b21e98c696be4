"""Scoring a whole run again, and finding where its records say otherwise."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from physim.environments import environment_of
from physim.environments.protocol import Json
from physim.environments.worlds import WorldEnvironment
from physim.errors import PhysimError
from physim.evaluator.replays.rescoring import check_built_in, is_same, replay_transcript
from physim.host.console import progress_of
from physim.host.processors import available_cores
from physim.presets import load_preset
from physim.runs.records.folder import TRANSCRIPT, read_record, record_files
from physim.runs.records.record import Record
from physim.runs.suites import known_salt

_OF_THE_HEADER = {"world", "world_version", "seed", "salt_fingerprint", "budget", "budget_scale"}


@dataclass
class RescoredRun:
    """Each entry of a list names a record's `file`."""

    episodes: int = 0
    matched: int = 0
    differences: list[Json] = field(default_factory=list)
    errors: list[Json] = field(default_factory=list)
    """Episodes that should have been scored again, and could not be."""
    skipped: list[Json] = field(default_factory=list)

    def __str__(self) -> str:
        counts = {
            "differ": len({each["file"] for each in self.differences}),
            "could not be scored": len(self.errors),
            "were skipped": len(self.skipped),
        }
        others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        return f"{self.matched:,} of {self.episodes:,} episodes match their records{others}."


def rescore_run(folder: Path, presets: Iterable[Path] = ()) -> RescoredRun:
    """Nothing in the folder changes. `presets` are the files of worlds that are not built in."""
    by_id, files = {load_preset(file).id: file for file in presets}, list(record_files([folder]))
    run, progress = RescoredRun(len(files)), progress_of("Scoring again")
    for number, file in enumerate(files):
        progress(f"{number:,} of {len(files):,} episodes")
        where = {"file": str(file)}
        try:
            if reason := _reason_to_skip(record := read_record(file)):
                run.skipped.append(where | {"reason": reason})
                continue
            found = [where | each for each in _compare(file, record, by_id.get(record.world))]
        except PhysimError as error:
            run.errors.append(where | {"error": str(error)})
            continue
        run.differences += found
        run.matched += not found
    if len(run.skipped) == len(files):
        raise PhysimError(f"{folder}: nothing can be scored again: {run.skipped[0]['reason']}")
    return run


def _reason_to_skip(record: Record) -> str | None:
    if (kind := environment_of(record.world)) is not WorldEnvironment:
        return f"{kind.title} keeps no transcript"
    return None if record.is_scored and record.kind != "check" else "it has no score"


def _compare(file: Path, record: Record, preset: Path | None) -> Iterator[Json]:
    salt = known_salt(record.salt_fingerprint, file)
    if record.kind == "agent":
        replayed = replay_transcript(file.with_suffix(TRANSCRIPT), salt, preset)
        figures = replayed.header.model_dump(include=_OF_THE_HEADER) | replayed.report.summary()
        figures |= {"ticks_used": replayed.ticks_used, "draw_digest": replayed.draw_digest}
        yield from _differences(replayed.recorded or {}, figures, ("transcript",))
    else:
        figures = _play_reference(file, record, salt, preset)
    # A record of an earlier release is held only to what it says.
    yield from _differences(
        record.model_dump(include={*figures} & record.model_fields_set), figures
    )


def _play_reference(file: Path, record: Record, salt: str, preset: Path | None) -> Json:
    if preset is None:
        check_built_in(record.world, file)
    if record.entry not in WorldEnvironment.references:
        raise PhysimError(f"{file}: this physim has no such reference")
    world = WorldEnvironment.of(str(preset or record.world))
    return world.reference(record.entry, record.seed, salt, available_cores()).figures


def _differences(recorded: Any, replayed: Any, place: tuple[object, ...] = ()) -> Iterator[Json]:
    if isinstance(recorded, Mapping) and isinstance(replayed, Mapping):
        for key, value in recorded.items():
            yield from _differences(value, replayed.get(key), (*place, key))
    elif (
        isinstance(recorded, list) and isinstance(replayed, list) and len(recorded) == len(replayed)
    ):
        for number, (was, now) in enumerate(zip(recorded, replayed, strict=True)):
            yield from _differences(was, now, (*place, number))
    elif not is_same(replayed, recorded):
        yield {"key": ".".join(map(str, place)), "recorded": recorded, "replayed": replayed}
