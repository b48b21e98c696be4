"""A population and the trait that it hands on. All other mechanisms act on its growth."""

from physim.generator.composition import Mechanism, Role
from physim.generator.kinds import Kind


class _Living(Mechanism):
    is_scarce = True

    @classmethod
    def objection(cls, kind: Kind, roles: tuple[Role, ...]) -> str | None:
        is_paired = roles[:2] == (Population, Trait)
        return None if is_paired else "a population and its trait must come first, together"

    def source(self) -> None:
        """Only dials push it."""


class Trait(_Living):
    rank = 1


class Population(_Living):
    rank = 0

    def write(self) -> None:
        carriers = self.whole.mechanisms[1].fields[0]
        self.part.draft.define("share", f"min({carriers} / {self.fields[0]}, 1)")
        super().write()

    def conclude(self) -> None:
        _, trait, *others = self.whole.mechanisms
        trait.couple(self, "carries", "+")
        self.couple(trait, "drives", "-")
        growth = "births + fitness"
        for other in others:
            sign = self.part.choose("+", "-", "-")
            growth += f" {sign} {other.part.constant('coupling', 0.15, 0.6)} * {other.fields[0]}"
            self.couple(other, "drives", sign)
        self.part.draft.define("growth", growth)
