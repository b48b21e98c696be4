"""Mechanisms in one draft, and the inputs and couplings that join them."""

from typing import Any, ClassVar, Literal

import numpy as np

from physim.generator.draft import Draft, Part
from physim.generator.draw import Draw
from physim.generator.kinds import Kind
from physim.interface.recipes import Stratum
from physim.schema.instance import Coupling

Way = Literal["drives", "gates", "paces", "carries"]

_SATURATIONS = ("tanh(1.3 * {})", "min(max({}, -1), 1)")
_LOOP_CHANCE = 0.35


class Mechanism:
    """A kind in a role. This is the plain role, which works within a cell. Others subclass it."""

    rank: ClassVar[int] = 2
    """A draw holds its roles in this order."""
    own_fields: ClassVar[int] = 0
    """Fields that the role adds to the kind's."""
    is_awake: ClassVar[bool] = True
    is_scarce: ClassVar[bool] = False
    """Whether it has so few kinds that rejections would soon put the easiest in most draws."""
    travels: ClassVar[bool] = False
    """Whether it spans the lattice. It then feeds all others, and has ports far and wide."""
    rests_at_zero: ClassVar[bool] = False
    stray_chance: ClassVar[float] = 0.5
    """How often a program that tests it also turns a dial at random."""

    def __init__(self, whole: "Composition", kind: Kind, region: int | None) -> None:
        self.whole, self.kind, self.name, draft = whole, kind, kind.name, whole.draft
        fields = [draft.new_field() for _ in range(kind.fields)]
        if not kind.has_fixed_size:
            draft.give_size(fields[0])
        self.number = len(whole.mechanisms)
        self.part = Part(draft, self.number + 1, kind.name, fields, region)
        self.fields = fields + [draft.new_field() for _ in range(self.own_fields)]
        self.inputs: dict[str, int] = {}
        """Those that push it directly, each with the way in which it takes effect."""
        self.shown_by: tuple[Stratum, ...] = kind.shown_by
        self.description = ""

    @classmethod
    def objection(cls, kind: Kind, roles: tuple[type["Mechanism"], ...]) -> str | None:
        """Why this kind cannot take this role in a draw with these roles, if it cannot."""
        return None

    def write(self) -> None:
        part = self.part
        part.signals = [self.push() for _ in range(self.kind.signals)]
        if source := self.source():
            self._sense(source)
        self.description = self.kind.write(part)

    def conclude(self) -> None:
        """Writes whatever needs every mechanism to be there."""

    def check(self, draw: Draw) -> None:
        """Raises `Rejected` unless it does what its role promises."""

    def source(self) -> "Mechanism | None":
        """An earlier mechanism. The first has none, unless the last closes a loop."""
        every, rng = self.whole.mechanisms, self.whole.draft.rng
        if self.number:
            return every[0 if every[0].travels else rng.integers(self.number)]
        closes_loop = not every[-1].is_awake or (len(every) > 2 and rng.random() < _LOOP_CHANCE)
        return every[-1] if closes_loop else None

    def ways_to(self, target: "Mechanism") -> tuple[Way, ...]:
        return target.ways_from(self)

    def ways_from(self, source: "Mechanism") -> tuple[Way, ...]:
        # A steady drive would push every start to the same end, and a shut gate would bar feedback.
        if self.kind.remembers:
            return ("drives", "paces") if source.rests_at_zero else ("paces",)
        return "drives", "drives", "drives", "gates", "gates", "paces"

    def push(self, way: int = 1) -> str:
        """A new input while dials are left for one, and then an input that it shares."""
        whole = self.whole
        if len(whole.inputs) < whole.most_inputs:
            whole.inputs.append(name := f"input_{len(whole.inputs) + 1}")
            whole.draft.define(name.replace("input", "push"), whole.saturation.format(name))
        else:
            name = whole.draft.choose(*(i for i in whole.inputs if i not in self.inputs))
        self.inputs[name] = way
        return "-" * (way < 0) + name.replace("input", "push")

    def couple(self, source: "Mechanism", way: Way, sign: str) -> None:
        self.whole.couplings.append(
            Coupling(source=source.name, target=self.name, kind=way, inverted=sign == "-")
        )

    def reach(self) -> list[str]:
        """The inputs that push it, or that push a mechanism which is coupled to it."""
        sources = {link.source for link in self.whole.couplings if link.target == self.name}
        upstream = (name for m in self.whole.mechanisms if m.name in sources for name in m.inputs)
        return list(dict.fromkeys([*self.inputs, *upstream]))

    def _sense(self, source: "Mechanism") -> None:
        part, output = self.part, source.fields[0]
        if source.part.region != part.region:
            output = f"{self.whole.regions} * lattice_mean({output})"
        port = part.draft.rng.integers(len(part.signals))
        push, sign = part.signals[port], part.choose("+", "+", "-")
        way = part.choose(*source.ways_to(self))
        if way == "drives":
            if not source.rests_at_zero:
                output = f"({output} - {part.constant('offset', 0.1, 0.5)})"
            pull = f"{part.constant('coupling', 0.6, 1.5)} * {output}"
            part.signals[port] = part.define("signal", f"min(max({push} {sign} {pull}, -1), 1)")
        else:
            level = part.constant("opening", 0.25, 0.55)
            gate = part.sigmoid("gate", f"{sign.strip('+')}3 * ({output} - {level})")
            if way == "gates":
                part.signals[port] = part.define("signal", f"{push} * {gate}")
            else:
                part.pace = part.define("pace", f"0.35 + 1.15 * {gate}")
        self.couple(source, way, sign)


Role = type[Mechanism]


class Composition:
    """The equations of one draw."""

    def __init__(
        self, draft: Draft, kinds: list[tuple[Role, Kind]], regions: int, most_inputs: int
    ) -> None:
        self.draft, self.regions, self.most_inputs = draft, regions, most_inputs
        self.inputs: list[str] = []
        self.couplings: list[Coupling] = []
        self.mechanisms: list[Mechanism] = []
        self.saturation = draft.choose(*_SATURATIONS)
        homes = draft.rng.permutation(np.arange(len(kinds)) % regions).tolist()
        for (role, kind), home in zip(kinds, homes, strict=True):
            self.mechanisms.append(role(self, kind, home if regions > 1 else None))
        for mechanism in self.mechanisms:
            mechanism.write()
        for mechanism in self.mechanisms:
            mechanism.conclude()

    def tables(self) -> dict[str, Any]:
        """The tables of an equation preset."""
        draft = self.draft
        return {
            "equations": {"dt": 1.0, "inputs": self.inputs},
            **({"regions": {"count": self.regions}} if self.regions > 1 else {}),
            "mechanisms": {
                mechanism.name: {
                    "kind": mechanism.kind.name,
                    "title": mechanism.kind.title,
                    "description": mechanism.description,
                    "fields": mechanism.fields,
                    **({} if mechanism.is_awake else {"dormant": True}),
                }
                for mechanism in self.mechanisms
            },
            "fields": draft.fields,
            "definitions": draft.definitions,
            **({"maps": draft.maps} if draft.maps else {}),
            "parameters": draft.parameters,
        }
