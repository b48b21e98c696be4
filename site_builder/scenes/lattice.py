"""What goes with a picture of the lattice: its colour bars, and a card for link previews."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from physim.arrays import Singles
from physim.display.film import paint, tile_corners
from physim.display.mosaic import LIGHTS, MosaicView
from physim.engine.family import View
from site_builder.media import Pixels
from site_builder.scenes.traces import gauge_swings, heat_map

CARD = (1200, 630)
CARD_MARGIN = 36
NIGHT, AMBER, TEAL = "#0f1218", "#f5a623", "#35c1d3"


def describe_view(view: View) -> dict[str, Any]:
    """The title, and one colour bar per layer, painted by the code that paints the film."""
    if isinstance(view, MosaicView):
        return _describe_mosaic(view)
    names = [f"layer {n}" for n in range(len(view.layers))]
    plain = View("", tuple({name: 1.0} for name in names), view.low, view.high, view.colours)
    ramp = np.linspace(view.low, view.high, 12)[None]
    bars = []
    for lit, label in zip(names, view.labels or [""] * len(names), strict=True):
        fields = {name: ramp if name == lit else np.full_like(ramp, view.low) for name in names}
        bars.append({"label": label, "stops": ",".join(map(hex_of, paint(plain, fields)[0]))})
    low, high = (f"{limit:.3g}".replace("-", "−") for limit in (view.low, view.high))
    both = paint(plain, dict.fromkeys(names, ramp))[0, 9] if len(names) > 1 else None
    overlap = "" if both is None else hex_of(both)
    scale = {"low": low, "high": high, "bars": bars, "overlap": overlap}
    return {"title": view.title, "mask": view.mask, **scale}


def _describe_mosaic(view: MosaicView) -> dict[str, Any]:
    """Its bar is in grey, since lightness means the same in every hue."""
    greys = np.asarray(Image.fromarray(view.palette[:, ::4]).convert("L")).mean(axis=0)
    stops = ",".join(hex_of([round(grey)] * 3) for grey in greys)
    lights = [
        {"field": next(iter(own.layers[0])), "title": own.title}
        | {"shape": shape, "colour": hex_of(colour)}
        for own, (shape, colour) in zip(view.messengers, LIGHTS.items(), strict=False)
    ]
    bars = [{"label": "a cell's output", "stops": stops}]
    scale = {"low": f"{view.low:.3g}", "high": f"{view.high:.3g}", "bars": bars}
    return {"title": view.title, "mask": None, "lights": lights, **scale}


def hex_of(rgb: Iterable[int]) -> str:
    return f"#{bytes(list(rgb)).hex()}"


def describe_tiles(views: Sequence[View], side: int) -> dict[str, Any]:
    """The colour bar of a film of these views and, if there are several, where each one lies."""
    view, (size, corners) = describe_view(views[0]), tile_corners(len(views), side)
    if len(views) == 1:
        return {"view": view, "tiles": []}
    if len({(each.low, each.high) for each in views}) > 1:
        view |= {"low": "low", "high": "high"}
    tiles = [
        {"field": next(iter(each.layers[0])), "title": each.title}
        | {"top": 100 * top / size, "left": 100 * left / size, "width": 100 * side / size}
        for each, (top, left) in zip(views, corners, strict=True)
    ]
    return {"view": view | {"title": "each field"}, "tiles": tiles}


def share_card(frame: Pixels, gauges: Singles) -> Pixels:
    """The lattice beside its gauges, each under a rule of its view's colour."""
    card = Image.new("RGB", CARD, NIGHT)
    side = CARD[1] - 2 * CARD_MARGIN
    swings, limit = gauge_swings(gauges)
    panels = [
        (Image.fromarray(frame), AMBER, CARD_MARGIN, side),
        (heat_map(swings / limit), TEAL, side + 2 * CARD_MARGIN, CARD[0] - side - 3 * CARD_MARGIN),
    ]
    for picture, colour, left, width in panels:
        scaled = picture.convert("RGBA").resize((width, side), Image.Resampling.NEAREST)
        card.paste(scaled, (left, CARD_MARGIN), scaled)
        card.paste(colour, (left, CARD_MARGIN - 12, left + width, CARD_MARGIN - 4))
    return np.asarray(card)
