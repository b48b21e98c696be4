"""The equations of one region, and of one messenger."""

from dataclasses import dataclass, field

import numpy as np

from physim.generator.draft import Draft, Part
from physim.generator.kinds import Kind
from physim.generator.roles.dormant import write_dormant

OUTPUT, CUE = "x", "cue"
_FIELDS = (OUTPUT, "y", "z")
DISORDER = "disorder"
"""The constant by which cells differ. At 0, all cells of a region are alike."""
# Cells that differ widely would drift apart, and forget where they started.
_MEMORY_DISORDER = 0.15


@dataclass(frozen=True)
class Calibration:
    """A quantity's level at rest in one region, and its largest usual departure from that."""

    name: str
    rest: float
    reach: float

    def __str__(self) -> str:
        """The quantity, scaled to be 0 at rest and 1 at its reach."""
        offset = f"{self.name} {'-' if self.rest > 0 else '+'} {abs(self.rest):.3g}"
        change = f"({offset})" if self.rest else self.name
        return (
            f"{change} / {self.reach:.3g}" if self.reach > 0 else f"{change} / ({self.reach:.3g})"
        )


@dataclass
class Region:
    number: int
    kind: Kind
    receptors: list[Calibration]
    """What it responds to. A kind with one signal gets their sum."""
    depth: int
    """The messengers on the longest way from a dial to it, loops aside."""
    is_dormant: bool
    draft: Draft
    is_memory: bool
    """Whether its starts differ as a whole. In other regions, each cell has a start of its own."""
    description: str = ""

    @property
    def name(self) -> str:
        """That of its rule, and of its mechanism."""
        return f"region_{self.number}"

    def __str__(self) -> str:
        return f"the {'dormant ' * self.is_dormant}{self.kind.name} at depth {self.depth}"

    def hears(self, name: str) -> bool:
        return any(receptor.name == name for receptor in self.receptors)

    def write(self) -> None:
        part = Part(self.draft, None, self.name, list(_FIELDS[: self.kind.fields]))
        difference = f"{_MEMORY_DISORDER} * " * self.is_memory + f"{DISORDER} * difference"
        terms = [
            f"{part.constant(f'sensitivity_{letter}', 0.85, 1.25)} * {receptor}"
            for letter, receptor in zip("ab", self.receptors, strict=False)
        ]
        if self.kind.signals == 1 and not self.is_dormant:
            terms = [" + ".join(terms)]
        pushes = [part.define(f"push_{n}", term) for n, term in zip("ab", terms, strict=False)]
        if self.is_dormant:
            # Differences before the cue would let one push alone wake the keenest cells.
            capped, strength = (
                (f"min({p}, 1)" for p in pushes),
                f"{self.name} * (1 + {difference})",
            )
            self.description = write_dormant(self.kind, part, CUE, capped, strength)
            return
        part.signals = [
            part.define(push.replace("push", "signal"), f"min(max({push} + {difference}, -1), 1)")
            for push in pushes
        ]
        self.description = self.kind.write(part)
        for table in () if self.is_memory else self.draft.fields.values():
            table["start"] = table["start"].replace("lattice_uniform", "uniform")

    def emit(self, messenger: "Messenger", output: Calibration) -> None:
        # An excitable medium must be held back while the region rests.
        amount = f"{output}" if messenger.is_linear else f"(1.4 * {output} - 0.6)"
        self.draft.define(
            messenger.source, f"{self.draft.constant('emission', 0.9, 1.2)} * {amount}"
        )

    def fall_silent(self, messenger: "Messenger") -> None:
        draft = self.draft
        del (
            draft.definitions[messenger.source],
            draft.parameters["emission"],
            draft.ranges["emission"],
        )

    def close_loop(self, receptor: Calibration) -> None:
        """It also responds, weakly, to a messenger from further down."""
        loop = f"{self.draft.choose('+', '-')} {self.draft.constant('loop', 0.2, 0.4)} * {receptor}"
        self.draft.definitions["push_a"] += f" {loop}"
        self.receptors = [*self.receptors, receptor]


@dataclass
class Messenger:
    """A field that covers the lattice. Some regions give it off, and others respond to it."""

    number: int
    kind: Kind
    emitters: list[int]
    draft: Draft
    description: str = ""
    receptors: dict[int, Calibration] = field(default_factory=dict)
    """For each region that it reaches clearly."""

    @classmethod
    def drawn(
        cls, number: int, kind: Kind, emitters: list[int], rng: np.random.Generator
    ) -> "Messenger":
        messenger = cls(number, kind, emitters, Draft(rng, 0, 1))
        fields = [f"{letter}{number}" for letter in "mr"[: kind.fields]]
        part = Part(messenger.draft, number, "1", fields)
        part.signals = [part.define("signal", f"min(max({messenger.source}, -1), 1)")]
        messenger.description = kind.write(part)
        return messenger

    @property
    def is_linear(self) -> bool:
        return self.kind.name == "hormone"

    @property
    def source(self) -> str:
        """The name under which regions define what they give off."""
        return f"emitted_{self.number}"

    @property
    def sensed(self) -> str:
        """Its slowest field. A wave itself passes too quickly to act on anything."""
        return list(self.draft.fields)[-1]
