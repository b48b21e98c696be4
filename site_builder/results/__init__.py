"""The teaching set's stored scores, which `python benchmarks/ladder.py --play` writes."""

import json
from pathlib import Path
from typing import Any

from physim.errors import PhysimError
from physim.fingerprints import check_unchanged, read_pins
from physim.presets import Preset, builtin_ids, load_preset
from physim.scoring import SCORING_VERSION
from site_builder.media import Media

SUMMARY_FILE = Path(__file__).with_name("summary.json")
FORMAT, VERSION = "physim-ladder", 1
_CHEAP_CONTRACTS = ("D4", "C0", "G1")
_REGENERATE = "Run `python benchmarks/ladder.py --play` to measure it again."


def read_stored(path: Path, format: str, version: int, what: str) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    if (stored.get("format"), stored.get("version")) != (format, version):
        raise PhysimError(f"{path}: is not version {version} of {what}")
    return stored


def read_summary(presets: tuple[Preset, ...], path: Path = SUMMARY_FILE) -> dict[str, Any]:
    """The summary, if it is of today's worlds: a stale score must not be published."""
    summary = read_stored(path, FORMAT, VERSION, "the ladder's summary")
    if summary["scoring_version"] != SCORING_VERSION:
        raise PhysimError(f"{path}: the scoring has changed since it was written. {_REGENERATE}")
    for preset in presets:
        measured = summary["worlds"].get(preset.id, {}).get("version", preset.version)
        if preset.id in builtin_ids() and measured != preset.version:
            raise PhysimError(
                f"{path}: holds results for version {measured} of {preset.id}, "
                f"which is now at version {preset.version}. {_REGENERATE}"
            )
    return summary


def check_world_unchanged(media: Media, name: str) -> dict[str, Any]:
    """A scene, which fails if a world has changed without a new version.

    All worlds share the code that draws contracts, so a few cheap ones stand for it.
    """
    preset, pins = load_preset(name), read_pins()
    if preset.id in pins:
        check_unchanged(preset, pins[preset.id], contracts=preset.id in _CHEAP_CONTRACTS)
    return {}
