"""Scoring a transcript again."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from physim.engine.world import World
from physim.errors import PhysimError, quoted
from physim.evaluator.episode import Episode
from physim.evaluator.scores.report import Report
from physim.evaluator.transcript import Entry, Header, check_same_episode, read_transcript
from physim.generator.levels import ALL_LEVELS
from physim.host.salt import find_salt
from physim.presets import Preset, builtin_ids


@dataclass(frozen=True)
class Replayed:
    header: Header
    preset: Preset
    world: World
    draw_digest: str
    entries: list[Entry]
    ticks_used: int
    report: Report
    recorded: dict[str, Any] | None
    """The score in the transcript, or None if the episode never finished."""

    @property
    def matches(self) -> bool | None:
        if self.recorded is None:
            return None
        score = asdict(self.report.score)
        return all(is_same(value, self.recorded.get(name)) for name, value in score.items())

    def summary(self) -> dict[str, Any]:
        return {
            **self.header.model_dump(include={"world", "world_version", "seed", "practice"}),
            "ticks_used": self.ticks_used,
            "score": self.report.summary(),
            "recorded": self.recorded,
            "matches": self.matches,
        }


def replay_transcript(
    path: str | Path,
    salt: str | None = None,
    preset: Preset | str | Path | None = None,
    threads: int | None = None,
) -> Replayed:
    """Repeat every entry, check its readings, and grade what had been submitted by the end.

    Unless a salt is given, it is found by the transcript's fingerprint of it.
    A preset file can name code to run, so only the caller chooses one, never the transcript.
    """
    path = Path(path)
    header, entries = read_transcript(path)
    if preset is None:
        check_built_in(header.world, path)
    ends = [entry for entry in entries if entry.request and entry.request.get("op") == "finish"]
    recorded = ends[0].reply.get("score") if ends else None
    if ends and not isinstance(recorded, dict):
        raise PhysimError(f"{path}: its finish entry has no score")
    salt = find_salt(header.salt_fingerprint, path) if salt is None else salt
    conditions = header.model_dump(include={"tools_off", "budget_scale"})
    # Before there was a guard, a run went on wherever its steps led.
    conditions["is_guarded"] = not header.package_version.startswith(("0.1.", "0.2."))
    with Episode(
        preset or header.world, header.seed, salt, threads=threads, **conditions
    ) as episode:
        check_same_episode(path, header, episode.transcript.header)
        episode.restore(entries, str(path))
        report = episode.conclude()
        played = episode.preset, episode.world, episode.draw_digest, entries, episode.ticks_used
        return Replayed(header, *played, report, recorded)


def check_built_in(world: str, source: Path) -> None:
    if world not in (*builtin_ids(), *ALL_LEVELS):
        raise PhysimError(f"{source}: {quoted(world)} is not built in. Give its --preset file.")


def is_same(value: Any, recorded: Any) -> bool:
    """Scores may differ by rounding."""
    if not (isinstance(value, float) and isinstance(recorded, int | float)):
        return bool(value == recorded)
    return abs(recorded) < 1e300 and math.isclose(value, recorded, rel_tol=1e-9, abs_tol=1e-9)
