"""From a preset, a seed and a salt to one healthy world.

The salt is PHYSIM_SALT unless one is given, and "" gives the public practice world.
"""

from dataclasses import replace
from functools import lru_cache
from os import PathLike

import numpy as np

from physim.engine.ports import Gauge
from physim.engine.state import State
from physim.engine.world import World, derive
from physim.errors import ExplodedError, PhysimError, quoted
from physim.generator.level import Level
from physim.host.salt import chosen_salt
from physim.presets.digests import check_released, shipped_text
from physim.presets.generated import generated_preset
from physim.presets.loader import load_preset, parse_preset
from physim.schema.preset import MAX_SEED, Preset
from physim.schema.worlds import build_world, instance_world

MAX_DRAWS = 20
_parsed = lru_cache(maxsize=16)(parse_preset)


def load_world(name: str | PathLike[str], seed: int = 0, salt: str | None = None) -> World:
    """The world that a built-in id or a preset file gives for this seed and salt."""
    return draw_world(load_preset(name), seed, salt)


def draw_preset(
    name: Preset | Level | str | PathLike[str], seed: int = 0, salt: str | None = None
) -> Preset:
    """The preset that this seed and salt play. Only a level's depends on them."""
    if (
        isinstance(seed, bool)
        or not isinstance(seed, int | np.integer)
        or not 0 <= seed <= MAX_SEED
    ):
        raise PhysimError(f"seed: must be a whole number from 0 to 2^63 - 1, not {quoted(seed)}")
    salt = chosen_salt(salt)
    kind = name if isinstance(name, Preset | Level) else load_preset(name)
    if isinstance(kind, Preset):
        return kind
    if text := shipped_text(kind, int(seed), salt):
        preset = _parsed(text)
    else:
        preset = generated_preset(kind, level_secret(kind, int(seed), salt))
    check_released(preset, int(seed), salt)
    return preset


def draw_world(preset: Preset | Level, seed: int = 0, salt: str | None = None) -> World:
    """The first healthy draw. It is the same every time."""
    salt = chosen_salt(salt)
    preset = draw_preset(preset, seed, salt)
    if preset.instance:
        world = instance_world(preset, int(seed))
        # A listed gauge that is dead senses nothing, and its offset is its disguise.
        is_listed = bool(preset.instance.gauges)
        return world if is_listed else _with_dead_gauges_disguised(world, _health_start(world))
    for redraws in range(MAX_DRAWS):
        world = _draw(preset, int(seed), salt, redraws)
        try:
            start = _health_start(world)
            reason = world.family.rejection_reason(world, start)
        except ExplodedError as error:
            if preset.system and redraws == MAX_DRAWS - 1:
                raise PhysimError(f"{preset.id}: {_guards_view(world) or error}") from None
            reason = "the fields did not stay finite"
        if reason is None:
            return _with_dead_gauges_disguised(world, start)
    raise PhysimError(
        f"{preset.id}: parameters: none of {MAX_DRAWS} draws gave a healthy world. "
        f"In the last, {reason}."
    )


def level_secret(level: Level, seed: int, salt: str) -> bytes:
    """All that the generator is given."""
    return _secret(level.id, seed, salt, "laws")


def _health_start(world: World) -> State:
    """Unguarded, so that the guard never changes which world a seed gives."""
    return world.unguarded().start("health")


def _guards_view(world: World) -> ExplodedError | None:
    """A guarded run can tell whether the step is at fault."""
    try:
        world.start("health")
    except ExplodedError as error:
        return error
    return None


def _secret(id: str, seed: int, salt: str, purpose: object) -> bytes:
    return derive(salt.encode(errors="surrogateescape"), id.lower(), seed, purpose)


def _draw(preset: Preset, seed: int, salt: str, redraws: int) -> World:
    return build_world(preset, seed, _secret(preset.id, seed, salt, redraws), redraws)


def _with_dead_gauges_disguised(world: World, start: State) -> World:
    """Sticks each dead gauge at what it would have read, so its level gives nothing away."""
    fields = world.named(start.fields)

    def stuck(gauge: Gauge) -> Gauge:
        return replace(gauge, offset=gauge.offset + gauge.signal(fields, gauge.patch(world.side)))

    gauges = tuple(stuck(gauge) if gauge.dead else gauge for gauge in world.wiring.gauges)
    return replace(world, wiring=replace(world.wiring, gauges=gauges))
