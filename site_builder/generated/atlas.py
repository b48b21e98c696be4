"""The atlas: the first few practice seeds of every level, none picked for its looks.

Certifying a draw takes far longer than making its page, so the presets are kept in `draws/`.

    python -m site_builder.generated.atlas [LEVEL ...]    draws them again
"""

import sys
from pathlib import Path
from typing import Any

from physim.errors import PhysimError
from physim.generator.levels import LEVELS, level_ids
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


def draws() -> list[dict[str, Any]]:
    """`world` is a scene, which gives what `world_entry` does for a world with fixed laws."""
    return [
        {
            "level": LEVELS[level],
            "seed": seed,
            "slug": file.stem,
            "path": f"atlas/{file.stem}.md",
            "world": Scene(f"atlas-{file.stem}", record_draw, (level, seed), (file,)),
        }
        for level in level_ids()
        for seed in SEEDS
        for file in [_file(level, seed)]
    ]


def kept_preset(level: str, seed: int) -> Preset:
    """What `draw_preset(level, seed)` gives, without the wait."""
    preset = load_preset(_file(level, seed))
    assert isinstance(preset, Preset)
    if preset.version != LEVELS[level].version:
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
    for name in sys.argv[1:] or level_ids():
        for number in SEEDS:
            with replacing(_file(name, number)) as scratch:
                scratch.write_text(draw_preset(name, number, "").source, "utf-8", newline="\n")
