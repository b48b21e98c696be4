"""A draw's composition, for its diagram and equations: mechanisms, fields, ports and couplings."""

from typing import Any

import numpy as np

from physim.contracts.contract_set import ask
from physim.engine.world import World
from physim.equations.family import EquationFamily
from physim.presets import Preset
from physim.schema.instance import Coupling

# The diagram is a column of boxes, in its own units. Couplings run in lanes to their right.
TITLE_HEIGHT, LINE_HEIGHT, GAP = 32, 17, 14


def describe_composition(preset: Preset, world: World) -> dict[str, Any]:
    assert preset.instance
    listed = preset.instance.contracts
    asked = ask(listed.programs, listed.questions, [1] * len(listed.questions)) if listed else []
    mechanisms: dict[str, dict[str, Any]] = {}
    top = 2
    for name in preset.mechanisms:
        mechanism = _mechanism(preset, world, name)
        height = TITLE_HEIGHT + LINE_HEIGHT * max(2, len(mechanism["fields"]))
        mechanisms[name] = mechanism | {
            "top": top,
            "height": height,
            "contracts": sum(each.mechanism == name for each in asked),
        }
        top += height + GAP
    couplings = _couplings(preset.instance.couplings)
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
    # In a mosaic, a mechanism has the rule of the same name, and only ports on its region count.
    scope, cells = system.rules.get(name, system), np.ones((world.side, world.side), bool)
    if name in preset.rules:
        cells = np.isin(world.partition("region"), preset.rules[name].regions)
    read = scope.reads(*(scope.rates[field] for field in mechanism.fields if field in scope.rates))
    gauges = [g for g in wiring.gauges if not g.dead and g.patch(world.side)[cells].any()]
    tables = {field: own[0] for field, own in preset.all_fields.items()} | scope.tables.fields
    return {
        "name": name,
        **mechanism.model_dump(include={"kind", "title", "description", "dormant"}),
        "dials": [
            number
            for number, dial in enumerate(wiring.dials)
            if dial.drive in read and dial.footprint[cells].any()
        ],
        "fields": [
            {
                "name": field,
                "title": tables[field].title,
                "gauges": sum(field in gauge.mixture for gauge in gauges),
            }
            for field in mechanism.fields
        ],
    }


def _couplings(links: list[Coupling]) -> list[dict[str, Any]]:
    """A preset lists every trait as lowering its population's growth, though some can raise it."""
    traits = {(link.target, link.source) for link in links if link.kind == "carries"}
    either_way = {"kind": "alters", "inverted": False}
    return [
        link.model_dump() | (either_way if (link.source, link.target) in traits else {})
        for link in links
    ]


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
        ends.sort(key=lambda e: (1 if e[1] == "source" else -1) / (length(e[0]) or 1))
        for number, (coupling, end) in enumerate(ends, 1):
            coupling[f"{end}_y"] = round(box["top"] + box["height"] * number / (len(ends) + 1))
            coupling[f"{end}_title"] = box["title"]
    return routed
