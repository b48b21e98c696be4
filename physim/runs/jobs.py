"""A job: all that a worker needs for one episode, even on another machine."""

from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from physim.errors import PhysimError
from physim.evaluator.salt import salt_fingerprint
from physim.evaluator.scoring import SCORING_VERSION
from physim.files import cache_folder, replacing
from physim.runs.calling import Status
from physim.runs.players import Player
from physim.runs.records import Record
from physim.runs.subjects import GAS, Subject, digest


@cache
def package_version() -> str:
    return version("physim")


@dataclass(frozen=True)
class Job:
    player: Player
    subject: Subject
    seed: int
    salt: str = field(repr=False)
    timeout: float | None = None
    threads: int = 1
    is_remote: bool = False
    package: str = field(default_factory=package_version)

    def record(self, status: Status, error: str | None = None, **found: Any) -> Record:
        return Record(
            agent=self.player.name,
            entry=self.player.agent,
            kind=self.player.kind,
            options=self.player.recorded_options,
            world=self.subject.id,
            world_version=self.subject.version,
            world_digest=self.subject.digest,
            scoring_version=SCORING_VERSION,
            package_version=self.package,
            seed=self.seed,
            # CA Gas hides nothing, so its tasks do not depend on the salt.
            salt_fingerprint=None if self.subject.id == GAS else salt_fingerprint(self.salt),
            status=status,
            error=error,
            **found,
        )

    def unpacked(self) -> Self:
        """The job as a worker can run it, with the user's files written to that worker's disk."""
        if self.package != package_version():
            raise PhysimError(f"this worker has physim {package_version()}, not {self.package}")
        if not self.is_remote:
            return self
        player, subject = self.player, self.subject
        if player.target and player.source is not None:
            file = _written(f"{player.target.partition(':')[0]}.py", player.source)
            player = replace(player, folder=str(file.parent))
        if subject.preset and subject.family_source is not None:
            file = _written(Path(subject.preset.family).name, subject.family_source)
            preset = subject.preset.model_copy(update={"family": file.name, "folder": file.parent})
            subject = replace(subject, preset=preset)
        return replace(self, player=player, subject=subject)


def _written(name: str, text: str) -> Path:
    path = cache_folder("shipped") / digest([name, text]) / name
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8", errors="surrogateescape")
    return path
