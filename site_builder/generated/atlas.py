"""The atlas: the first few practice seeds of every level, none picked for its looks.

Certifying a draw takes far longer than making its page, so the presets are kept in `draws/`.

    python -m site_builder.generated.atlas [LEVEL ...]    draws them again
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from physim.errors import PhysimError
from physim.generator.levels import ALL_LEVELS, level_ids
from physim.host.files import replacing
from physim.presets import Preset, draw_preset, draw_world, load_preset
from site_builder.generated.controls import describe_controls
from site_builder.live.scene import live_world
from site_builder.media import Media
from site_builder.plan import Scene
from site_builder.scenes.composition import describe_composition
from site_builder.scenes.story import record_story

FOLDER = Path(__file__).with_name("draws")
SEEDS = range(3)
MOSAIC_SEEDS = {"M4": range(2), "M8": range(2), "M16": range(1), "M32": range(1)}
BLIND_MOSAIC = "M4", 101
"""That of the blind challenge, which the atlas does not show."""


def draws() -> list[dict[str, Any]]:
    """`world` is a scene, which gives what `world_entry` does for a world with fixed laws."""
    return [atlas_entry(level, seed, record_draw) for level in level_ids() for seed in SEEDS]


def atlas_entry(
    level: str, seed: int, record: Callable[..., dict[str, Any]], *reads: Path
) -> dict[str, Any]:
    file = _file(level, seed)
    return {
        "level": ALL_LEVELS[level],
        "seed": seed,
        "slug": file.stem,
        "path": f"atlas/{file.stem}.md",
        "world": Scene(f"atlas-{file.stem}", record, (level, seed), (file, *reads)),
    }


def kept_preset(level: str, seed: int) -> Preset:
    """What `draw_preset(level, seed)` gives, without the wait."""
    preset = load_preset(_file(level, seed))
    assert isinstance(preset, Preset)
    if preset.version != ALL_LEVELS[level].version:
        raise PhysimError(f"{level} has a new version. Run `python -m {__name__} {level}`.")
    return preset.model_copy(update={"showcase_seed": seed})


def record_draw(media: Media, level: str, seed: int) -> dict[str, Any]:
    preset, file = kept_preset(level, seed), _file(level, seed)
    world = draw_world(preset, seed, "")
    return {
        "id": level,
        "slug": file.stem,
        "preset": preset.model_dump(include={"id", "title", "summary", "side", "budget"}),
        "source": media.text(file.name, preset.source),
        "composition": describe_composition(preset, world),
        "controls": describe_controls(preset, world),
        "story": record_story(media, preset),
        "live": live_world(media, preset),
    }


def _file(level: str, seed: int) -> Path:
    return FOLDER / f"{level.lower()}-{seed}.toml"


if __name__ == "__main__":
    stored = dict.fromkeys(level_ids(), SEEDS) | MOSAIC_SEEDS
    for name, number in [*((id, seed) for id in stored for seed in stored[id]), BLIND_MOSAIC]:
        if name in (sys.argv[1:] or stored):
            with replacing(_file(name, number)) as scratch:
                scratch.write_text(draw_preset(name, number, "").source, "utf-8", newline="\n")
