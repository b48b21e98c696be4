"""The world that a preset gives for a secret. Nothing here asks whether it is healthy."""

from physim.engine.world import World, stream
from physim.schema.preset import Preset
from physim.schema.wiring import draw_wiring


def instance_world(preset: Preset, seed: int = 0) -> World:
    """The one world of a preset that has an `[instance]`. The seed only labels it."""
    assert preset.instance
    return build_world(preset, seed, bytes.fromhex(preset.instance.secret), preset.instance.redraws)


def build_world(preset: Preset, seed: int, secret: bytes, redraws: int) -> World:
    family, ranges, instance = preset.physics, preset.ranges, preset.instance
    parameters = {}
    for name, rule in family.parameters.items():
        # A stream for each, so that editing one range leaves the other draws as they were.
        rng, span = stream(secret, "parameter", name), ranges.get(name)
        if span is None:
            parameters[name] = float(rule.default or 0)
        elif rule.whole:
            parameters[name] = float(rng.integers(int(span.low), int(span.high), endpoint=True))
        else:
            parameters[name] = span.draw(rng)
    if instance and instance.dials:
        wiring = instance.wiring(preset.side)
    else:
        layout = family.lay_out(parameters, preset.side, stream(secret, "layout"))
        wiring = draw_wiring(preset, layout, stream(secret, "wiring"))
    return World(
        preset.id,
        preset.version,
        seed,
        preset.side,
        family,
        parameters,
        wiring,
        preset.settle,
        secret,
        redraws,
    )
