"""What names the world that was really drawn, and holds a suite's draws to those of its release.

A level's id and version stay the same when its generator is edited, but its digests do not. Worlds
that are slow to draw ship as presets, in a folder beside their suite's digests.
"""

import hashlib
import json
import os
from functools import cache
from pathlib import Path

from physim.engine.world import World
from physim.errors import PhysimError
from physim.generator.level import Level
from physim.generator.levels import ALL_LEVELS
from physim.host.files import MIRROR_VARIABLE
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
    if MIRROR_VARIABLE in os.environ:  # An agent under Landlock can list them, but not read them.
        return {}
    files = {path.stem: json.loads(path.read_bytes()) for path in _RELEASED.glob("*.json")}
    return {
        (file["salt_fingerprint"], world): (suite, digest)
        for suite, file in files.items()
        for world, digest in file["draws"].items()
    }


def shipped_text(level: Level, seed: int, salt: str) -> str | None:
    """The preset that a suite ships for this world, if any."""
    released = released_draws().get((salt_fingerprint(salt), f"{level.id}/{seed}"))
    if not released or level != ALL_LEVELS[level.id]:
        return None
    file = _shipped_file(released[0], level.id, seed)
    return file.read_text("utf-8") if file.exists() else None


def ship(suite: str, salt: str, seed: int, preset: Preset) -> None:
    """Adds a world to a suite that has not been released."""
    index, file = _RELEASED / f"{suite}.json", _shipped_file(suite, preset.id, seed)
    draws = json.loads(index.read_bytes())["draws"] if index.exists() else {}
    draws[f"{preset.id}/{seed}"] = _digest(preset.source)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(preset.source.encode())
    stored = {
        "format": "physim-suite-draws",
        "version": 1,
        "salt_fingerprint": salt_fingerprint(salt),
        "draws": dict(sorted(draws.items())),
    }
    index.write_text(json.dumps(stored, indent=1) + "\n", "utf-8")


def check_released(preset: Preset, seed: int, salt: str) -> None:
    """Refuses a level's draw that would pass for a suite's world, and is another."""
    released = released_draws().get((salt_fingerprint(salt), f"{preset.id}/{seed}"))
    if released and released[1] != _digest(preset.source):
        raise PhysimError(
            f"{preset.id}, seed {seed}: the generator drew another world than that of "
            f"{released[0]}. Install physim as it was released, or play under a salt of your own."
        )


def _shipped_file(suite: str, id: str, seed: int) -> Path:
    return _RELEASED / suite / f"{id}-{seed}.toml"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
