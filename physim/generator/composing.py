"""Plants mechanisms in a draft, and couples them at random."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from physim.generator import kinds
from physim.generator.draft import Draft, Part
from physim.generator.instance import Coupling
from physim.generator.kinds import Kind
from physim.generator.levels import Level, Slot

Cast = list[tuple[Slot, Kind]]
Pools = dict[Slot, tuple[Kind, ...]]

_POOLS: Pools = {
    "local": kinds.LOCAL,
    "dormant": tuple(kind for kind in kinds.LOCAL if kind.can_be_dormant),
    "carrier": kinds.CARRIERS,
    "population": kinds.POPULATIONS,
    "trait": kinds.TRAITS,
}
_SATURATIONS = ("tanh(1.3 * {})", "min(max({}, -1), 1)")
_LOOP_CHANCE = 0.35


def draw_pools(level: Level, rng: np.random.Generator) -> Pools:
    """The kinds to draw from, with one carrier, population or trait settled for many tries.

    There are so few of those that rejections would soon put the easiest in most draws.
    """
    scarce = [slot for slot in level.slots[0] if slot not in ("local", "dormant")]
    return _POOLS | {slot: (_POOLS[slot][rng.integers(len(_POOLS[slot]))],) for slot in scarce}


def draw_kinds(level: Level, pools: Pools, rng: np.random.Generator) -> Cast:
    """Distinct kinds for the level's slots. Just one makes starts differ, as feedback needs."""
    awake = (kind for slot in level.slots[0] if slot != "dormant" for kind in pools[slot])
    remembering = list(dict.fromkeys(kind for kind in awake if kind.remembers))
    memory = remembering[rng.integers(len(remembering))]
    while True:
        slots = level.slots[rng.integers(len(level.slots))]
        cast = [(slot, pools[slot][rng.integers(len(pools[slot]))]) for slot in slots]
        fields = sum(kind.fields for _, kind in cast) + slots.count("dormant")
        if (
            len({kind for _, kind in cast}) == len(cast)
            and level.fields[0] <= fields <= level.fields[1]
            and [kind for slot, kind in cast if kind.remembers and slot != "dormant"] == [memory]
        ):
            return cast


@dataclass
class Planted:
    """A mechanism in a draw."""

    slot: Slot
    kind: Kind
    part: Part
    inputs: list[str] = field(default_factory=list)
    """Those that push it directly."""
    cue: str | None = None
    """The field whose rise wakes it, if it is dormant."""
    waking_signs: list[int] = field(default_factory=list)
    """The way in which each input must be pushed to raise the cue."""
    description: str = ""

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def fields(self) -> list[str]:
        return [*self.part.fields, *([self.cue] if self.cue else [])]


