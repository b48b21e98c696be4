"""The equations of a draw as they are written, and the algebraic forms that they use."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from physim.contracts.constants import draw_constant

_SIZES = (0.5, 2.0)
_SHORT_TIME = 12
FIELD_NAMES = "uvwxyzpqrsmn"
# Each rises from 0 to 1, and passes 1/2 at z = 0 with a slope of 1.
SIGMOIDS = {
    "logistic": "1 / (1 + exp(-4 * {z}))",
    "algebraic": "0.5 + {z} / sqrt(1 + 4 * {z}^2)",
    "Hill": "1 - 0.25 / (0.25 + max({z} + 0.5, 0)^2)",
    "threshold": "min(max({z} + 0.5, 0), 1)",
}
# Each is 0 for z under 0, and 1 at z = 1.
RECTIFIERS = {
    "linear": "max({z}, 0)",
    "quadratic": "{z} * max({z}, 0)",
    "saturating": "1.5 * max({z}, 0) / (0.5 + max({z}, 0))",
}
# How fast a field z is used, which is 1 at z = 1.
UPTAKES = {
    "mass action": "{z}",
    "saturating": "1.3 * {z} / (0.3 + {z})",
    "sigmoid": "1.16 * {z}^2 / (0.16 + {z}^2)",
}


@dataclass
class Draft:
    """The tables of an equation preset, filled in one mechanism at a time."""

    rng: np.random.Generator
    diffusion: float
    haste: float
    """A factor on the least that a short time constant can be."""
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)
    parameters: dict[str, float] = field(default_factory=dict)
    ranges: dict[str, list[float]] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    maps: dict[str, str] = field(default_factory=dict)
    sizes: dict[str, str] = field(default_factory=dict)
    """For some fields, the constant that sets their amplitude."""

    def choose(self, *options: Any) -> Any:
        return options[self.rng.integers(len(options))]

    def constant(self, name: str, low: float, high: float) -> str:
        # Three digits are easy to read, and the same on every machine.
        self.parameters[name] = float(f"{draw_constant(low, high, self.rng):.3g}")
        self.ranges[name] = [low, high]
        return name

    def define(self, name: str, text: str) -> str:
        self.definitions[name] = _tidied(self.relative(text))
        return name

    def give_size(self, name: str) -> None:
        self.sizes[name] = self.constant(f"size_{name}", *_SIZES)
        self.definitions[f"{name}_rel"] = f"{name} / {self.sizes[name]}"

    def relative(self, text: str) -> str:
        """Kinds write as if every field spanned 1. This divides each by its size."""
        for name, size in self.sizes.items():
            text = re.sub(rf"(?<!mean\()\b{name}\b", f"{name}_rel", text)
            text = text.replace(f"lattice_mean({name})", f"lattice_mean({name}) / {size}")
        return text

    def new_field(self) -> str:
        name = FIELD_NAMES[len(self.fields)]
        self.fields[name] = {}
        return name

    @property
    def times(self) -> list[float]:
        """Its time constants, in ticks."""
        return [value for name, value in self.parameters.items() if name.startswith("tau_")]


@dataclass
class Part:
    """One mechanism of a draft. Its names end in its number, and its first field is its output.

    `on` is the factor on the term that the control experiment removes. Signals lie in [-1, 1].
    """

    draft: Draft
    number: int | None
    on: str
    fields: list[str]
    region: int | None = None
    dormant: bool = False
    signals: list[str] = field(default_factory=list)
    pace: str | None = None
    """A factor on all its rates."""

    def choose(self, *options: Any) -> Any:
        return self.draft.choose(*options)

    def constant(self, name: str, low: float, high: float) -> str:
        return self.draft.constant(self._numbered(name), low, high)

    def time(self, of: str, least: float, most: float) -> str:
        is_short = least <= _SHORT_TIME
        return self.draft.constant(f"tau_{of}", least * (self.draft.haste if is_short else 1), most)

    def define(self, name: str, text: str) -> str:
        return self.draft.define(self._numbered(name), text)

    def sigmoid(self, name: str, argument: str, form: str | None = None) -> str:
        shape = SIGMOIDS[form or self.choose(*SIGMOIDS)]
        return self.define(name, shape.format(z=self.define(f"{name}_in", argument)))

    def rectified(self, name: str, argument: str) -> str:
        shape = self.choose(*RECTIFIERS.values())
        return self.define(name, shape.format(z=_bracketed(argument)))

    def uptake(self, name: str, of: str) -> str:
        return self.define(name, self.choose(*UPTAKES.values()).format(z=of))

    def evolve(
        self,
        name: str,
        title: str,
        change: str,
        time: str,
        start: tuple[float, float] | str = (0, 0),
        noise: float = 0.0,
        transport: str | None = None,
        limits: tuple[float, float] = (-1, 2),
    ) -> None:
        """The field changes by `change` in `time` ticks. Each start draws a level from `start`."""
        size = self.draft.sizes.get(name)
        factors = [factor for factor in (size, self.pace) if factor]
        rate = " * ".join([*factors, f"({self.draft.relative(change)}) / {time}"])
        if not isinstance(start, str):
            low, high = start
            start = f"{low} + {high - low:.3g} * lattice_uniform" if high > low else f"{low}"
            start = _tidied(start.removeprefix("0 + "))
        kicks = f"{noise} / sqrt({time})" if noise else ""
        start, top = self.draft.relative(start), 1.0
        if size:
            start = start if start == "0" else f"{size} * {_bracketed(start)}"
            kicks, top = kicks and f"{size} * {kicks}", self.draft.parameters[size]
            limits = (2 * limits[0], 2 * limits[1])
        spreading = f"laplacian({name})"
        if self.region is not None:
            home = f"home_{self.region}"
            self.draft.maps[home] = f"region == {self.region}"
            # The second term stops all flow through the region's walls.
            spreading = f"({spreading} - {name} * laplacian({home}))"
        rate += " + " + (transport or f"{self.draft.diffusion} * {spreading}")
        if self.region is not None:
            rate, start, kicks = (text and f"{home} * ({text})" for text in (rate, start, kicks))
        self.draft.fields[name] = {
            "title": title,
            "rate": _tidied(rate),
            "start": start,
            **({"noise": kicks} if kicks else {}),
            "limits": list(limits),
            "range": [0, top],
        }

    def _numbered(self, name: str) -> str:
        return name if self.number is None else f"{name}_{self.number}"


def _bracketed(text: str) -> str:
    return text if " " not in text else f"({text})"


def _tidied(text: str) -> str:
    """Without factors of 1."""
    return re.sub(r"(?<![\w.^])1 \* ", "", text)
