"""What agents are run on: a kind of world, or CA Gas under some settings."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from physim.errors import PhysimError
from physim.families import MAX_MODULE_BYTES
from physim.files import read_text
from physim.presets import Preset

GAS = "ca-gas"
_PROSE = {"title", "summary", "showcase_seed", "source", "folder"}


@dataclass(frozen=True)
class Subject:
    id: str
    version: int
    digest: str
    """Tells apart two presets that were edited without a new version, or two sets of settings."""
    preset: Preset | None = None
    family_source: str | None = field(default=None, repr=False)
    """The text of a family that is not built in, for workers that cannot see its file."""
    settings: dict[str, Any] | None = None


def world_subject(preset: Preset) -> Subject:
    if preset.id.lower() == GAS:
        raise PhysimError(f"id: {GAS} is the name of the other environment")
    content, source = preset.model_dump(exclude=_PROSE, warnings=False), None
    if preset.family.endswith(".py"):
        source = content["family"] = read_text(Path(preset.folder, preset.family), MAX_MODULE_BYTES)
    return Subject(preset.id, preset.version, digest(content), preset, source)


def gas_subject(settings_json: str) -> Subject:
    from physim.life import VERSION, CAGas, Settings

    given = Settings.from_json(settings_json)
    if given.seed:
        raise PhysimError("--settings: the seed comes from --seeds")
    settings = given.model_dump(exclude={"seed"})
    start = CAGas(given).observation()
    return Subject(GAS, VERSION, digest([settings, start]), settings=settings)


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
