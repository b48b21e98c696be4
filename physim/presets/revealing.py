"""The hidden laws of one world, as `physim reveal` gives them."""

import os
from pathlib import Path
from typing import Any

import tomlkit

from physim.engine.rules.structure import structure_of
from physim.engine.world import World
from physim.equations.schema import FieldEquation
from physim.errors import PhysimError
from physim.host.files import replacing
from physim.presets import Preset


def facts(preset: Preset, world: World) -> dict[str, Any]:
    sensed = {name for gauge in world.wiring.gauges if not gauge.dead for name in gauge.mixture}
    return {
        "world": world.id,
        "version": world.version,
        "seed": world.seed,
        "structure": structure_of(world.family.plan),
        "fields": list(world.field_names),
        "hidden_fields": [name for name in world.field_names if name not in sensed],
        "mechanisms": [
            {"name": name, **each.model_dump(exclude={"program"}), "kind": each.kind or name}
            for name, each in preset.mechanisms.items()
        ],
        "couplings": preset.instance.described_couplings() if preset.instance else [],
        "equations": _equations(preset),
        "parameters": dict(world.parameters),
    }


def text(preset: Preset, world: World, whose: str = "") -> str:
    found, aside = facts(preset, world), f" ({whose})" if whose else ""
    sections = {
        f"{world.id}, seed {world.seed}: {preset.title or world.family.title}{aside}": [],
        "Mechanisms (in the equations, each name is 1, and 0 in its control)": [
            f"{each['name']}{_depth(each)}: {each['description'] or each['title']}"
            for each in found["mechanisms"]
        ],
        "Couplings": [
            f"{link['source']} {link['kind']} {link['target']}"
            + ", inverted" * link["inverted"]
            + (f", through {link['messenger']}" if link.get("messenger") else "")
            for link in found["couplings"]
        ],
        "Equations": found["equations"],
        "Constants": [
            f"{name} = {value:.6g}"
            for name, value in world.parameters.items()
            if name not in preset.mechanisms
        ],
        "Dials": [f"{number}: {_dial(world, number)}" for number in range(world.dials)],
        "Gauges": [f"{number}: {_gauge(world, number)}" for number in range(world.gauges)],
        "Fields that no gauge senses": found["hidden_fields"],
    }
    shown = [(title, lines) for n, (title, lines) in enumerate(sections.items()) if lines or not n]
    whole = "\n\n".join("\n  ".join([title, *lines]) for title, lines in shown)
    # A preset's words are anyone's, and must not reach the terminal as commands.
    return "".join(c if c.isprintable() or c == "\n" else " " for c in whole)


def save(preset: Preset, world: World, path: Path) -> None:
    """Writes a preset that gives this world under any seed and salt, and holds no salt."""
    if path.suffix.lower() != ".toml":
        raise PhysimError(f"--out: must name a .toml file, not {path}")
    document = tomlkit.parse(preset.source)
    # Under its own name, its scores are never pooled with those of the whole level.
    if not preset.id.endswith(f"-{world.seed}"):
        document["id"] = f"{preset.id[:12]}-{world.seed}"
    if preset.family.endswith(".py"):
        document["family"] = os.path.relpath(preset.folder / preset.family, path.absolute().parent)
    if not preset.instance:
        document["instance"] = {"secret": world.secret.hex(), "redraws": world.redraws}
    with replacing(path) as scratch:
        scratch.write_text(tomlkit.dumps(document), encoding="utf-8")


def _depth(mechanism: dict[str, Any]) -> str:
    if (depth := mechanism.get("depth")) is None:
        return ""
    place = f"{depth} messenger{'s' * (depth > 1)} from the dials" if depth else "under a dial"
    return f" ({mechanism['kind']}, {place})"


def _equations(preset: Preset) -> list[str]:
    if preset.family:
        return list(preset.physics.equations)
    lines = _stated(preset.fields, preset.definitions | preset.maps)
    for name, rule in preset.rules.items():
        lines += [f"{name}: {line}" for line in _stated(rule.fields, rule.definitions)]
    return lines


def _stated(fields: dict[str, FieldEquation], definitions: dict[str, str]) -> list[str]:
    rates = [
        f"d{name}/dt = {field.rate}"
        + (f" + ({field.noise}) * noise" if field.noise != "0" else "")
        + (", clipped to [{:g}, {:g}]".format(*field.limits) if field.limits else "")
        for name, field in fields.items()
    ]
    return rates + [f"{name} = {text}" for name, text in definitions.items()]


def _dial(world: World, number: int) -> str:
    dial = world.wiring.dials[number]
    if dial.device is not None:
        device = world.wiring.devices[dial.device]
        return f"works the {device.kind} of gauge {device.gauge}"
    row, column = divmod(int(abs(dial.footprint).argmax()), world.side)
    peak = dial.footprint[row, column]
    return f"adds {peak:.3g} to {dial.drive}, most at row {row}, column {column}"


def _gauge(world: World, number: int) -> str:
    gauge = world.wiring.gauges[number]
    if gauge.dead:
        return "dead"
    terms = " ".join(f"{gauge.gain * weight:+.3g} {name}" for name, weight in gauge.mixture.items())
    row, column = gauge.centre
    place = f"row {row:.0f}, column {column:.0f}"
    return f"{terms} {gauge.offset:+.3g}, at {place}, with noise {gauge.noise:.2g}"