class Composition:
    """The laws of one draw."""

    def __init__(self, level: Level, cast: Cast, dials: int, rng: np.random.Generator) -> None:
        self.level, self.draft, self._rng = level, Draft(rng), rng
        self.regions = int(rng.integers(*level.regions, endpoint=True))
        self.inputs: list[str] = []
        self.couplings: list[Coupling] = []
        self._most_inputs = dials - level.devices
        self._saturation = self.draft.choose(*_SATURATIONS)
        homes = rng.permutation(np.arange(len(cast)) % self.regions).tolist()
        self.mechanisms = [
            self._plant(number, *role, homes[number] if self.regions > 1 else None)
            for number, role in enumerate(cast)
        ]
        self._has_life = cast[0][0] == "population"
        if self._has_life:
            (n, _), (m,) = (mechanism.part.fields for mechanism in self.mechanisms[:2])
            self.draft.define("share", f"min({m} / {n}, 1)")
        for number, mechanism in enumerate(self.mechanisms):
            if mechanism.cue:
                self._wake(mechanism, mechanism.cue)
            else:
                self._feed(mechanism, self._source_for(number))
            mechanism.description = mechanism.kind.write(mechanism.part) + mechanism.description
        if self._has_life:
            self._join_life()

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
                    **({"dormant": True} if mechanism.cue else {}),
                }
                for mechanism in self.mechanisms
            },
            "fields": draft.fields,
            "definitions": draft.definitions,
            **({"maps": draft.maps} if draft.maps else {}),
            "parameters": draft.parameters,
        }

    def reach(self, mechanism: Planted) -> list[str]:
        """The inputs that push it, or that push a mechanism which is coupled to it."""
        sources = {link.source for link in self.couplings if link.target == mechanism.name}
        upstream = (name for m in self.mechanisms if m.name in sources for name in m.inputs)
        return list(dict.fromkeys([*mechanism.inputs, *upstream]))

    def _plant(self, number: int, slot: Slot, kind: Kind, region: int | None) -> Planted:
        fields = [self.draft.new_field() for _ in range(kind.fields)]
        if not kind.has_fixed_size:
            self.draft.give_size(fields[0])
        is_dormant = slot == "dormant"
        # The control of a dormant mechanism never wakes it, and leaves its own terms alone.
        on = "1" if is_dormant else kind.name
        part = Part(self.draft, number + 1, on, fields, self.level.diffusion, region, is_dormant)
        part.haste = 0.5 if self.level.time_ratio > 1 else 1
        return Planted(slot, kind, part, cue=self.draft.new_field() if is_dormant else None)

    def _source_for(self, number: int) -> Planted | None:
        """An earlier mechanism. The first has none, unless the last closes a loop."""
        awake = [mechanism for mechanism in self.mechanisms if not mechanism.cue]
        if self._has_life:
            return None
        if number:
            return awake[0 if awake[0].slot == "carrier" else self._rng.integers(number)]
        if len(awake) < len(self.mechanisms):
            return self.mechanisms[-1]
        return awake[-1] if len(awake) > 2 and self._rng.random() < _LOOP_CHANCE else None

    def _push(self, mechanism: Planted) -> str:
        """A new input while dials are left for one, and then an input that it shares."""
        if len(self.inputs) < self._most_inputs:
            number = len(self.inputs) + 1
            self.inputs.append(name := f"input_{number}")
            self.draft.define(f"push_{number}", self._saturation.format(name))
        else:
            name = self.draft.choose(*(i for i in self.inputs if i not in mechanism.inputs))
        mechanism.inputs.append(name)
        return name.replace("input", "push")

    def _output(self, source: Planted, target: Planted) -> str:
        """What the target senses of the source. Between regions, that is the source's mean."""
        output = source.part.fields[0]
        if source.part.region == target.part.region:
            return output
        return f"{self.regions} * lattice_mean({output})"

    def _feed(self, mechanism: Planted, source: Planted | None) -> None:
        part = mechanism.part
        part.signals = [self._push(mechanism) for _ in range(mechanism.kind.signals)]
        if source is None:
            return
        output, port = self._output(source, mechanism), self._rng.integers(len(part.signals))
        push, sign = part.signals[port], self.draft.choose("+", "+", "-")
        how = self.draft.choose(*_ways_to_couple(source, mechanism))
        if how == "drives":
            if not source.cue and source.slot != "carrier":
                output = f"({output} - {part.constant('offset', 0.1, 0.5)})"
            pull = f"{part.constant('coupling', 0.6, 1.5)} * {output}"
            part.signals[port] = part.define("signal", f"min(max({push} {sign} {pull}, -1), 1)")
        else:
            level = part.constant("opening", 0.25, 0.55)
            gate = part.sigmoid("gate", f"{sign.strip('+')}3 * ({output} - {level})")
            if how == "gates":
                part.signals[port] = part.define("signal", f"{push} * {gate}")
            else:
                part.pace = part.define("pace", f"0.35 + 1.15 * {gate}")
        self._couple(source, mechanism, how, sign)

    def _wake(self, mechanism: Planted, cue: str) -> None:
        """Either of two pushes raises the cue part of the way. It takes both to cross over."""
        part, stirs = mechanism.part, []
        for name in "ab":
            mechanism.waking_signs.append(way := self.draft.choose(1, 1, -1))
            push = "-" * (way < 0) + self._push(mechanism)
            stirs.append(f"{part.constant(f'weight_{name}', 0.5, 0.62)} * max({push}, 0)")
        time = part.time(cue, 70, 190)
        part.evolve(cue, "precursor", f"{' + '.join(stirs)} - {cue}", time)
        form = self.draft.choose("logistic", "Hill", "threshold")
        awake = part.sigmoid("awake", f"8 * ({cue} - {part.constant('waking', 0.64, 0.74)})", form)
        part.signals = [part.define("signal", f"{mechanism.name} * {awake}")]
        mechanism.description = f" It is dormant until two inputs together have raised {cue}."

    def _join_life(self) -> None:
        population, trait, *others = self.mechanisms
        self._couple(population, trait, "carries", "+")
        self._couple(trait, population, "drives", "-")
        growth = "births + fitness"
        for other in others:
            sign = self.draft.choose("+", "-", "-")
            growth += f" {sign} {other.part.constant('coupling', 0.15, 0.6)} * {other.fields[0]}"
            self._couple(other, population, "drives", sign)
        self.draft.define("growth", growth)

    def _couple(self, source: Planted, target: Planted, how: Any, sign: str) -> None:
        self.couplings.append(
            Coupling(source=source.name, target=target.name, kind=how, inverted=sign == "-")
        )


def _ways_to_couple(source: Planted, target: Planted) -> tuple[str, ...]:
    if source.cue:
        return ("drives",)
    if target.slot == "carrier":
        return "gates", "paces"
    # A steady drive would push every start to the same end, and a shut gate would bar feedback.
    if target.kind.remembers:
        return ("drives", "paces") if source.slot == "carrier" else ("paces",)
    return "drives", "drives", "drives", "gates", "gates", "paces"
