"""What names the world that was really drawn, and holds a suite's draws to those of its release.

A level's id and version stay the same when its generator is edited, but its digests do not.
"""

import hashlib
import json
from functools import cache
from pathlib import Path

from physim.engine.world import World
from physim.errors import PhysimError
from physim.generator.level import Level
from physim.host.salt import salt_fingerprint
from physim.schema.preset import Preset

_RELEASED = Path(__file__).with_name("suite_draws")


def draw_digest(kind: Preset | Level, preset: Preset, world: World) -> str:
    """Of the preset that a level gave, or of the constants that were drawn from a preset.

    Each holds the world's secret, so the digest of a private world cannot be searched for.
    """
    if isinstance(kind, Level):
        return _digest(preset.source)
    constants = sorted(f"{name}={value:.6g}" for name, value in world.parameters.items())
    return _digest(" ".join([world.secret.hex(), *constants]))


@cache
def released_draws() -> dict[tuple[str | None, str], tuple[str, str]]:
    """From a salt's fingerprint and "LEVEL/SEED", the suite and the digest."""
    files = {path.stem: json.loads(path.read_bytes()) for path in _RELEASED.glob("*.json")}
    return {
        (file["salt_fingerprint"], world): (suite, digest)
        for suite, file in files.items()
        for world, digest in file["draws"].items()
    }


def check_released(preset: Preset, seed: int, salt: str) -> None:
    """Refuses a level's draw that would pass for a suite's world, and is another."""
    released = released_draws().get((salt_fingerprint(salt), f"{preset.id}/{seed}"))
    if released and released[1] != _digest(preset.source):
        raise PhysimError(
            f"{preset.id}, seed {seed}: the generator drew another world than that of "
            f"{released[0]}. Install physim as it was released, or play under a salt of your own."
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
