"""Ways to see the lattice."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from physim.arrays import Floats

Fields: TypeAlias = Mapping[str, NDArray[Any]]
"""Arrays by field name. The last two axes are the lattice; any before them count frames."""


@dataclass(frozen=True)
class View:
    """A way to see the lattice.

    Each layer is a weighted sum of fields, shown from `low` to `high`. A "pair" has two layers,
    each in a colour of its own. Cells where the field `mask` is under `mask_level` are left blank.
    """

    title: str
    layers: tuple[Mapping[str, float], ...]
    low: float
    high: float
    colours: Literal["diverging", "sequential", "pair"] = "sequential"
    labels: tuple[str, ...] = ()
    """The names of a pair's layers."""
    mask: str | None = None
    mask_level: float = 0.0

    def picture(self, fields: Fields) -> Floats:
        """Rows by columns, with a last axis of two for a pair. Blank cells are NaN."""
        layers = [sum(w * fields[name] for name, w in layer.items()) for layer in self.layers]
        picture = np.stack(layers, axis=-1).astype(float)
        if self.mask:
            picture[fields[self.mask] < self.mask_level] = np.nan
        return picture if self.colours == "pair" else picture[..., 0]
