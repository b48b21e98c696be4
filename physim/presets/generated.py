"""The preset that a level of the generated track gives for a seed and a salt."""

from functools import lru_cache

from physim.generator.composed import ComposedLevel
from physim.generator.drawing import draw_level
from physim.generator.level import Level
from physim.generator.levels import ALL_LEVELS
from physim.generator.mosaic.drawing import draw_mosaic
from physim.generator.mosaic.level import MosaicLevel
from physim.host.cache import Cache
from physim.host.console import progress_of
from physim.host.sources import source_digest
from physim.presets.loader import parse_preset
from physim.schema.preset import Preset

_DRAWN = Cache("generated", 256 * 2**20)


@lru_cache(maxsize=16)
def generated_preset(level: Level, secret: bytes) -> Preset:
    if level != ALL_LEVELS.get(level.id):  # No key would cover the code of its kinds.
        return _draw(level, secret)
    key = f"{secret.hex()} {level.id} {source_digest(__name__)}"
    return parse_preset(_DRAWN.fetch(key, lambda: _draw(level, secret).source.encode()).decode())


def _draw(level: Level, secret: bytes) -> Preset:
    if isinstance(level, ComposedLevel):
        return draw_level(level, secret)
    assert isinstance(level, MosaicLevel)
    return draw_mosaic(level, secret, progress_of(f"Drawing {level.id}"))
