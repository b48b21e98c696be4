"""A draw's composition, for its diagram and equations: mechanisms, fields, ports and couplings."""

from typing import Any

from physim.engine.world import World
from physim.equations.family import EquationFamily
from physim.presets import Preset

# The diagram is a column of boxes, in its own units. Couplings run in lanes to their right.
TITLE_HEIGHT, LINE_HEIGHT, GAP = 32, 17, 14


def describe_composition(preset: Preset, world: World) -> dict[str, Any]:
    assert preset.instance
    programs = preset.instance.contracts.programs if preset.instance.contracts else []
    mechanisms: dict[str, dict[str, Any]] = {}
    top = 2
    for name in preset.mechanisms:
        mechanism = _mechanism(preset, world, name)
        height = TITLE_HEIGHT + LINE_HEIGHT * max(2, len(mechanism["fields"]))
        mechanisms[name] = mechanism | {
            "top": top,
            "height": height,
            "contracts": sum(len(each.questions) for each in programs if each.mechanism == name),
        }
        top += height + GAP
    couplings = [coupling.model_dump() for coupling in preset.instance.couplings]
    fields = [field for mechanism in mechanisms.values() for field in mechanism["fields"]]
    return {
        "mechanisms": list(mechanisms.values()),
        "couplings": _routed(couplings, mechanisms),
        "height": top - GAP + 2,
        "hidden": [field["name"] for field in fields if not field["gauges"]],
        "equations": list(world.family.equations),
        "constants": [
            {"name": name, "value": world.parameters[name], "range": span}
            for name, span in preset.instance.ranges.items()
        ],
        "redraws": preset.instance.redraws,
    }


def _mechanism(preset: Preset, world: World, name: str) -> dict[str, Any]:
    assert isinstance(world.family, EquationFamily)
    system, mechanism, wiring = world.family.system, preset.mechanisms[name], world.wiring
    read = system.reads(*(system.rates[field] for field in mechanism.fields))
    return {
        "name": name,
        **mechanism.model_dump(include={"kind", "title", "description", "dormant"}),
        "dials": [number for number, dial in enumerate(wiring.dials) if dial.drive in read],
        "fields": [
            {
                "name": field,
                "title": preset.fields[field].title,
                "gauges": sum(field in gauge.mixture for gauge in wiring.gauges if not gauge.dead),
            }
            for field in mechanism.fields
        ],
    }


def _routed(couplings: list[dict[str, Any]], boxes: dict[str, Any]) -> list[dict[str, Any]]:
    """Gives each a height at both its boxes, and a lane. Short ones run inside long ones."""

    def length(coupling: dict[str, Any]) -> int:
        return int(boxes[coupling["target"]]["top"] - boxes[coupling["source"]]["top"])

    routed = [
        each | {"lane": n} for n, each in enumerate(sorted(couplings, key=lambda c: abs(length(c))))
    ]
    for name, box in boxes.items():
        ends = [(c, end) for c in routed for end in ("source", "target") if c[end] == name]
        # Those that leave upward come first, and the outer lanes are nearest the middle.
        ends.sort(key=lambda e: (1 if e[1] == "source" else -1) / length(e[0]))
        for number, (coupling, end) in enumerate(ends, 1):
            coupling[f"{end}_y"] = round(box["top"] + box["height"] * number / (len(ends) + 1))
            coupling[f"{end}_title"] = box["title"]
    return routed
