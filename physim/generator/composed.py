"""A level whose worlds hold a few mechanisms, coupled to each other directly, as G1 to G5 do."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, combinations, product

import numpy as np

from physim.generator.composition import Composition, Role
from physim.generator.criteria import Criteria
from physim.generator.draft import FIELD_NAMES, Draft
from physim.generator.kinds import Kind
from physim.generator.level import Level

# A step of one tick bounds the shortest time, and the length of an episode the longest.
_MOST_TIME_RATIO = 1000

Pools = Mapping[Role, tuple[Kind, ...]]
Kinds = list[tuple[Role, Kind]]


@dataclass(frozen=True, kw_only=True)
class ComposedLevel(Level):
    """The defaults are those of G1 to G5, so they never change."""

    roles: tuple[tuple[Role, ...], ...]
    """The roles of a draw's mechanisms, in order. One of these lists is drawn."""
    kinds: Pools = field(hash=False)
    """The kinds that can take each role."""
    fields: tuple[int, int]
    diffusion: float
    dial_radius: tuple[float, float]
    hidden: int = 1
    """Fields that no gauge senses."""
    regions: tuple[int, int] = (1, 1)
    devices: int = 0
    time_ratio: float = 1
    """The least ratio of the slowest time constant to the fastest."""
    haste: float = 1
    """A factor on the least that a short time constant can be."""
    criteria: Criteria = field(default_factory=Criteria)

    def draw_pools(self, rng: np.random.Generator) -> Pools:
        """The kinds to draw from, with just one for each scarce role."""
        scarce = {role: self.kinds[role] for role in self.roles[0] if role.is_scarce}
        return {**self.kinds, **{r: (own[rng.integers(len(own))],) for r, own in scarce.items()}}

    def draw_kinds(self, pools: Pools, rng: np.random.Generator) -> Kinds:
        memories = self._memories(pools)
        memory = memories[rng.integers(len(memories))]
        while True:
            roles = self.roles[rng.integers(len(self.roles))]
            kinds = [(role, pools[role][rng.integers(len(pools[role]))]) for role in roles]
            if self._suits(kinds, memory):
                return kinds

    def compose(self, kinds: Kinds, dials: int, rng: np.random.Generator) -> Composition:
        regions = int(rng.integers(*self.regions, endpoint=True))
        draft = Draft(rng, self.diffusion, self.haste)
        return Composition(draft, kinds, regions, dials - self.devices)

    def _memories(self, pools: Pools) -> list[Kind]:
        awake = (kind for role in self.roles[0] if role.is_awake for kind in pools[role])
        return list(dict.fromkeys(kind for kind in awake if kind.remembers))

    def _suits(self, kinds: Kinds, memory: Kind) -> bool:
        """The kinds are distinct, and just one makes starts differ, as feedback needs."""
        fields = sum(kind.fields + role.own_fields for role, kind in kinds)
        return (
            len({kind.name for _, kind in kinds}) == len(kinds)
            and self.fields[0] <= fields <= self.fields[1]
            and [kind for role, kind in kinds if kind.remembers and role.is_awake] == [memory]
        )

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        counts = [len(roles) for roles in self.roles] or [0]
        limits = {
            "it needs a list of roles": min(counts) > 0,
            f"it can have at most {len(FIELD_NAMES)} fields": self.fields[1] <= len(FIELD_NAMES),
            "it needs a gauge for each field": self.gauges[0] >= self.fields[1] - self.hidden,
            "it needs 2 dials beside those of devices": self.dials[0] - self.devices >= 2,
            "it needs a mechanism for each region": self.regions[1] <= min(counts),
            f"no kinds have times {self.time_ratio:g}-fold apart": self.time_ratio
            <= _MOST_TIME_RATIO,
            "it needs a program for each mechanism": self.criteria.testing_programs >= max(counts),
            "it needs a recipe for each plain candidate": (
                len(self.contracts.programs) >= self.criteria.plain_candidates
            ),
        }
        yield from (fault for fault, holds in limits.items() if not holds)
        for roles in self.roles:
            if [role.rank for role in roles] != sorted(role.rank for role in roles):
                yield f"the roles {', '.join(role.__name__ for role in roles)} are out of order"
            for role in roles:
                if not self.kinds.get(role):
                    yield f"it lists no kind for the role {role.__name__}"
                yield from filter(None, (role.objection(kind, roles) for kind in self.kinds[role]))
        yield from self._faults_of_kinds()

    def _faults_of_kinds(self) -> Iterator[str]:
        """Whatever `draw_pools` settles, `draw_kinds` must come to an end."""
        scarce = [role for role in self.roles[0] if role.is_scarce]
        for settled in product(*(self.kinds[role] for role in scarce)):
            pools = {**self.kinds, **{r: (kind,) for r, kind in zip(scarce, settled, strict=True)}}
            if not (memories := self._memories(pools)):
                yield "no kind that is awake remembers its start, as a preparation needs"
            for memory in memories:
                if not any(self._suits(kinds, memory) for kinds in self._options(pools, memory)):
                    fields = "{} to {} fields".format(*self.fields)
                    yield f"no distinct kinds have {fields}, with {memory.name} as the one memory"

    def _options(self, pools: Pools, memory: Kind) -> Iterator[Kinds]:
        """Each set of kinds in which no other memory is awake."""

        def choices(role: Role, count: int) -> Iterator[tuple[tuple[Role, Kind], ...]]:
            pool = (k for k in pools[role] if k is memory or not (k.remembers and role.is_awake))
            return combinations([(role, kind) for kind in pool], count)

        for roles in self.roles:
            for chosen in product(*(choices(*each) for each in Counter(roles).items())):
                yield list(chain(*chosen))
