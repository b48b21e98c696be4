"""A world as HTML: its wiring, equations and constants."""

from pathlib import Path

import jinja2
import numpy as np
from latex2mathml.converter import convert

from physim.engine.geometry import Floats, centroid
from physim.engine.world import World

_TEMPLATE = Path(__file__).with_name("world.html.j2")


def html_of(world: World) -> str:
    dials = [
        {"number": number, **_place(np.abs(dial.footprint))}
        for number, dial in enumerate(world.wiring.dials)
        if dial.device is None
    ]
    template = jinja2.Template(_TEMPLATE.read_text("utf-8"), autoescape=True, trim_blocks=True)
    equations = [convert(latex, display="block") for latex in world.family.equations]
    return str(template.render(world=world, dials=dials, equations=equations))


def _place(strength: Floats) -> dict[str, float]:
    """The centre, and the radius of a disc as large as the footprint is at half strength."""
    row, column = centroid(strength) % len(strength)
    cells = np.count_nonzero(strength >= strength.max() / 2)
    return {"row": row, "column": column, "radius": float(np.sqrt(cells / np.pi))}
