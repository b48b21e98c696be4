"""A draw's composition, for its diagram and equations: mechanisms, fields, ports and couplings."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from physim.contracts.contract_set import ask
from physim.engine.world import World
from physim.presets import Preset
from site_builder.scenes.regions import describe_map, mosaic_view, system_of

# The diagram is a column of boxes, in its own units. Couplings run in lanes to their right.
TITLE_HEIGHT, LINE_HEIGHT, GAP = 32, 17, 14
# In motion, the fields share a height, and each shows so many ticks.
ROWS_HEIGHT, LEAST_ROW, WINDOW = 230, 38, 600


def describe_composition(preset: Preset, world: World) -> dict[str, Any]:
    assert preset.instance
    listed = preset.instance.contracts
    asked = ask(listed.programs, listed.questions, [1] * len(listed.questions)) if listed else []
    mechanisms: list[dict[str, Any]] = [
        _mechanism(preset, world, name) | {"contracts": sum(q.mechanism == name for q in asked)}
        for name in preset.mechanisms
    ]
    fields = [field for mechanism in mechanisms for field in mechanism["fields"]]
    return {
        **_laid_out(preset, mechanisms, lambda rows: TITLE_HEIGHT + LINE_HEIGHT * max(2, rows)),
        "motion": describe_motion(preset, world),
        "map": describe_map(preset, world, []) if mosaic_view(world) else None,
        "hidden": [field["name"] for field in fields if not field["gauges"]],
        "equations": list(world.family.equations),
        "constants": [
            {"name": name, "value": world.parameters[name], "range": span}
            for name, span in preset.instance.ranges.items()
        ],
        "redraws": preset.instance.redraws,
    }


def is_well_mixed(preset: Preset) -> bool:
    """In a draw of G1 to G3 all cells of a region do nearly the same, so a picture says little."""
    return bool(preset.instance and re.match(r"G[1-3](\D|$)", preset.id))


def describe_motion(preset: Preset, world: World) -> dict[str, Any] | None:
    """The diagram of a well-mixed draw, with room for each field's course."""
    if not is_well_mixed(preset):
        return None
    mechanisms = [_mechanism(preset, world, name) for name in preset.mechanisms]
    fields = [field for mechanism in mechanisms for field in mechanism["fields"]]
    for field in fields:
        view = world.family.views[column := world.field_names.index(field["name"])]
        # The diagram is given means over the whole lattice, and a field is 0 outside its region.
        share = _share_of_lattice(world, field["name"])
        field.update(column=column, low=share * view.low, high=share * view.high)
    row = max(LEAST_ROW, ROWS_HEIGHT // max(2, len(fields)))
    motion = _laid_out(preset, mechanisms, lambda rows: TITLE_HEIGHT - 4 + row * rows)
    firsts = {each["name"]: each["fields"][0]["column"] for each in mechanisms}
    for link in motion["couplings"]:
        link["column"] = firsts[link["source"]]
    return motion | {"row": row, "window": WINDOW}


def _share_of_lattice(world: World, field: str) -> float:
    """The only map that a well-mixed field's rate may read is the mask of its region."""
    system = system_of(world)
    masks = system.reads(system.rates[field]) & set(system.maps)
    return min((float(world.layout.maps[name].mean()) for name in masks), default=1.0)


def _laid_out(
    preset: Preset, mechanisms: list[dict[str, Any]], height_of: Callable[[int], int]
) -> dict[str, Any]:
    """A box's height depends on the number of its fields."""
    assert preset.instance
    boxes, top = {}, 2
    for mechanism in mechanisms:
        height = height_of(len(mechanism["fields"]))
        boxes[mechanism["name"]] = mechanism | {"top": top, "height": height}
        top += height + GAP
    couplings = _routed(preset.instance.described_couplings(), boxes)
    return {"mechanisms": list(boxes.values()), "couplings": couplings, "height": top - GAP + 2}


def _mechanism(preset: Preset, world: World, name: str) -> dict[str, Any]:
    system, mechanism, wiring = system_of(world), preset.mechanisms[name], world.wiring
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
